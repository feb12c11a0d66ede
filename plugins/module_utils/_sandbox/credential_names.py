"""Where an agent's credential proxy is. Every run loads this, so the rest is in other files."""

from __future__ import annotations

from ipaddress import IPv4Network
from pathlib import Path

from .._core.names import CONFIG_DIR, STATE_DIR, digest
from .._system.systemd import UNIT_DIR

# Root's alone. Each proxy gets a copy of its own files as it starts.
FOLDER = f"{CONFIG_DIR}/credentials"
# What a sandbox mounts. Nothing in it is secret.
TRUST_DIR, TRUST_MOUNT = f"{STATE_DIR}/trust", "/opt/agent-trust"
AUTHORITY, BUNDLE, GIT_CONFIG, NODE_PRELOAD = "authority.pem", "bundle.pem", "gitconfig", "proxy.cjs"
# Each proxy has a user of its own, so the fence knows them by their group.
GROUP = "clawfleet-credentials"
ADDRESSES, PORT = IPv4Network("127.128.0.0/9"), 13129
_UNIT_PREFIX = "clawfleet-credentials-"


def address_of(agent: str) -> str:
    return str(ADDRESSES[1 + int(digest(agent, 8), 16) % (ADDRESSES.num_addresses - 2)])


def socket_name(agent: str) -> str:
    return f"{_UNIT_PREFIX}{agent}.socket"


def service_name(agent: str) -> str:
    return f"{_UNIT_PREFIX}{agent}.service"


def certifier_name(agent: str) -> str:
    return f"clawfleet-certificates-{agent}.service"


def agents_with_credentials() -> set[str]:
    """Or with what is left of them."""
    units = (path.stem.removeprefix(_UNIT_PREFIX) for path in Path(UNIT_DIR).glob(socket_name("*")))
    return {*units, *(path.name for folder in (FOLDER, TRUST_DIR) for path in Path(folder).glob("*"))}
