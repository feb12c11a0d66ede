"""Mistakes in models and providers that OpenClaw would show only at the first turn."""

from __future__ import annotations

from ....module_utils._core.config_keys import dig
from ..._inventory.model import Data, Member
from ..._inventory.problems import Place, suggestion
from ..feature import Feature
from ..providers import CHAT_COMPLETIONS, OWN_API
from ..runtimes import PROGRAMS

# The bundled providers that sell a subscription or sign in through a browser.
_WITH_LOGIN = ("anthropic", "github-copilot", "microsoft-foundry", "minimax-portal", "openai", "openrouter", "xai")


def _warn_of_unlisted(config: Data, model: Data | None, place: Place) -> None:
    """Without an address of its own a provider also has the models of OpenClaw's catalogue."""
    for full_name in (model["primary"], *model["fallbacks"]) if model else ():
        name, _slash, wanted = full_name.partition("/")
        provider = dig(config, "models", "providers", name)
        models = provider.get("models")
        listed = [str(dig(one).get("id")) for one in models] if isinstance(models, list) else []
        # After an @ may come the name of a stored credential.
        if listed and provider.get("baseUrl") and {wanted, wanted.rpartition("@")[0], full_name}.isdisjoint(listed):
            place.warn(f"{full_name} is not among the models that {name} lists", suggestion(wanted, listed))


def _check_login(gateway: Member, name: str, place: Place) -> None:
    if name in PROGRAMS:
        place.refuse(
            f"cannot be used for {name}, which runs its tools on the host",
            f"Name the provider {PROGRAMS[name]}, here and in the models. It takes the same subscription.",
        )
        return
    plugins = (*gateway.release.facts["plugins"].values(), *gateway.plugins)
    if name not in _WITH_LOGIN and not any(name in plugin.get("providers", []) for plugin in plugins):
        place.warn(f"is set, but {name} is not known to have a login", suggestion(name, _WITH_LOGIN))


def _checked(gateway: Member, config: Data) -> Data:
    for name, provider in gateway.settings["openclaw_providers"].items():
        place = gateway.place.at("openclaw_providers", name)
        if provider["login"]:
            _check_login(gateway, name, place.at("login"))
        spoken = dig(config, "models", "providers", name).get("api")
        if name in OWN_API and spoken == CHAT_COMPLETIONS and provider["base_url"] and not provider["api"]:
            place.at("base_url").warn(
                f"has models listed at it, so OpenAI's API is spoken there in place of {name}'s own",
                f"Say which you mean with api: {OWN_API[name]} or api: {CHAT_COMPLETIONS}.",
            )
    _warn_of_unlisted(config, gateway.settings["openclaw_model"], gateway.place.at("openclaw_model"))
    for agent in (agent for agent in gateway.agents if not agent.front_of):
        _warn_of_unlisted(config, agent.model, agent.place.at("model"))
    return config


FEATURE = Feature(settled=_checked)
