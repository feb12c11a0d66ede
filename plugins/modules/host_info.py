#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_info
short_description: Report what a fleet host is, and refuse one that cannot work
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - Fails with every reason at once if the system is unsupported, Docker is a snap, or memory is short.
  - It changes nothing, and needs nothing on the host but Python.
extends_documentation_fragment:
  - clawfleet.sandbox._common
options:
  docker:
    description: Whether the host is to run Docker.
    type: bool
    default: false
  minimum_memory_mb:
    description: Refuse a host with less memory than this.
    type: int
    default: 0
  minimum_cpus:
    description: Refuse a host with fewer CPUs than this.
    type: float
    default: 0
"""

EXAMPLES = r"""
- name: Check a gateway
  clawfleet.sandbox.host_info:
    docker: true
    minimum_memory_mb: 1800
  register: host
"""

RETURN = r"""
distribution:
  description: V(debian) or V(ubuntu).
  returned: success
  type: str
release:
  description: The release's code name.
  returned: success
  type: str
packages:
  description: Which of the packages that this collection uses are installed.
  returned: success
  type: list
  elements: str
programs:
  description: Which of C(dockerd) and C(tailscale) are there, from whatever source.
  returned: success
  type: list
  elements: str
"""

import os
import platform

from ..module_utils._apt import installed_packages
from ..module_utils._host import Host, HostError
from ..module_utils._module import Params, run_module
from ..module_utils._preflight import USED_PACKAGES, System, objections

ARGUMENT_SPEC: Params = {
    "docker": {"type": "bool", "default": False},
    "minimum_memory_mb": {"type": "int", "default": 0},
    "minimum_cpus": {"type": "float", "default": 0},
}


def apply(host: Host, params: Params) -> Params:
    release = platform.freedesktop_os_release()
    system = System(
        distribution=release["ID"],
        version=release.get("VERSION_ID"),
        machine=platform.machine(),
        systemd=os.path.isdir("/run/systemd/system"),
        root=os.geteuid() == 0,
        snap_docker=os.path.lexists("/snap/bin/docker"),
        memory_mb=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20,
        cpus=os.cpu_count() or 1,
    )
    if found := objections(system, **params):
        raise HostError("This host cannot be used:" + "".join(f"\n- {objection}" for objection in found))
    return {
        "distribution": system.distribution,
        "release": release.get("VERSION_CODENAME"),
        "packages": sorted(installed_packages(host) & USED_PACKAGES),
        "programs": [name for name in ("dockerd", "tailscale") if host.has_program(name)],
    }


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
