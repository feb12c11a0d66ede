#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_fence
short_description: Keep each sandbox to its own bridges, with an nftables table
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Loads the drop-only table C(inet clawfleet). From an interface whose name starts with C(claw-), nothing is
    forwarded, and nothing reaches the host but the listed ports on that interface's own address.
  - >-
    The table is loaded at boot, before each start of Docker, and after the distribution's C(nftables.service)
    flushes the ruleset. If it cannot be loaded, Docker does not start. A running Docker is not restarted.
requirements:
  - nftables
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  openings:
    description: Every opening. Whatever is not listed is closed.
    type: list
    elements: dict
    default: []
    suboptions:
      interface: {description: A sandbox network's interface., type: str, required: true}
      port: {description: The TCP port of a bridge on it., type: int, required: true}
      served:
        description: The port is one that a container serves, and it may answer the host's connections to it.
        type: bool
        default: false
  names:
    description: By interface, the agent's id under which its connections are logged to the kernel's log.
    type: dict
    default: {}
  proxy:
    description: Make the user of M(clawfleet.sandbox.sandbox_egress), and keep it to public addresses.
    type: bool
    default: false
  credentials:
    description: With O(proxy), make the group of its credential proxies too, and let only that user call them.
    type: bool
    default: false
  link:
    description: Keeps the port of M(clawfleet.sandbox.gateway_link) to the tailnet, in both directions.
    type: dict
    suboptions:
      port: {description: That port., type: int, required: true}
      callers: {description: The only tailnet addresses that may connect to it., type: list, elements: str, default: []}
"""

EXAMPLES = r"""
- name: Let one sandbox network reach one bridge
  clawfleet.sandbox.sandbox_fence:
    openings:
      - {interface: claw-0123456789, port: 22022}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_fence import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
