"""Sizes for a sandbox's folders in memory. What they hold counts against its limit, and no process can free it."""

from __future__ import annotations

from .._inventory.model import Data
from .._inventory.problems import Findings, Place
from .._inventory.readers import mebibytes

# Each gets this part of the memory, and at least a fifth is left for processes.
_DIVISORS = {"/tmp": 2, "/var/tmp": 8, "/run": 32, "/dev/shm": 8}
_DOCKERS_SHM_MIB = 64


def sized_tmpfs(docker: Data) -> list[str] | None:
    """None where the list is given, and where a new container would lose what was written to its root."""
    memory = mebibytes(docker.get("memory"), Place(Findings(), ""))
    if "tmpfs" in docker or docker.get("readOnlyRoot") is False or not memory:
        return None
    sizes = {folder: memory // divisor for folder, divisor in _DIVISORS.items()}
    if sizes["/dev/shm"] >= _DOCKERS_SHM_MIB:
        del sizes["/dev/shm"]
    return [f"{folder}:size={size}m" for folder, size in sizes.items()]
