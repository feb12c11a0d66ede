"""Whether a running sandbox has room to start a process.

It is read from the kernel's counters. Starting one to see could make the kernel kill one of the agent's.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .._system.cgroups import CGROUPS
from .._system.files import read_text
from .._system.host import wait_until

Container = Mapping[str, Any]
PROCESSES = "/proc"
# What Docker and a shell need to run one small command.
NEEDED_PROCESSES = 8
NEEDED_BYTES = 16 * 2**20
# A build may touch a limit for a moment.
LASTING_SECONDS = 3


def _counter(pid: int, controller: str, name: str) -> str:
    """From cgroup v1, which has a tree for each controller, or else from v2."""
    groups = dict(re.findall(r"^\d+:([^:]*):(.*)$", read_text(f"{PROCESSES}/{pid}/cgroup") or "", re.MULTILINE))
    folder = f"/{controller}{groups[controller]}" if controller in groups else groups.get("")
    try:
        return (folder and read_text(f"{CGROUPS}{folder}/{controller}.{name}")) or ""
    except OSError:
        # The container has just ended.
        return ""


def _held_bytes(pid: int) -> int:
    """The memory that the kernel cannot take back, which includes the files in a tmpfs."""
    stat = {key: int(value) for key, value in re.findall(r"^(\w+) (\d+)$", _counter(pid, "memory", "stat"), re.M)}
    if "total_rss" in stat:
        return stat["total_rss"] + stat.get("total_shmem", 0)
    spare = sum(stat.get(key, 0) for key in ("active_file", "inactive_file", "slab_reclaimable"))
    return int(_counter(pid, "memory", "current") or 0) - spare


def _can_swap(limits: Mapping[str, Any]) -> bool:
    has_swap = re.search(r"^SwapFree: +[1-9]", read_text(f"{PROCESSES}/meminfo") or "", re.MULTILINE)
    return bool(has_swap) and limits["MemorySwap"] != limits["Memory"]


def obstacle(container: Container) -> str | None:
    state, limits = container["State"], container["HostConfig"]
    if state["Paused"]:
        return "it is paused"
    if not state["Running"]:
        return None
    most, memory = limits["PidsLimit"] or 0, limits["Memory"]
    if most > 0 and most - int(_counter(state["Pid"], "pids", "current") or 0) < min(NEEDED_PROCESSES, most / 4):
        return f"it has used up its {most} processes"
    # The kernel's own tables take a share that cgroup v1 does not show.
    needed = min(NEEDED_BYTES, memory / 8) + memory / 100
    if memory and memory - _held_bytes(state["Pid"]) < needed and not _can_swap(limits):
        return f"its {memory // 2**20} MiB of memory are full"
    return None


def stuck(containers: Sequence[Container]) -> dict[str, str]:
    """By container id, each obstacle that lasts. With none, this does not wait."""
    found = {container["Id"]: reason for container in containers if (reason := obstacle(container))}

    def all_clear() -> bool:
        for container in containers:
            if container["Id"] in found and not obstacle(container):
                del found[container["Id"]]
        return not found

    wait_until(all_clear, LASTING_SECONDS)
    return found
