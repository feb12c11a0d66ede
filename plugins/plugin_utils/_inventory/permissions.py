"""What a set of permissions grants, for a skill's sandbox and for an agent's alike."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import readers as r
from .problems import Place, suggestion

PERMISSIONS = ("fileRead", "fileWrite", "network", "shell")
_BY_LETTERS = {name.lower(): name for name in PERMISSIONS}
_NONE = "none"

# The same in every profile.
MEMORY_MIB = 512
CPUS = 1
PIDS = 100
TMP_MIB = 64
TMPFS = f"/tmp:size={TMP_MIB}m"


@dataclass(frozen=True)
class Profile:
    """A profile's name never grants anything: `network` without fileWrite still cannot write."""

    reads: bool
    writes: bool
    network: bool
    shell: bool

    @property
    def name(self) -> str:
        return "network" if self.network else "standard" if self.writes else "minimal"

    @property
    def permissions(self) -> list[str]:
        granted = (self.reads, self.writes, self.network, self.shell)
        return [name for name, given in zip(PERMISSIONS, granted, strict=True) if given]

    @property
    def workspace_access(self) -> str:
        return "rw" if self.writes else "ro" if self.reads else "none"


def tightest(granted: Iterable[str]) -> Profile:
    names = set(granted)
    return Profile(*(name in names for name in PERMISSIONS))


def _permission(value: Any, place: Place) -> str | None:
    if not (word := r.text(value, place)):
        return None
    letters = word.lower().replace("_", "").replace("-", "")
    if letters == _NONE:
        return _NONE
    if letters not in _BY_LETTERS:
        place.refuse(f"{word[:40]!r} is not a permission", suggestion(word[:40], PERMISSIONS))
    return _BY_LETTERS.get(letters)


def permissions(value: Any, place: Place) -> list[str]:
    """A reader. `none` and `[]` grant nothing."""
    found = r.list_of(_permission)(value, place) or []
    if _NONE in found and len(found) > 1:
        place.refuse(f"holds {_NONE} beside other entries", "Keep either that word or the permissions.")
    return [name for name in PERMISSIONS if name in found]


def warn_of_shell(profile: Profile, place: Place) -> None:
    if profile.shell:
        place.warn(
            "shell lets it run any command in its sandbox",
            "Watch the sandbox's output while it runs, or leave shell out.",
        )
