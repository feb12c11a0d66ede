"""Secrets: their names in the gateway's secrets file, and their values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._gateway.unit import GATEWAY_TOKEN
from .._channels.registry import CHANNELS
from .._inventory.model import Data, agent_id
from .._inventory.secret_marker import FROM_SECRET, is_secret_marker

PROVIDER = "clawfleet"
SEARCH_SECRET = "search"


def provider_secret(name: str) -> str:
    return f"provider.{name}"


def named_secret(name: str) -> str:
    return f"secret.{name}"


def reference(secret: str) -> Data:
    return {"source": "file", "provider": PROVIDER, "id": f"/{secret}"}


def _texts(values: Mapping[str, Any], secrets: Mapping[Any, Any] | None) -> dict[str, str]:
    named = {str(name): value for name, value in dict(secrets or {}).items()}
    found = {key: named.get(str(one[FROM_SECRET])) if is_secret_marker(one) else one for key, one in values.items()}
    # A vaulted file usually ends in a line break.
    return {name: str(value).strip() for name, value in found.items() if value and str(value).strip()}


def secret_values(
    providers: Mapping[str, Any] | None,
    secrets: Mapping[str, Any] | None,
    token: Any,
    search: Mapping[str, Any] | None = None,
) -> dict[str, str]:
    """The values go from here, and from bot_tokens, straight to a no_log option."""
    values = {provider_secret(name): (entry or {}).get("api_key") for name, entry in dict(providers or {}).items()}
    values |= {named_secret(name): value for name, value in dict(secrets or {}).items()}
    values |= {GATEWAY_TOKEN: token, SEARCH_SECRET: dict(search or {}).get("api_key")}
    return _texts(values, secrets)


def credential_secrets(
    proxies: Iterable[Data], agents: Mapping[Any, Any], secrets: Mapping[str, Any]
) -> dict[str, str]:
    """Only those that the plan has, so none of a revoked agent."""
    names = {agent_id(str(name)): name for name in agents}
    given = {
        one["secret"]: agents[names[proxy["agent"]]]["sandbox"]["credentials"][one["name"]]["secret"]
        for proxy in proxies
        for one in proxy.get("credentials", [])
    }
    return _texts(given, secrets)


def bot_tokens(agents: Mapping[Any, Any] | None, secrets: Mapping[str, Any] | None = None) -> dict[str, str]:
    given = {
        channel.secret_name(agent_id(str(name)), key): (token, ((entry or {}).get(channel.name) or {}).get(key))
        for name, entry in dict(agents or {}).items()
        for channel in CHANNELS.values()
        for key, token in channel.tokens.items()
    }
    texts = _texts({name: value for name, (_token, value) in given.items()}, secrets)
    return {name: given[name][0].tidy(text) for name, text in texts.items()}
