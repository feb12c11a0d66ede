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
  ufw:
    description: Whether the host is to run ufw.
    type: bool
    default: false
  fleet:
    description: Refuse a gateway that was built for a fleet of another name.
    type: str
  user:
    description: A user to report on.
    type: str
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
user:
  description: The C(uid) and C(gid) of O(user); null if there is no such user.
  returned: success
  type: dict
link:
  description: The C(public_key) and remembered C(peers) of M(clawfleet.sandbox.gateway_link); null if it left nothing.
  returned: success
  type: dict
addresses:
  description: By interface, the host's address on each agent's network.
  returned: success
  type: dict
known_vps:
  description: Each VPS as M(clawfleet.sandbox.sandbox_ssh) last knew it.
  returned: success
  type: dict
proxies:
  description: The agents that have an egress proxy, or what is left of one.
  returned: success
  type: list
  elements: str
revoked:
  description: By fleet, the agents that this host has marked as revoked.
  returned: success
  type: dict
programs:
  description: Which of C(dockerd) and C(tailscale) are there, from whatever source.
  returned: success
  type: list
  elements: str
"""

import os
import platform

from ..module_utils import _link_keys
from ..module_utils._apt import package_states
from ..module_utils._egress_proxy import agents_with_traces
from ..module_utils._fence import RULES_PATH
from ..module_utils._files import read_record, read_text, record_path
from ..module_utils._host import Host, HostError, find_account
from ..module_utils._link_proxy import SOCKET
from ..module_utils._module import Params, run_module
from ..module_utils._names import INTERFACE_PREFIX, fleet_in
from ..module_utils._network import first_ipv4, interface_addresses
from ..module_utils._preflight import USED_PACKAGES, System, objections
from ..module_utils._revocations import all_marks
from ..module_utils._systemd import unit_path

PROGRAMS = {"dockerd": "docker.io", "tailscale": "tailscale"}
# After an interrupted install the program is there and its package is not set up.
CUT_OFF = ("half-installed", "unpacked", "half-configured")
ARGUMENT_SPEC: Params = {
    "ufw": {"type": "bool", "default": False},
    "fleet": {"type": "str"},
    "user": {"type": "str"},
    "docker": {"type": "bool", "default": False},
    "minimum_memory_mb": {"type": "int", "default": 0},
    "minimum_cpus": {"type": "float", "default": 0},
}


def link_state(host: Host) -> Params | None:
    traces = (_link_keys.KEY_PATH, record_path(_link_keys.RECORD), unit_path(SOCKET))
    if not any(map(os.path.lexists, traces)):
        return None
    return {"public_key": _link_keys.public_key(host), "peers": _link_keys.known_peers()}


def apply(host: Host, params: Params) -> Params:
    release, states = platform.freedesktop_os_release(), package_states(host)
    installed = {name for name, state in states.items() if state == "installed"}
    user = find_account(params["user"]) if params["user"] else None
    system = System(
        distribution=release["ID"],
        version=release.get("VERSION_ID"),
        machine=platform.machine(),
        systemd=os.path.isdir("/run/systemd/system"),
        root=os.geteuid() == 0,
        snap_docker=os.path.lexists("/snap/bin/docker"),
        memory_mb=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20,
        cpus=os.cpu_count() or 1,
        packages=frozenset(installed),
        fleet=fleet_in(read_text(RULES_PATH) or ""),
    )
    if found := objections(system, **{key: value for key, value in params.items() if key != "user"}):
        raise HostError("This host cannot be used:" + "".join(f"\n- {objection}" for objection in found))
    interfaces = interface_addresses(host) if host.has_program("ip") else {}
    return {
        "distribution": system.distribution,
        "release": release.get("VERSION_CODENAME"),
        "packages": sorted(installed & USED_PACKAGES),
        "programs": [
            name for name, package in PROGRAMS.items() if host.has_program(name) and states.get(package) not in CUT_OFF
        ],
        "link": link_state(host),
        "addresses": {
            name: first_ipv4(found) for name, found in interfaces.items() if name.startswith(INTERFACE_PREFIX)
        },
        "known_vps": read_record("known-vps").get("endpoints", {}),
        "proxies": sorted(agents_with_traces()),
        "revoked": all_marks(),
        "user": user and {"uid": user.uid, "gid": user.gid},
    }


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
