"""What runs an agent's turns with each of its models: OpenClaw itself or another program, with Code Mode or without."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from .._inventory.model import Data

OWN_RUNTIME = "openclaw"
_OWN_NAMES = ("", OWN_RUNTIME, "pi", "auto", "default")
# These providers are programs on the host. Each has one that serves the same models by API.
PROGRAMS = {"claude-cli": "anthropic", "google-gemini-cli": "google", "codex-cli": "openai", "codex": "openai"}


def _references(model: object) -> list[str]:
    if not isinstance(model, dict):
        return [model] if isinstance(model, str) else []
    fallbacks = model.get("fallbacks")
    found = [model.get("primary"), *(fallbacks if isinstance(fallbacks, list) else [])]
    return [one for one in found if isinstance(one, str)]


def _tables(config: Data, entry: Data) -> tuple[Data, Data]:
    return dig(entry, "models"), dig(config, "agents", "defaults", "models")


def _resolved(config: Data, entry: Data, name: str) -> str:
    """A model can be named by its alias."""
    tables = () if "/" in name else _tables(config, entry)
    return next((model for table in tables for model in table if dig(table, model).get("alias") == name), name)


def main_models(config: Data, entry: Data) -> list[str]:
    """The primary model, then its fallbacks."""
    general, own = dig(config, "agents", "defaults").get("model"), entry.get("model")
    inherits = own is None or (isinstance(own, dict) and not own.get("primary"))
    return [_resolved(config, entry, name) for name in [*(_references(general) if inherits else []), *_references(own)]]


def models_of(config: Data, entry: Data) -> list[str]:
    """Those that its turns and its subagents' use without anybody choosing."""
    levels = (entry, dig(config, "agents", "defaults"))
    more = [
        name
        for level in levels
        for key in ("subagents", "heartbeat")
        for name in _references(dig(level, key).get("model"))
    ]
    return list(dict.fromkeys([*main_models(config, entry), *(_resolved(config, entry, name) for name in more)]))


def named_models(config: Data) -> dict[str, str]:
    """The models that the gateway's own settings name, by each name that they have."""
    table, providers = dig(config, "agents", "defaults", "models"), dig(config, "models", "providers")
    found = [*models_of(config, {}), *(name for name in table if "*" not in name)]
    found += [f"{name}/{model.get('id')}" for name in providers for model in _provider_models(dig(providers, name))]
    aliases = {str(alias): name for name in table if (alias := dig(table, name).get("alias"))}
    return {name: name for name in found} | aliases


def _provider_models(provider: Data) -> list[Data]:
    models = provider.get("models")
    return [dig(model) for model in models] if isinstance(models, list) else []


def _uses_codex(config: Data) -> bool:
    return dig(config, "plugins", "entries", "codex").get("enabled") is True


def other_runtime(config: Data, entry: Data, model: str) -> str | None:
    """The program that runs the turn in OpenClaw's place, with tools of its own on the host."""
    provider, _sep, name = model.partition("/")
    if provider.lower() in PROGRAMS:
        return provider.lower()
    if dig(entry, "runtime").get("type") == "acp":
        return "acp"
    given = dig(config, "models", "providers", provider)
    levels = [
        *(dig(table, model) for table in _tables(config, entry)),
        *(one for one in _provider_models(given) if one.get("id") == name),
        *(dig(table, f"{provider}/*") for table in _tables(config, entry)),
        *(given, entry, dig(config, "agents", "defaults")),
    ]
    chosen = next((str(found) for level in levels if (found := dig(level, "agentRuntime").get("id"))), "")
    runtime = chosen.strip().lower()
    if runtime in ("", "auto", "default") and provider.lower() == "openai" and _uses_codex(config):
        return "codex"
    return None if runtime in _OWN_NAMES else runtime


def _code_mode_keys(tools: Data) -> Data:
    found = tools.get("codeMode")
    return found if isinstance(found, dict) else {} if found is None else {"enabled": found}


def code_mode(config: Data, entry: Data, model: str) -> str | None:
    """Code Mode's executor, if it can be on. With `auto` that is up to the model's catalogue entry."""
    general, own = _code_mode_keys(dig(config, "tools")), _code_mode_keys(dig(entry, "tools"))
    own_models, general_models = (dig(table, model).get("codeMode") for table in _tables(config, entry))
    choices = (own_models, own.get("enabled"), general_models, general.get("enabled"))
    enabled = next((choice for choice in choices if choice is not None), False)
    return str({**general, **own}.get("executor") or "node") if enabled else None
