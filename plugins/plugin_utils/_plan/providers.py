"""The models' providers in openclaw.json."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig, given
from .._inventory.model import Data, Member
from .._inventory.problems import Place, nearest
from .credentials import provider_secret, reference


def provider_keys(settings: Data) -> Data:
    providers = {
        name: given(
            apiKey=reference(provider_secret(name)) if provider["api_key"] else None,
            baseUrl=provider["base_url"],
            api=provider["api"] or ("openai-completions" if provider["base_url"] and provider["models"] else None),
            models=provider["models"],
        )
        for name, provider in settings["openclaw_providers"].items()
    }
    return given(providers=given(**providers))


def check_model(gateway: Member, config: Data, model: Data, place: Place) -> None:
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
