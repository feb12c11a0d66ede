#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_network
short_description: Give each agent a Docker network with no way out
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Makes the internal network C(clawfleet-NAME), on an interface whose name starts with C(claw-).
  - A new network gets the lowest free /28 of the pool that avoids the host's routes, and keeps it.
  - Removing a network removes the OpenClaw sandboxes on it. Other containers are only disconnected.
requirements:
  - python3-docker
  - python3-netaddr
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
  - clawfleet.sandbox._common.exclusive
options:
  <<: &item
    name: {description: The agent's id., type: str}
    browser:
      description: >-
        Also make C(clawfleet-NAME.browser). It cannot be internal, because OpenClaw needs a published port, so it has
        no NAT and relies on M(clawfleet.sandbox.sandbox_fence).
      type: bool
      default: false
  networks:
    description: A list of networks, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  pool:
    description: The IPv4 range to take subnets from.
    type: str
    default: 10.213.0.0/20
"""

EXAMPLES = r"""
- name: Give two agents a network each
  clawfleet.sandbox.sandbox_network:
    networks:
      - name: scout
      - name: archivist
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
networks:
  description: By agent, or C(NAME.browser), the network's C(name), C(interface), C(subnet) and the host's C(address).
  returned: success
  type: dict
unlisted:
  description: Agents that have a network of this fleet and were not listed.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_network import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
