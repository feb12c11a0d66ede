"""The models' providers in openclaw.json."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig, given
from .._inventory.model import Data, Member
from .._inventory.problems import Place, nearest
from .credentials import provider_secret, reference
from .runtimes import models_of

CHAT_COMPLETIONS = "openai-completions"
# The bundled providers that speak something else. OpenClaw forgets that for a model that its catalogue lacks.
OWN_API = {
    "anthropic": "anthropic-messages",
    "google": "google-generative-ai",
    "google-vertex": "google-vertex",
    "minimax": "anthropic-messages",
    "minimax-portal": "anthropic-messages",
    "ollama": "ollama",
    "ollama-cloud": "ollama",
    "xai": "openai-responses",
}
# Servers that people run themselves, and where each listens unless told otherwise.
SELF_HOSTED = {
    "lmstudio": "http://127.0.0.1:1234/v1",
    "ollama": "http://127.0.0.1:11434",
    "sglang": "http://127.0.0.1:30000/v1",
    "vllm": "http://127.0.0.1:8000/v1",
}
# OpenClaw wants a key for any address outside the LAN, even the tailnet's. Its own store and environment come first.
NO_KEY = "none"


def is_compatible_route(address: str | None) -> bool:
    """Whether it is the address at which Ollama imitates OpenAI."""
    return str(address).rstrip("/").endswith("/v1")


def _address(name: str, provider: Data) -> str | None:
    return provider["base_url"] or (SELF_HOSTED.get(name) if provider["models"] else None)


def _api(name: str, provider: Data, raw: Data) -> str | None:
    """Models listed at an address are taken to be behind OpenAI's API, which Ollama has only under /v1."""
    own, address = OWN_API.get(name), provider["base_url"] or raw.get("baseUrl")
    # At another address, OpenClaw forgets Ollama's API even for the models of its catalogue.
    if own == "ollama" and (provider["models"] or provider["base_url"]) and not is_compatible_route(address):
        return own
    if not provider["models"]:
        return None
    if address:
        return CHAT_COMPLETIONS if provider["base_url"] else None
    return CHAT_COMPLETIONS if name in SELF_HOSTED else own


def _key(name: str, provider: Data) -> Data | str | None:
    if provider["api_key"]:
        return reference(provider_secret(name))
    return NO_KEY if name in SELF_HOSTED and _address(name, provider) and not provider["login"] else None


def _entry(name: str, provider: Data, raw: Data) -> Data:
    """What we would only assume gives way to raw config."""
    assumed = given(apiKey=_key(name, provider), baseUrl=_address(name, provider), api=_api(name, provider, raw))
    stated = {"apiKey": provider["api_key"], "baseUrl": provider["base_url"]}
    kept = {key: value for key, value in assumed.items() if stated.get(key) or key not in raw}
    return kept | given(api=provider["api"], models=provider["models"])


def provider_keys(settings: Data) -> Data:
    raw = dig(settings["openclaw_config"], "models", "providers")
    providers = {name: _entry(name, found, dig(raw, name)) for name, found in settings["openclaw_providers"].items()}
    return given(providers=given(**providers))


def logins(gateway: Member, config: Data) -> dict[str, list[str]]:
    """Each provider that takes a login, with the agents that use it."""
    entries = dig(config, "agents", "entries")
    return {
        name: [
            agent
            for agent, entry in entries.items()
            if any(model.startswith(f"{name}/") for model in models_of(config, entry))
        ]
        for name, provider in gateway.settings["openclaw_providers"].items()
        if provider["login"]
    }


def check_model(gateway: Member, config: Data, model: Data, place: Place) -> None:
    providers = gateway.settings["openclaw_providers"]
    for name in (model["primary"], *model["fallbacks"]):
        provider = name.partition("/")[0]
        found = providers.get(provider, {})
        is_settled = found.get("api_key") is not None or found.get("login")
        if not is_settled and not dig(config, "models", "providers", provider).get("apiKey"):
            close = provider not in providers and nearest(provider, providers)
            place.refuse(
                f"{name} needs a key for {provider}",
                (f"Did you mean {close}? Otherwise set" if close else "Set")
                + f" openclaw_providers.{provider}.api_key, to false if the provider needs none."
                + " For a subscription, set login: true there instead.",
            )
