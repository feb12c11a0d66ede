"""What the kernel can limit."""

from __future__ import annotations

import os

from .files import read_text

CGROUPS = "/sys/fs/cgroup"


def can_limit_memory() -> bool:
    """Under cgroup v2 or v1. /proc/cgroups would not do, since newer kernels leave memory out of it either way."""
    controllers = (read_text(f"{CGROUPS}/cgroup.controllers") or "").split()
    return "memory" in controllers or os.path.exists(f"{CGROUPS}/memory/memory.limit_in_bytes")
