#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_info
short_description: Report what a fleet host is, and refuse one that cannot work
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Fails with every reason at once if the system is unsupported, Docker is a snap, or memory is short.
  - >-
    A kernel that cannot limit memory, and iptables rules that defeat ufw, are refused on a new host. On one where this
    collection already keeps the firewall, they are warnings.
  - It changes nothing, and needs nothing on the host but Python.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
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
  memory_limits:
    description: Whether the host's kernel must be able to limit memory.
    type: bool
    default: false
  public_keys:
    description: Also report RV(agent_keys) and RV(host_key).
    type: bool
    default: false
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
stock_services:
  description: The packages whose own service M(clawfleet.sandbox.apt_packages) has yet to keep from starting.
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
residents:
  description: The programs of this collection that the host keeps, for systemd to run.
  returned: success
  type: list
  elements: str
proxies:
  description: The agents that have an egress proxy, or what is left of one.
  returned: success
  type: list
  elements: str
revoked:
  description: By fleet, the agents that this host has marked as revoked.
  returned: success
  type: dict
tailnet_address:
  description: The host's IPv4 address on the tailnet; null if it has none.
  returned: success
  type: str
openclaw_version:
  description: The version that a gateway of this collection has run on; null if none has.
  returned: success
  type: str
verified:
  description: What M(clawfleet.sandbox.verification_record) noted; empty if O(user)'s config has changed since.
  returned: success
  type: dict
upgrading:
  description: Whether an upgrade was cut off.
  returned: success
  type: bool
agent_keys:
  description: By agent, the public half of its SSH key.
  returned: when O(public_keys=true)
  type: dict
host_key:
  description: The public host key of the sshd for agents; null if there is none.
  returned: when O(public_keys=true)
  type: str
programs:
  description: Which of C(dockerd) and C(tailscale) are there, from whatever source.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.host_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply, changes_host=False)


if __name__ == "__main__":
    main()
