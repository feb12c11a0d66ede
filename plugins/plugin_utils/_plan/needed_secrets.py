"""Whether a run has all the secrets that it needs."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from .._channels.registry import bots_of
from .._inventory.gather import Secret
from .._inventory.host_secrets import secrets_in
from .._inventory.model import Data, Member
from .._inventory.problems import Place
from .features.files import refuse_locked_files
from .features.web import needs_key
from .providers import check_model


def _require(value: object, place: Place) -> None:
    if isinstance(value, Secret) and value.fault:
        place.refuse(value.fault, "Define it, and if it is vaulted pass --ask-vault-pass.")


def check_credentials(member: Member, config: Data) -> None:
    """What site.yml needs and plan.yml does not."""
    settings, place = member.settings, member.place
    _require(settings["tailscale_auth_key"], place.at("tailscale_auth_key"))
    for path, secret in secrets_in(settings):
        _require(secret, place.at(*path))
    if not member.is_gateway:
        return
    refuse_locked_files(member)
    _require(settings["openclaw_gateway_token"], place.at("openclaw_gateway_token"))
    for name, provider in settings["openclaw_providers"].items():
        _require(provider["api_key"], place.at("openclaw_providers", name, "api_key"))
    for name, value in settings["openclaw_secrets"].items():
        _require(value or Secret("is empty"), place.at("openclaw_secrets", name))
    if search := settings["openclaw_search"]:
        _require(
            search["api_key"] or (needs_key(search) and Secret("is missing")), place.at("openclaw_search", "api_key")
        )
    if embeddings := settings["openclaw_embeddings"]:
        check_model(member, config, {"primary": embeddings, "fallbacks": []}, place.at("openclaw_embeddings"))
    if settings["openclaw_model"]:
        check_model(member, config, settings["openclaw_model"], place.at("openclaw_model"))
    for agent in (agent for agent in member.agents if not agent.front_of):
        for bot in bots_of(member, agent):
            for key in bot.channel.tokens:
                _require(bot.token(key), bot.place.at(key))
        for name, credential in agent.sandbox["credentials"].items():
            _require(credential["secret"], agent.place.at("sandbox", "credentials", name, "secret"))
        if agent.model:
            check_model(member, config, agent.model, agent.place.at("model"))
        elif not any(dig(config, "agents", *keys).get("model") for keys in (["entries", agent.id], ["defaults"])):
            agent.place.at("model").refuse("is missing", "Set it, or set openclaw_model for all agents.")
