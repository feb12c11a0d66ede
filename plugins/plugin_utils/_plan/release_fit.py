"""What we write, fitted to a release that may have dropped or moved some of it."""

from __future__ import annotations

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


def _known_part(config: Data, typing: Typing, path: Path = ()) -> Data:
    known = {key: value for key, value in config.items() if typing.shape_at((*path, key)) is not None}
    inner = {key: _known_part(value, typing, (*path, key)) for key, value in known.items() if isinstance(value, dict)}
    return {key: value for key, value in {**known, **inner}.items() if value != {} or config[key] == {}}


def fitted_defaults(defaults: Data, release: Release) -> Data:
    if release.is_tested:
        return defaults
    typing = Typing(release.shapes, lambda _misfit: None)
    for plugin in _MOVED_DEFAULTS.keys() & (typing.shape_at(("plugins", "entries")) or {}).get("keys", {}).keys():
        defaults = merge_patch(defaults, _MOVED_DEFAULTS[plugin])
    return _known_part(defaults, typing)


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
