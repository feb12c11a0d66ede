"""Raw config is checked as it is read, so that all that follows from it sees what OpenClaw will."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .config_types import Misfit, Path, Typing
from .locks import LOCK_PLAYBOOK, Release
from .model import Data, agent_id
from .problems import Place

# The tested releases drop this before they check a config, so inventories that have it work.
_IGNORED = "plugins.entries.github-copilot.config.discovery"


@dataclass(frozen=True)
class _Checker:
    release: Release
    acknowledged: list[str]

    def read(self, raw: Any, place: Place, *path: str) -> Any:
        def refuse(misfit: Misfit) -> None:
            if (key := dotted(misfit.path)) not in self.acknowledged and not (
                key == _IGNORED and self.release.is_tested
            ):
                what = misfit.what + (f" of OpenClaw {self.release.version}" if misfit.is_unknown else "")
                place.at(*misfit.path[len(path) :]).refuse(what, misfit.fix)

        return Typing(self.release.shapes, refuse).check(raw, path) if raw else raw


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def with_typed_raw_config(settings: Data, release: Release, place: Place) -> Data:
    checker, agents = _Checker(release, settings["openclaw_acknowledge"]), settings.get("openclaw_agents") or {}
    has_raw = settings["openclaw_config"] or any(entry["config"] for entry in agents.values())
    if has_raw and release.is_locked and not release.has_shapes:
        place.at("openclaw_config").warn(
            f"is unchecked here, because the lock of OpenClaw {release.version} has no list of its config's keys",
            f"site.yml has OpenClaw check it. To get that list, run `{LOCK_PLAYBOOK} -e lock_refresh=true`.",
        )

    def inner(entries: Data, variable: str, key: str, path_of: Any) -> Data:
        return {
            name: {**entry, key: checker.read(entry[key], place.at(variable, name, key), *path_of(name))}
            for name, entry in entries.items()
        }

    providers = settings["openclaw_providers"]
    typed = {
        "openclaw_config": checker.read(settings["openclaw_config"], place.at("openclaw_config")),
        "openclaw_providers": inner(
            providers, "openclaw_providers", "models", lambda name: ("models", "providers", name, "models")
        ),
        "openclaw_agents": inner(
            agents, "openclaw_agents", "config", lambda name: ("agents", "entries", agent_id(name))
        ),
    }
    return settings | {name: found for name, found in typed.items() if settings.get(name)}
