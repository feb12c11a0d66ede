"""Which release of OpenClaw the inventory is for."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._core.releases import OLDEST, RELEASE, TESTED, is_newer
from .._inventory.locks import Release
from .draft import Draft, Kind


def can_take_over(version: object) -> bool:
    return isinstance(version, str) and RELEASE.matches(version) and not is_newer(OLDEST, version)


def choose_release(draft: Draft, running: str | None, locks: Path | None) -> None:
    """A gateway keeps the release that it runs. A config alone only tells which one it needs at least."""
    written = draft.get("meta", "lastTouchedVersion")
    later = written if can_take_over(written) and is_newer(written, TESTED[-1]) else None
    version = running if can_take_over(running) else later
    draft.release = Release(version or TESTED[-1], locks)
    draft.release.read_own_files()
    if version:
        draft.variables["openclaw_version"] = version
    if version and version != running:
        draft.note(Kind.TRANSLATED, ("meta", "lastTouchedVersion"), "is now openclaw_version")


def stand_in(release: Release) -> Release:
    """What the planner is asked about. It refuses an untested release for as long as any lock is missing."""
    return Release(release.version if release.is_tested else TESTED[-1])


def best_known(release: Release) -> Release:
    return release if release.is_locked else stand_in(release)
