"""The credentials that a sandbox can use and cannot read: what its proxy is told, and what it gets itself."""

from __future__ import annotations

from ...module_utils._core.names import digest
from ...module_utils._sandbox.credential_names import (
    AUTHORITY,
    BUNDLE,
    GIT_CONFIG,
    NODE_PRELOAD,
    TRUST_DIR,
    TRUST_MOUNT,
)
from .._inventory.gather import Secret
from .._inventory.host_secrets import secrets_in
from .._inventory.model import Agent, Member
from .credentials import named_secret
from .types import Credential

# Each program has a variable of its own for the authorities that it trusts.
TRUST_VARIABLES = {
    **dict.fromkeys(
        ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"), f"{TRUST_MOUNT}/{BUNDLE}"
    ),
    "NODE_EXTRA_CA_CERTS": f"{TRUST_MOUNT}/{AUTHORITY}",
    "GIT_CONFIG_SYSTEM": f"{TRUST_MOUNT}/{GIT_CONFIG}",
}
# An agent's own env may replace this one.
NODE_VARIABLES = {"NODE_OPTIONS": f"--require={TRUST_MOUNT}/{NODE_PRELOAD}"}
# In a gateway's settings, what its revoked agents' credentials withheld.
STILL_WITHHELD = "withheld_for_revoked"


def trust_mount(agent: Agent) -> str:
    return f"{TRUST_DIR}/{agent.id}:{TRUST_MOUNT}:ro"


def credential_secret(agent: str, name: str) -> str:
    return f"credential.{agent}.{name}"


def placeholders(gateway: Member, agent: Agent) -> dict[str, str]:
    """They are no secret, and follow from nothing that is. Only this agent's proxy knows what they stand for."""
    return {
        name: f"clawfleet-placeholder-{digest(f'{gateway.name}/{agent.id}/{name}', 24)}"
        for name in agent.sandbox["credentials"]
    }


def planned_credentials(gateway: Member, agent: Agent) -> list[Credential]:
    return [
        {
            "name": name,
            "placeholder": placeholder,
            "secret": credential_secret(agent.id, name),
            "hosts": (given := agent.sandbox["credentials"][name])["hosts"],
            "allow": given["allow"],
            "header": given["header"],
            "username": given["username"],
        }
        for name, placeholder in placeholders(gateway, agent).items()
    ]


def same_secret(one: object, other: Secret) -> bool:
    return isinstance(one, Secret) and one.fingerprint is not None and one.fingerprint == other.fingerprint


def named_alike(gateway: Member, secret: Secret) -> list[str]:
    """The entries of openclaw_secrets that hold this value, by their names in the gateway's secrets file."""
    return [
        named_secret(name) for name, one in gateway.settings["openclaw_secrets"].items() if same_secret(one, secret)
    ]


def withheld_names(gateway: Member) -> list[str]:
    """The secrets that the gateway does not get, unless something of its own refers to them."""
    names = set(gateway.settings.get(STILL_WITHHELD, ()))
    names.update(name for _path, secret in secrets_in(gateway.settings) for name in named_alike(gateway, secret))
    for agent in gateway.agents:
        for name, given in agent.sandbox["credentials"].items():
            names |= {credential_secret(agent.id, name), *named_alike(gateway, given["secret"])}
    return sorted(names)
