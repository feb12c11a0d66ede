"""Secrets: their names in the gateway's secrets file, and whether a run has all that it needs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core.config_keys import dig
from ...module_utils._core.discord_token import bare
from ...module_utils._gateway.unit import GATEWAY_TOKEN
from .._inventory.gather import Secret
from .._inventory.model import Data, Member, agent_id
from .._inventory.problems import Place, nearest

PROVIDER = "clawfleet"


def provider_secret(name: str) -> str:
    return f"provider.{name}"


def named_secret(name: str) -> str:
    return f"secret.{name}"


def discord_secret(agent: str) -> str:
    return f"discord.{agent}"


def reference(secret: str) -> Data:
    return {"source": "file", "provider": PROVIDER, "id": f"/{secret}"}


def secret_values(providers: Mapping[str, Any] | None, secrets: Mapping[str, Any] | None, token: Any) -> dict[str, str]:
    """The values go from here, and from discord_tokens, straight to a no_log option."""
    values = {provider_secret(name): (entry or {}).get("api_key") for name, entry in dict(providers or {}).items()}
    values |= {named_secret(name): value for name, value in dict(secrets or {}).items()}
    values[GATEWAY_TOKEN] = token
    # A vaulted file usually ends in a line break.
    return {name: str(value).strip() for name, value in values.items() if value and str(value).strip()}


def discord_tokens(agents: Mapping[Any, Any] | None) -> dict[str, str]:
    bots = {str(name): (entry or {}).get("discord") or {} for name, entry in dict(agents or {}).items()}
    return {discord_secret(agent_id(name)): bare(str(bot["token"])) for name, bot in bots.items() if bot.get("token")}


def _require(value: object, place: Place) -> None:
    if isinstance(value, Secret) and value.fault:
        place.refuse(value.fault, "Define it, and if it is vaulted pass --ask-vault-pass.")


def _check_model(gateway: Member, config: Data, model: Data, place: Place) -> None:
    providers = gateway.settings["openclaw_providers"]
    for name in (model["primary"], *model["fallbacks"]):
        provider = name.partition("/")[0]
        key = providers.get(provider, {}).get("api_key")
        if key is None and not dig(config, "models", "providers", provider).get("apiKey"):
            close = provider not in providers and nearest(provider, providers)
            place.refuse(
                f"{name} needs a key for {provider}",
                (f"Did you mean {close}? Otherwise set" if close else "Set")
                + f" openclaw_providers.{provider}.api_key, to false if the provider needs none.",
            )


def check_credentials(member: Member, config: Data) -> None:
    """What site.yml needs and plan.yml does not."""
    settings, place = member.settings, member.place
    _require(settings["tailscale_auth_key"], place.at("tailscale_auth_key"))
    if not member.is_gateway:
        return
    _require(settings["openclaw_gateway_token"], place.at("openclaw_gateway_token"))
    for name, provider in settings["openclaw_providers"].items():
        _require(provider["api_key"], place.at("openclaw_providers", name, "api_key"))
    for name, value in settings["openclaw_secrets"].items():
        _require(value or Secret("is empty"), place.at("openclaw_secrets", name))
    if settings["openclaw_model"]:
        _check_model(member, config, settings["openclaw_model"], place.at("openclaw_model"))
    for agent in (agent for agent in member.agents if not agent.front_of):
        if agent.discord:
            _require(agent.discord["token"] or Secret("is missing"), agent.place.at("discord", "token"))
        if agent.model:
            _check_model(member, config, agent.model, agent.place.at("model"))
        elif not any(dig(config, "agents", *keys).get("model") for keys in (["entries", agent.id], ["defaults"])):
            agent.place.at("model").refuse("is missing", "Set it, or set openclaw_model for all agents.")
