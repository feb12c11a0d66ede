#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_ssh
short_description: Give each agent a key and an ssh config for its VPS
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Fills C(/var/lib/clawfleet/ssh/NAME), which is mounted read-only in that agent's sandbox, so that C(ssh vps)
    works there with the host key pinned.
  - >-
    The private key is made on the gateway and never leaves it. The VPS's address and host key are remembered, for
    runs in which it is down or left out.
requirements:
  - openssh-client
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  <<: &item
    name: {description: The agent's id., type: str}
    vps: {description: The name under which the VPS is remembered., type: str}
    account: {description: The agent's account on the VPS., type: str}
    bridge_address: {description: Where the sandbox reaches its bridge., type: str}
    bridge_port: {description: The bridge's port., type: int, default: 22022}
    address: {description: "The VPS's address. If omitted, the last known one.", type: str}
    port: {description: The port of its sshd for agents., type: int}
    host_key: {description: That sshd's public key., type: str}
  agents:
    description: A list of agents, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  user: {description: The gateway's user., type: str, default: openclaw}
  exclusive:
    description: Also remove the keys of agents that are not listed, and forget each VPS that no listed one uses.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Set up ssh for scout
  clawfleet.sandbox.sandbox_ssh:
    name: scout
    vps: vps
    account: ours-gateway-a-scout
    bridge_address: 10.213.0.1
    address: 100.64.0.7
    port: 22022
    host_key: "{{ vps_host_key }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
agents:
  description: By agent, its C(public_key) and its VPS's C(address) and C(port). Each is null while unknown.
  returned: success
  type: dict
unlisted:
  description: Agents that have a key and were not listed.
  returned: success
  type: list
  elements: str
unlisted_vps:
  description: Each VPS that was remembered, and that no listed agent uses.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_ssh import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
