"""The gateway's port and token, and the model providers."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import LABEL, URL
from .._inventory.model import Data
from .._inventory.plugin_needs import model_names
from .._inventory.readers import formed, text
from .._inventory.secret_marker import FROM_SECRET, is_secret_marker
from .._inventory.settings import GATEWAY
from .._plan.providers import OWN_API, SELF_HOSTED, is_compatible_route
from .._plan.runtimes import PROGRAMS
from .draft import Draft, Kind
from .secrets import claim_secret, forget_secrets, wanted_secret

# What we derive anyway. Left in raw config, these would only be in the way of a later change.
_SAME = {
    ("gateway", "mode"): "local",
    ("gateway", "bind"): "loopback",
    ("gateway", "auth", "mode"): "token",
}
# What OpenClaw's docs tell people to write for a server that takes no key.
_NO_KEYS = ("ollama-local", "ollama")


def _provider(draft: Draft, name: str) -> Data:
    path, variable = ("models", "providers", name), f"openclaw_providers.{name}"
    secret = dig(draft.config, *path, "apiKey").get(FROM_SECRET)
    if name in SELF_HOSTED and draft.get(*path, "baseUrl") and draft.vault.get(f"vault_{secret}") in _NO_KEYS:
        forget_secrets(draft, draft.take(*path, "apiKey"))
        del draft.vault[f"vault_{secret}"]
        draft.notes = [note for note in draft.notes if note.path != (*path, "apiKey")]
        draft.note(Kind.TRANSLATED, (*path, "apiKey"), "is left out, because it stood for no key")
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
    profiles = [dig(profile) for profile in dig(draft.config, "auth", "profiles").values()]
    environment = [*draft.variables.get("openclaw_environment", {}), *dig(draft.config, "env", "vars")]
    for name in filter(LABEL.matches, _used_providers(draft)):
        path = ("models", "providers", name, "apiKey")
        if "api_key" in providers.get(name, {}) or draft.get(*path):
            continue
        modes = [profile.get("mode") for profile in profiles if profile.get("provider") == name]
        if name not in PROGRAMS and ("oauth" in modes or "token" in modes):
            providers.setdefault(name, {})["login"] = True
            draft.note(Kind.TRANSLATED, path[:-1], "has login: true. The login itself stays in the gateway's state")
        elif name in SELF_HOSTED and "base_url" in providers.get(name, {}):
            continue
        elif modes or name in SELF_HOSTED or f"{name.upper().replace('-', '_')}_API_KEY" in environment:
            providers.setdefault(name, {})["api_key"] = False
            draft.note(Kind.TRANSLATED, path, "is api_key: false, since the host has the key, or none is needed")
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


def shorten_providers(draft: Draft) -> None:
    """Leaves out what our key supplies for a server of one's own."""
    for name, provider in draft.variables["openclaw_providers"].items():
        if name not in SELF_HOSTED or not provider.get("models"):
            continue
        is_plain = not is_compatible_route(provider.get("base_url"))
        if is_plain and provider.get("api") == OWN_API.get(name):
            provider.pop("api", None)
        provider["models"] = [
            model["id"] if model == dict.fromkeys(("id", "name"), model.get("id")) else model
            for model in provider["models"]
        ]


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
