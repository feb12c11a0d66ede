"""The gateway's port and token, and the model providers."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import LABEL, URL
from .._inventory.model import Data
from .._inventory.plugin_needs import model_names
from .._inventory.readers import formed, text
from .._inventory.settings import GATEWAY
from .._plan.raw_config import is_secret_marker
from .draft import Draft, Kind
from .secrets import claim_secret, forget_secrets, wanted_secret

# What we derive anyway. Left in raw config, these would only be in the way of a later change.
_SAME = {
    ("gateway", "mode"): "local",
    ("gateway", "bind"): "loopback",
    ("gateway", "auth", "mode"): "token",
}


def _provider(draft: Draft, name: str) -> Data:
    path, variable = ("models", "providers", name), f"openclaw_providers.{name}"
    found = {
        # A reference to the environment or to a file works as it is.
        "api_key": claim_secret(draft, (*path, "apiKey")) if is_secret_marker(draft.get(*path, "apiKey")) else None,
        "base_url": draft.move((*path, "baseUrl"), formed(URL), f"{variable}.base_url"),
        "api": draft.move((*path, "api"), text, f"{variable}.api"),
    }
    models = draft.get(*path, "models")
    # Without an api, our key would choose one.
    if found["api"] and isinstance(models, list) and models and all(dig(model).get("id") for model in models):
        found["models"] = draft.take(*path, "models")
        draft.note(Kind.TRANSLATED, (*path, "models"), f"is now {variable}.models")
    return {key: value for key, value in found.items() if value}


def _used_providers(draft: Draft) -> list[str]:
    models = [draft.variables.get("openclaw_model"), *(entry.get("model") for entry in draft.agents.values())]
    lists = [
        [found] if isinstance(found, str) else [found["primary"], *found["fallbacks"]] for found in models if found
    ]
    return sorted({name.partition("/")[0] for names in lists for name in names})


def _missing_keys(draft: Draft, providers: dict[str, Data]) -> None:
    """site.yml refuses a model whose provider has no api_key."""
    profiles = [dig(profile).get("provider") for profile in dig(draft.config, "auth", "profiles").values()]
    environment = [*draft.variables.get("openclaw_environment", {}), *dig(draft.config, "env", "vars")]
    for name in filter(LABEL.matches, _used_providers(draft)):
        path = ("models", "providers", name, "apiKey")
        if "api_key" in providers.get(name, {}) or draft.get(*path):
            continue
        if name in profiles or f"{name.upper().replace('-', '_')}_API_KEY" in environment:
            providers.setdefault(name, {})["api_key"] = False
            draft.note(Kind.TRANSLATED, path, "is api_key: false, since an auth profile or the environment has the key")
        else:
            what = "the config has no key. If the host has one, or none is needed, write api_key: false instead"
            providers.setdefault(name, {})["api_key"] = wanted_secret(draft, path, what)


def _password(draft: Draft) -> None:
    """Its clients go on using it. OpenClaw infers the mode from a lone password, but we add a token."""
    auth = dig(draft.config, "gateway", "auth")
    if auth.get("password") and not auth.get("token"):
        auth.setdefault("mode", "password")
    if auth.get("mode") == "password":
        auth.setdefault("password", "${OPENCLAW_GATEWAY_PASSWORD}")
    elif (unused := draft.take("gateway", "auth", "password")) is not None:
        forget_secrets(draft, unused)
        draft.note(Kind.NOT_CARRIED, ("gateway", "auth", "password"), "is not needed, since the gateway takes a token")


def note_retired_models(draft: Draft, planned: Data) -> None:
    named = {name.lower() for name in model_names(planned["agents"])}
    for name in sorted(named.intersection(draft.release.facts["retired_models"])):
        draft.note(Kind.TO_DO, (), f"OpenClaw {draft.release.version} refuses the retired model {name}. Choose another")


def translate_gateway(draft: Draft) -> None:
    _password(draft)
    for path, value in _SAME.items():
        if draft.get(*path) == value:
            draft.take(*path)
    if draft.get("gateway", "tailscale", "mode") == "off":
        draft.take("gateway", "tailscale")
        draft.note(Kind.TRANSLATED, ("gateway", "tailscale"), "is left out, because off is OpenClaw's default")
    if port := draft.move(("gateway", "port"), GATEWAY["openclaw_port"][0], "openclaw_port"):
        draft.variables["openclaw_port"] = port
    if draft.get("gateway", "auth", "token"):
        draft.variables["openclaw_gateway_token"] = claim_secret(draft, ("gateway", "auth", "token"))
    names = list(filter(LABEL.matches, dig(draft.config, "models", "providers")))
    providers = {name: found for name in names if (found := _provider(draft, name))}
    _missing_keys(draft, providers)
    draft.variables["openclaw_providers"] = providers
