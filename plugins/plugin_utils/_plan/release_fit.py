"""What we write, fitted to a release that may have dropped or moved some of it."""

from __future__ import annotations

from functools import reduce

from ...module_utils._core.agent_entries import merge_patch
from .._inventory.config_types import Misfit, Path, Typing
from .._inventory.locks import Release
from .._inventory.model import Data, Member
from .._inventory.raw_types import dotted

# By the plugin to which they have moved. Without the mark, OpenClaw takes the new key and ignores it.
_MOVED_DEFAULTS = {
    "skill-workshop": {
        "plugins": {"entries": {"skill-workshop": {"config": {"autonomous": {"mode": "off"}}}}},
        "meta": {"migrations": {"skillWorkshopPlugin": True}},
    },
}
# Later releases turn these on, and each calls a model unasked.
_LATER_DEFAULTS = {"agents": {"defaults": {"promptCacheKeepWarm": False}}}


def _without(config: Data, unwanted: set[Path], path: Path = ()) -> Data:
    kept = {key: value for key, value in config.items() if (*path, key) not in unwanted}
    inner = {key: _without(value, unwanted, (*path, key)) for key, value in kept.items() if isinstance(value, dict)}
    return {key: value for key, value in {**kept, **inner}.items() if value != {} or config[key] == {}}


def fitted_defaults(defaults: Data, release: Release) -> Data:
    if release.is_tested:
        return defaults
    found: list[Misfit] = []
    typing = Typing(release.shapes, found.append)
    plugins = (typing.shape_at(("plugins", "entries")) or {}).get("keys", {})
    moved = [patch for plugin, patch in _MOVED_DEFAULTS.items() if plugin in plugins]
    typed = typing.check(reduce(merge_patch, [*moved, _LATER_DEFAULTS], defaults))
    return _without(typed, {misfit.path for misfit in found})


def misfits(config: Data, release: Release) -> list[Misfit]:
    found: list[Misfit] = []
    Typing(release.shapes, found.append).check(config)
    return found


def _for_any_agent(path: Path) -> str:
    return dotted((*path[:2], "*", *path[3:]) if path[:2] == ("agents", "entries") and path[2:] else path)


def refuse_lost_guards(config: Data, gateway: Member) -> None:
    """Raw config has been checked and our defaults fitted, so whatever else does not fit is a guard or a grant."""
    release, place, acknowledged = gateway.release, gateway.place, gateway.settings["openclaw_acknowledge"]
    if release.is_tested or any(problem.host == place.host for problem in place.findings.problems):
        return
    lost = [found for found in misfits(config, release) if dotted(found.path) not in acknowledged]
    for key in dict.fromkeys(_for_any_agent(found.path) for found in lost):
        place.at("openclaw_version").refuse(
            f"OpenClaw {release.version} no longer takes our {key}, without which the agents would not be as planned",
            "Stay on an earlier release, or use a later clawfleet.sandbox.",
        )
