#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: socat_bridge
short_description: Relay a TCP port on one interface to another address
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Runs C(socat) in the hardened, unprivileged unit C(socat-bridge-NAME.service).
  - >-
    The unit waits for its interface and binds that interface's own address and device, never a wildcard. So it
    comes up in any boot order, and a neighbour with a route to the address cannot use it.
  - >-
    Removing or changing a bridge ends its open connections. The firewall is left to
    M(clawfleet.sandbox.ufw_firewall).
requirements:
  - socat
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
  - clawfleet.sandbox._common.exclusive
options:
  <<: &item
    name: {description: The bridge's name., type: str}
    interface: {description: The interface to listen on., type: str, default: docker0}
    port: {description: "The port to listen on, from 1024.", type: int}
    target_host: {description: The address or host name to relay to., type: str}
    target_port: {description: The port to relay to., type: int}
  bridges:
    description: A list of bridges, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  fenced:
    description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
    type: bool
    default: false
  adopt:
    description: Back up and replace someone else's unit of the same name. Otherwise it is refused.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let containers on docker0 reach SSH on a tailnet host
  clawfleet.sandbox.socat_bridge:
    name: docker0-vps-ssh
    port: 2222
    target_host: 100.64.0.7
    target_port: 22

- name: Remove every bridge of this fleet
  clawfleet.sandbox.socat_bridge:
    bridges: []
    exclusive: true
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
bridges:
  description: Each bridge's C(name), C(interface), C(port) and C(address), which is null until the interface has one.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._backends.socat_bridge import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
