"""lock.yml's work for one gateway: the release first, because only its catalogue tells which plugins are needed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._core.errors import HostError
from ...module_utils._core.names import require
from ...module_utils._core.releases import RELEASE
from ...module_utils._system.host import Host
from .._inventory.locks import Release, locked_releases
from .._inventory.model import Data, Member
from .._inventory.plugin_needs import Need, needed_plugins
from .lock_store import save_locks
from .plan_store import is_first_time


@dataclass
class Locker:
    controller: Host
    gateway: Member
    locks: Path
    refresh: bool
    # Takes the options of openclaw_lock_info that vary, and gives its answer.
    ask: Callable[[Data], Data]
    said: list[str] = field(default_factory=list)

    def _is_stale(self, *what: str) -> bool:
        """Gateways share their locks, so each is made anew only once."""
        return self.refresh and is_first_time(" ".join((str(self.locks), *what)))

    def release(self, wanted: str) -> str:
        locked = [] if self._is_stale(wanted) else locked_releases(self.locks)
        answer: Data = (
            {"version": wanted, "files": {}} if wanted in locked else self.ask({"version": wanted, "locked": locked})
        )
        version = require(RELEASE, answer["version"], "The release")
        save_locks(self.controller, self.locks, version, answer["files"], [])
        self.said.append(f"OpenClaw {version} is locked." if wanted == version else f"{wanted} is OpenClaw {version}.")
        if version != self.gateway.settings["openclaw_version"]:
            self.said.append(f"To use it, set `openclaw_version: {version}` and run site.yml.")
        return version

    def _plugin(self, version: str, need: Need) -> None:
        try:
            files = self.ask({"version": version, "plugins": [need.spec]})["files"]
        except HostError as error:
            if not need.only_raw:
                raise
            self.controller.warnings.append(f"{need.place.variable}: {error}")
        else:
            save_locks(self.controller, self.locks, version, files, [need.spec])

    def plugins(self, version: str) -> None:
        gateway, release = self.gateway, Release(version, self.locks)
        # Listed ones go first, because one of them may do the job of one that is implied.
        for listed in (True, False):
            needs = needed_plugins(gateway.settings, gateway.agents, release, gateway.place)
            for need in (need for need in needs if need.is_listed == listed):
                if self._is_stale(version, need.spec) or not release.pin(need.spec):
                    self._plugin(version, need)
                if pin := release.pin(need.spec):
                    self.said.append(f"The plugin {pin['name']} is locked at {pin['version']}.")
