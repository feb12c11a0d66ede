"""Which plugins from npm a gateway needs: those that it lists, and those that its channels, models and search imply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import PLUGIN_ID
from ...module_utils._core.npm_names import split_spec
from .locks import LOCK_PLAYBOOK, BadLockError, Release
from .model import Agent, Data
from .problems import Place

# Where raw config names what a plugin may have to offer.
_NAMED = {
    ("tools", "web", "search"): "search",
    ("tools", "web", "fetch"): "search",
    ("memory", "search"): "services",
    ("tts",): "services",
}


@dataclass(frozen=True)
class _Hint:
    # As in a pin: id, channels, providers, search or services.
    kind: str
    name: str
    place: Place
    is_raw: bool = True

    def is_met_by(self, plugin: Data) -> bool:
        return self.name == plugin.get("id") if self.kind == "id" else self.name.lower() in plugin.get(self.kind, [])


@dataclass(frozen=True)
class Need:
    spec: str
    place: Place
    is_listed: bool = False
    only_raw: bool = False


def model_names(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from value if key == "models" else ()
        for name, inner in value.items():
            yield from model_names(inner, "model" if name in ("primary", "fallbacks") else name)
    elif isinstance(value, list):
        yield from (name for inner in value for name in model_names(inner, key))
    elif isinstance(value, str) and key.lower().endswith("model"):
        yield value


def _providers_in(value: object, place: Place, *, is_raw: bool) -> Iterator[_Hint]:
    return (_Hint("providers", name.partition("/")[0], place, is_raw) for name in model_names(value) if "/" in name)


def _raw_hints(raw: Data, place: Place) -> Iterator[_Hint]:
    for kind, path in {
        "channels": ("channels",),
        "providers": ("models", "providers"),
        "id": ("plugins", "entries"),
    }.items():
        for name, entry in dig(raw, *path).items():
            if dig(entry).get("enabled") is not False:
                yield _Hint(kind, name, place.at(*path, name))
    for path, kind in _NAMED.items():
        if (provider := dig(raw, *path).get("provider")) and dig(raw, *path).get("enabled") is not False:
            yield _Hint(kind, str(provider), place.at(*path, "provider"))
    yield from _providers_in(dig(raw, "agents"), place.at("agents"), is_raw=True)


def _hints(settings: Data, agents: Sequence[Agent], place: Place) -> Iterator[_Hint]:
    """Raw config comes last, so that a plugin is blamed on it only if nothing else needs that one."""
    for name in settings["openclaw_providers"]:
        yield _Hint("providers", name, place.at("openclaw_providers", name), is_raw=False)
    yield from _providers_in(settings["openclaw_model"], place.at("openclaw_model"), is_raw=False)
    if search := settings.get("openclaw_search"):
        yield _Hint("search", search["provider"], place.at("openclaw_search", "provider"), is_raw=False)
    if embeddings := settings.get("openclaw_embeddings"):
        yield _Hint("services", embeddings.partition("/")[0], place.at("openclaw_embeddings"), is_raw=False)
    for agent in agents:
        yield from _providers_in(agent.model, agent.place.at("model"), is_raw=False)
        yield from (_Hint("channels", name, agent.place.at(name), is_raw=False) for name in agent.bots)
    for agent in agents:
        yield from _providers_in(agent.config, agent.place.at("config"), is_raw=True)
    yield from _raw_hints(settings["openclaw_config"], place.at("openclaw_config"))


def is_off(plugin: str, plugins: Data) -> bool:
    denied = plugins.get("deny")
    switches = (plugins.get("enabled"), dig(plugins, "entries", plugin).get("enabled"))
    return False in switches or (isinstance(denied, list) and plugin in denied)


def needed_plugins(settings: Data, agents: Sequence[Agent], release: Release, place: Place) -> list[Need]:
    """A listed plugin stands in for the one that OpenClaw's catalogue has for the same job."""
    needs: dict[str, Need] = {}
    for index, spec in enumerate(settings["openclaw_plugins"]):
        spot = place.at("openclaw_plugins", index)
        if (name := split_spec(spec)[0]) in needs:
            spot.refuse(f"lists {name} a second time", "Keep one.")
        needs[name] = Need(spec, spot, is_listed=True)
    listed = [release.pin(need.spec) for need in needs.values()]
    catalogue = [{**entry, "id": plugin} for plugin, entry in release.facts["plugins"].items()]
    for hint in dict.fromkeys(_hints(settings, agents, place)):
        entry = next(filter(hint.is_met_by, catalogue), None)
        is_met = any(map(hint.is_met_by, listed))
        if entry and not is_met and not is_off(entry["id"], dig(settings["openclaw_config"], "plugins")):
            needs.setdefault(split_spec(entry["spec"])[0], Need(entry["spec"], hint.place, only_raw=hint.is_raw))
    return list(needs.values())


def _pin_of(need: Need, release: Release) -> Data:
    if (pin := release.pin(need.spec)) or not release.is_locked:
        return pin
    what = f"needs the plugin {need.spec}, which has no lock for OpenClaw {release.version}"
    fix = f"Run `{LOCK_PLAYBOOK}`."
    # Inventories for the shipped releases could name any provider before plugins had locks, and must still run.
    if need.is_listed or not (need.only_raw or release.is_tested):
        need.place.refuse(what, fix)
        return {}
    # An upgrade must not take away a plugin that is in use.
    pin = release.earlier_pin(need.spec)
    need.place.warn(f"{what}, so it {'stays at ' + pin['version'] if pin else 'is not installed'}", fix)
    return pin


def pinned_plugins(settings: Data, agents: Sequence[Agent], release: Release, place: Place) -> list[Data]:
    pins: dict[str, Data] = {}
    try:
        for need in needed_plugins(settings, agents, release, place):
            if (pin := _pin_of(need, release)) and pin["id"] in (PLUGIN_ID, *pins):
                need.place.refuse(f"needs {pin['name']}, whose id {pin['id']} another plugin has", "Keep one.")
            elif pin:
                pins[pin["id"]] = pin
    except BadLockError as error:
        place.at("openclaw_plugins").refuse(str(error), f"Restore it, or remove it and run `{LOCK_PLAYBOOK}`.")
    return sorted(pins.values(), key=lambda pin: str(pin["name"]))
