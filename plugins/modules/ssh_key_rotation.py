#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: ssh_key_rotation
short_description: Replace agents' SSH keys, each only once its successor has logged in
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Works on the keys of M(clawfleet.sandbox.sandbox_ssh), and passes over an agent that has none.
  - Between the steps an agent offers both keys, so its VPS may admit either.
requirements:
  - openssh-client
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  step:
    description:
      - V(offer) makes the next key, unless there is one.
      - V(switch) logs in with it and, if that works, puts it in the old one's place.
    type: str
    choices: [offer, switch]
    required: true
  agents:
    description: The agents, as M(clawfleet.sandbox.sandbox_ssh) was given them.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: The agent's id., type: str, required: true}
      vps: {description: The name under which the VPS is remembered., type: str, required: true}
      account: {description: The agent's account on the VPS., type: str, required: true}
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Make scout's next key
  clawfleet.sandbox.ssh_key_rotation:
    step: offer
    agents: [{name: scout, vps: vps, account: ours-gateway-a-scout}]
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
agents:
  description:
    - By agent, the C(public_key) that it now uses.
    - After V(offer) also its C(next_public_key), and C(resumed) if that was there already.
    - After V(switch) also the C(fault) that kept it from switching, or null.
  returned: success
  type: dict
address:
  description: This gateway's tailnet address, or null.
  returned: success
  type: str
"""

from ..module_utils._backends.ssh_key_rotation import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
