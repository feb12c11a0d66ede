"""The plugins that come along from npm, and a config that names no plugin which will not be there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils._core.config_keys import dig
from ...module_utils._core.npm_names import NPM_NAME, NPM_SPEC, NPM_VERSION, split_spec
from .._inventory.locks import LOCK_PLAYBOOK
from .._inventory.members import read_member
from .._inventory.model import Data
from .._inventory.plugin_needs import needed_plugins
from .._inventory.problems import Findings
from .._inventory.tool_catalogue import PLUGINS, entries, names
from .draft import AGENTS, Draft, Kind, as_list
from .release import best_known
from .secrets import forget_secrets
from .settle import planner_input

_ENTRIES = ("plugins", "entries")
_OWN_SCOPE = "@openclaw/"
# OpenClaw warns of these even if they are switched off.
_RETIRED = ("google-antigravity-auth", "google-gemini-cli-auth", "skill-workshop")
# OpenClaw reads these as the names of plugins that it has built in, so switching one off would cost a provider.
_ALIASES = ("google-gemini-cli", "minimax-portal", "minimax-portal-auth")


@dataclass(frozen=True)
class _Install:
    # None for one that npm does not have.
    spec: str | None
    is_guess: bool = False


def _spec(name: object, version: object) -> str | None:
    if not NPM_NAME.matches(str(name or "")):
        return None
    return f"{name}@{version}" if NPM_VERSION.matches(str(version)) else str(name)


def _recorded(record: Data) -> _Install:
    given = str(record.get("spec") or "").removeprefix("npm:")
    name, wanted = split_spec(given)
    version = record.get("resolvedVersion") or record.get("version") or wanted
    found = _spec(record.get("resolvedName") or name, version)
    spec = given if found == name and NPM_SPEC.matches(given) else found
    return _Install(spec if record.get("source") == "npm" else None)


def _installs(draft: Draft, on_host: Sequence[Data]) -> dict[str, _Install]:
    path = ("plugins", "installs")
    found = {plugin: _recorded(dig(record)) for plugin, record in dig(draft.config, *path).items()}
    if draft.take(*path) is not None:
        draft.note(Kind.TRANSLATED, path, "is a record that OpenClaw keeps. openclaw_plugins takes its place")
    for plugin in on_host:
        record, source = found.get(plugin["id"]), plugin["source"]
        from_npm = source == "npm" or (source == "unknown" and (record is None or record.spec))
        spec = _spec(plugin["name"], plugin["version"]) if from_npm else None
        found[plugin["id"]] = _Install(spec, is_guess=source == "unknown" and record is None)
    return found


def _keys(draft: Draft, *path: str) -> Data:
    shapes = best_known(draft.release).shapes
    shape = shapes.get("config", {})
    for key in path:
        shape = shapes.get(dig(shape, "keys").get(key, ""), {})
    return dig(shape, "keys")


def _list(draft: Draft, key: str) -> list[str]:
    return [str(plugin) for plugin in as_list(draft.get("plugins", key))]


def _slots(draft: Draft) -> dict[str, str]:
    slots = dig(draft.config, "plugins", "slots")
    return {slot: str(plugin) for slot, plugin in slots.items() if plugin and plugin not in ("none", "legacy")}


def _is_off(draft: Draft, plugin: str) -> bool:
    switches = (draft.get("plugins", "enabled"), draft.get(*_ENTRIES, plugin, "enabled"))
    return False in switches or plugin in _list(draft, "deny")


def _is_unlisted(draft: Draft, plugin: str) -> bool:
    """A plugin in a slot needs no place in the list."""
    allowed, chosen = _list(draft, "allow"), {"memory": "memory-core", **_slots(draft)}.values()
    return bool(allowed) and plugin not in (*allowed, *chosen)


def _drop(draft: Draft, path: tuple[str, ...], kind: Kind, text: str) -> None:
    if (value := draft.take(*path)) is not None:
        forget_secrets(draft, value)
        draft.note(kind, path, text)


def _leave_out(draft: Draft, plugin: str, kind: Kind, why: str) -> None:
    path = (*_ENTRIES, plugin)
    if (entry := draft.take(*path)) != {"enabled": False}:
        forget_secrets(draft, entry)
        draft.note(kind, path, why)
    # Its files may still be on the host, or the plan may know where to get it.
    if plugin not in _RETIRED:
        draft.put(path, {"enabled": False})
    for key in ("allow", "deny"):
        if plugin in (listed := _list(draft, key)):
            rest = [other for other in listed if other != plugin]
            # An empty list would allow every plugin. OpenClaw loads this one whatever the list says.
            draft.put(("plugins", key), rest or (["memory-core"] if key == "allow" else []))
            draft.note(Kind.NOT_CARRIED, ("plugins", key), f"no longer names {plugin}, which is not installed")
    places = [("plugins", "slots", slot) for slot in _slots(draft)]
    for place in (*places, ("tools", "web", "search", "provider")):
        if draft.get(*place) == plugin:
            _drop(draft, place, kind, f"named {plugin}, which is not installed, so OpenClaw's default applies")


def _leave_out_channel(draft: Draft, channel: str) -> None:
    _drop(draft, ("channels", channel), Kind.TO_DO, "is left out, because no plugin that comes along provides it")
    for index, binding in enumerate(draft.config.get("bindings", [])):
        if dig(binding, "match").get("channel") == channel:
            # Later bindings keep their numbers, for the report.
            draft.config["bindings"][index] = None
            draft.note(Kind.NOT_CARRIED, ("bindings", str(index)), f"is for {channel}, which is left out")


def _wanted_spec(install: _Install | None, in_catalogue: Data) -> str | None:
    """OpenClaw's own plugins follow the release."""
    if not install or not install.spec:
        return in_catalogue.get("spec")
    name = split_spec(install.spec)[0]
    return str(in_catalogue.get("spec", name)) if name.startswith(_OWN_SCOPE) else install.spec


