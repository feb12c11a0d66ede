#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_egress
short_description: Give a sandbox a proxy to the domains that it may reach
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Runs a Squid for each agent, as C(clawfleet-egress-NAME.service), on that agent's network alone. It refuses
    private addresses and the host's own, whatever name leads to them, and logs each request to the journal.
  - It starts only with the table of M(clawfleet.sandbox.sandbox_fence), which needs C(proxy=true) and an opening.
requirements:
  - squid
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  <<: &item
    name: {description: The agent's id., type: str}
    allow:
      description: V(public), or domains such as V(pypi.org), V(*.example.com) and V(example.com:8443).
      type: list
      elements: str
    address: {description: The host's address on the agent's network., type: str}
    subnet: {description: That network's range., type: str}
    browser_address: {description: The host's address on the network of the agent's browser., type: str}
    browser_subnet: {description: That network's range., type: str}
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
  port: {description: The proxies' port., type: int, default: 13128}
  deny:
    description: More addresses to refuse, such as the public one of a host behind NAT.
    type: list
    elements: str
    default: []
  exclusive:
    description: Also remove the proxies of agents that are not listed, whichever O(fleet) made them.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let scout reach PyPI
  clawfleet.sandbox.sandbox_egress:
    name: scout
    allow: [pypi.org, "*.pythonhosted.org"]
    address: 10.213.0.1
    subnet: 10.213.0.0/28
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_egress import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
