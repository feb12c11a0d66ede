"""Keep the Docker engine running."""

from __future__ import annotations

from .._system.docker import connect
from .._system.host import Host
from .._system.module import Params
from .._system.systemd import ensure_running, show_unit

ARGUMENT_SPEC: Params = {}
LIMITS = {"MemoryLimit": "memory", "CpuCfsQuota": "CPU", "PidsLimit": "process"}


def apply(host: Host, _params: Params) -> Params:
    ensure_running(host, show_unit(host, "docker.service"))
    engine = connect(host)
    info = engine.info() if engine else {}
    host.warnings.extend(
        f"Docker cannot enforce {limit} limits on this kernel, so sandboxes have none. Enable that cgroup controller."
        for key, limit in LIMITS.items()
        if info.get(key) is False
    )
    return {"version": info.get("ServerVersion")}
