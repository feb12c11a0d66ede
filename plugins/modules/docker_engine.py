#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_engine
short_description: Keep the Docker engine running
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Enables and starts the installed engine, whichever package it came from, and checks that it answers. Its
    settings are left alone.
requirements:
  - python3-docker
extends_documentation_fragment:
  - clawfleet.sandbox._common
options: {}
"""

EXAMPLES = r"""
- name: Run Docker
  clawfleet.sandbox.docker_engine:
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
version:
  description: The engine's version; null in check mode if it is not running.
  returned: success
  type: str
"""

from ..module_utils._docker import connect
from ..module_utils._host import Host
from ..module_utils._module import Params, run_module
from ..module_utils._systemd import ensure_running, show_unit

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


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