def _named_plugins(draft: Draft, catalogue: Data) -> list[str]:
    signed_in = {str(dig(profile).get("provider")) for profile in dig(draft.config, "auth", "profiles").values()}
    return [
        *dig(draft.config, *_ENTRIES),
        *_list(draft, "allow"),
        *_list(draft, "deny"),
        *_slots(draft).values(),
        # An older release had these built in, and a user may pick their models although the config names none.
        *(plugin for plugin, entry in catalogue.items() if signed_in.intersection(entry.get("providers", []))),
    ]


def translate_plugins(draft: Draft, on_host: Sequence[Data]) -> None:
    installs, bundled = _installs(draft, on_host), _keys(draft, *_ENTRIES)
    catalogue, can_judge = best_known(draft.release).facts["plugins"], draft.release.has_shapes
    lost = "is switched off, and its settings are left out, because {}. If npm has it, add it to openclaw_plugins"
    specs: dict[str, str] = {}
    for plugin in dict.fromkeys([*installs, *_named_plugins(draft, catalogue)]):
        path, install = (*_ENTRIES, plugin), installs.get(plugin)
        spec = _wanted_spec(install, catalogue.get(plugin, {}))
        # An older release had channels, providers and searches built in, and those needed no place in the list.
        is_exempt = not catalogue.get(plugin, {}).keys().isdisjoint(("channels", "providers", "search", "services"))
        is_idle = _is_off(draft, plugin) or (_is_unlisted(draft, plugin) and not is_exempt)
        if plugin.strip().lower() in (*bundled, *_ALIASES):
            if is_idle:
                _drop(
                    draft, (*path, "config"), Kind.NOT_CARRIED, "is for a plugin that is off, which OpenClaw warns of"
                )
        elif not (spec or install or can_judge):
            draft.note(Kind.TO_DO, path, "is kept. Unless the release has it built in, add it to openclaw_plugins")
        elif is_idle:
            _leave_out(draft, plugin, Kind.NOT_CARRIED, "was not in use, so it is not installed and has no settings")
        elif not spec:
            why = "it did not come from npm" if install else "its package is not known"
            _leave_out(draft, plugin, Kind.TO_DO, lost.format(why))
        else:
            specs[plugin] = spec
            if install and install.is_guess and plugin not in catalogue:
                text = f"nothing says where {plugin} came from. Check that npm's {spec} is the same plugin"
                draft.note(Kind.TO_DO, ("openclaw_plugins",), text)
    text = "is left out, because plugins come only from npm. Add each to openclaw_plugins, or put this in raw config"
    _drop(draft, ("plugins", "load", "paths"), Kind.TO_DO, text)
    draft.variables["openclaw_plugins"] = sorted(set(specs.values()))
    # Only its lock tells which channels a plugin from elsewhere has.
    if can_judge and specs.keys() <= catalogue.keys():
        offered = {channel for entry in catalogue.values() for channel in entry.get("channels", [])}
        for channel in sorted(dig(draft.config, "channels").keys() - offered - _keys(draft, "channels").keys()):
            _leave_out_channel(draft, channel)


def _needed(draft: Draft, listed: list[str]) -> list[str]:
    gateway = read_member("gateway", planner_input(draft), Findings())
    settings = {**gateway.settings, "openclaw_plugins": listed}
    return [need.spec for need in needed_plugins(settings, gateway.agents, best_known(draft.release), gateway.place)]


def _lost_tools(draft: Draft, planned: Data, pin: Data) -> None:
    """They are not granted here, because a grant would also bring those that the plugin has off by default."""
    for agent in draft.agents:
        policies = (dig(planned, "tools"), dig(planned, *AGENTS, agent, "tools"))
        asked = {tool for policy in policies for key in ("allow", "alsoAllow") for tool in entries(policy.get(key))}
        lost = [tool for tool in pin.get("tools", []) if not names(tool.lower(), asked)]
        if lost and asked.isdisjoint((pin["id"].lower(), PLUGINS)):
            text = f"loses {', '.join(lost)}, if it had them. To grant them, add {pin['id']} to tools.also_allow"
            draft.note(Kind.TIGHTENED, (*AGENTS, agent, "tools", "deny"), text)


def finish_plugins(draft: Draft, planned: Data) -> None:
    """Lists only what the plan would not add by itself, and says what is still to be locked."""
    release, implied = draft.release, _needed(draft, [])
    listed = [spec for spec in draft.variables["openclaw_plugins"] if spec not in implied]
    draft.variables["openclaw_plugins"] = listed
    pins = {spec: release.pin(spec) for spec in _needed(draft, listed)}
    if listed:
        draft.note(Kind.TRANSLATED, ("openclaw_plugins",), f"has the gateway's {', '.join(listed)}")
    for plugin, entry in best_known(release).facts["plugins"].items():
        if entry["spec"] in pins and _is_unlisted(draft, plugin):
            draft.note(Kind.OPEN, ("plugins", "allow"), f"gains {plugin}, which the config uses")
    for pin in filter(None, pins.values()):
        _lost_tools(draft, planned, pin)
    if unlocked := [spec for spec, pin in pins.items() if not pin]:
        text = f"Agents lose any tools of {', '.join(unlocked)}. To grant them, add the plugin's id to tools.also_allow"
        draft.note(Kind.TIGHTENED, (), text)
    if missing := [*([] if release.is_locked else [f"OpenClaw {release.version}"]), *unlocked]:
        draft.note(Kind.TO_DO, (), f"Before plan.yml, run `{LOCK_PLAYBOOK}` to lock {', '.join(missing)}")
