"""The cgroups under the lab's own, in every hierarchy."""

from contextlib import suppress
from pathlib import Path

from lab.settings import NAME

_ROOT = Path("/sys/fs/cgroup")


def pids() -> set[int]:
    found: set[int] = set()
    for group in _groups():
        with suppress(OSError):  # it went away meanwhile
            found.update(map(int, (group / "cgroup.procs").read_text().split()))
    return found - {0}  # 0 stands for a process that we cannot see


def thaw() -> None:
    """On cgroup v1, not even SIGKILL ends a process of a container that was left paused."""
    for group in _groups():
        with suppress(OSError), (group / "freezer.state").open("r+") as state:
            state.write("THAWED")


def remove() -> bool:
    """Remove those that are empty, and say whether that was all of them."""
    for group in _groups():
        with suppress(OSError):
            group.rmdir()
    return not _groups()


def _groups() -> list[Path]:
    """Children first."""
    tops = [*_ROOT.glob(NAME), *_ROOT.glob(f"*/{NAME}")]  # cgroup v2, and v1
    return sorted((group for top in tops for group in top.glob("**/")), reverse=True)
