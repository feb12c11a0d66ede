"""Where locks are kept, and what one says about its release. An inventory's own file comes before a shipped one."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ...module_utils._core import lock_files
from ...module_utils._core.releases import TESTED, is_newer, node_fits, order
from .problems import Place

Data = dict[str, Any]
SHIPPED = Path(__file__).parents[3] / "roles/openclaw/files"
LOCK_PLAYBOOK = "ansible-playbook -i INVENTORY clawfleet.sandbox.lock"
# Ansible reads all that is in an inventory's folder as lists of hosts, but for names with endings such as this.
_IGNORED_ENDING = ".cfg"
_REQUIRED = (lock_files.MANIFEST, lock_files.PACKAGES, lock_files.FACTS)


class BadLockError(Exception):
    """A lock's file cannot be used."""


def locks_folder(given: str | None, inventory_dir: object) -> Path | None:
    """None for an inventory that is in no folder."""
    folder = Path(given or "locks").expanduser()
    return Path(str(inventory_dir), folder) if inventory_dir else folder.absolute() if given else None


def own_folder(locks: Path, version: str) -> Path:
    return locks / f"{version}{_IGNORED_ENDING}"


def locked_releases(locks: Path) -> list[str]:
    found = {path.stem for path in locks.glob(f"*{_IGNORED_ENDING}")} | set(TESTED)
    return sorted(version for version in found if Release(version, locks).is_locked)


@lru_cache(maxsize=64)
def _parsed(path: Path, _changed_at: int) -> Data:
    try:
        found = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise BadLockError(f"{path} is damaged ({error})") from error
    if not isinstance(found, dict) or found.get("format", lock_files.FORMAT) != lock_files.FORMAT:
        raise BadLockError(f"{path} is not a lock that this release of clawfleet.sandbox can read")
    return found


_digest = lru_cache(maxsize=8)(lock_files.packages_digest)


@dataclass(frozen=True)
class Release:
    version: str
    locks: Path | None = None

    def _path(self, name: str) -> Path | None:
        folders = [*([own_folder(self.locks, self.version)] if self.locks else []), SHIPPED / self.version]
        return next((folder / name for folder in folders if (folder / name).is_file()), None)

    def _read(self, file: str, **types: type) -> Data:
        if not (path := self._path(file)):
            return {}
        found = _parsed(path, path.stat().st_mtime_ns)
        if wrong := [key for key, kind in types.items() if not isinstance(found.get(key), kind)]:
            raise BadLockError(f"{path} is damaged (it has no usable {wrong[0]})")
        return found

    @property
    def is_locked(self) -> bool:
        return all(map(self._path, _REQUIRED))

    @property
    def is_tested(self) -> bool:
        return self.version in TESTED

    @cached_property
    def manifests(self) -> dict[str, str]:
        paths = {name: self._path(name) for name in (lock_files.MANIFEST, lock_files.PACKAGES)}
        return {name: path.read_text(encoding="utf-8-sig").rstrip() for name, path in paths.items() if path}

    @property
    def digest(self) -> str:
        return _digest(self.manifests[lock_files.PACKAGES])

    @property
    def has_shapes(self) -> bool:
        return self._path(lock_files.CONFIG_KEYS) is not None

    @cached_property
    def facts(self) -> Data:
        """`node` is a range, and `plugins` its catalogue of those that are not bundled."""
        empty: Data = {"node": "", "tools": [], "retired_models": [], "plugins": {}}
        return self._read(lock_files.FACTS, **{key: type(value) for key, value in empty.items()}) or empty

    @cached_property
    def shapes(self) -> Data:
        """Its config's keys and types. Empty if the lock has none."""
        return self._read(lock_files.CONFIG_KEYS)

    def read_own_files(self) -> None:
        """A merge can damage them, which must show before a host changes."""
        for name in (*_REQUIRED, lock_files.CONFIG_KEYS):
            if (path := self._path(name)) and not path.is_relative_to(SHIPPED):
                self._read(name)

    def pin(self, spec: str) -> Data:
        """Empty if that plugin is not locked."""
        return self._read(lock_files.pin_file(spec), id=str, name=str, version=str, integrity=str)

    def earlier_pin(self, spec: str) -> Data:
        """From the inventory's lock of the latest release before this one that has that plugin."""
        name, found = lock_files.pin_file(spec), list[str]()
        if self.locks and self.is_locked:
            found = [folder.stem for folder in self.locks.glob(f"*{_IGNORED_ENDING}") if (folder / name).is_file()]
        earlier = [version for version in found if is_newer(self.version, version)]
        return Release(max(earlier, key=order), self.locks).pin(spec) if earlier else {}


def _check(release: Release, settings: Data, place: Place) -> None:
    version, wanted, node = release.version, release.facts["node"], settings["openclaw_node_version"]
    if not release.is_tested:
        place.at("openclaw_version").warn(
            f"{version} has not been tested with this release of clawfleet.sandbox",
            "An upgrade to it is rolled back unless it passes its checks.",
        )
    if not node_fits(node, wanted):
        place.at("openclaw_node_version").refuse(
            f"OpenClaw {version} needs Node {wanted}, not {node}",
            "Set it to a version in that range, and openclaw_node_sha256 from that version's SHASUMS256.txt.",
        )


def read_release(settings: Data, inventory_dir: object, place: Place) -> Release:
    release = Release(settings["openclaw_version"], locks_folder(settings["openclaw_locks"], inventory_dir))
    if not release.is_locked:
        place.at("openclaw_version").refuse(
            f"OpenClaw {release.version} has no lock", f"Make one with `{LOCK_PLAYBOOK}`, and commit it."
        )
        return release
    try:
        release.read_own_files()
        _check(release, settings, place)
    except BadLockError as error:
        place.at("openclaw_version").refuse(str(error), f"Restore it, or run `{LOCK_PLAYBOOK} -e lock_refresh=true`.")
        return Release("", release.locks)
    return release
