#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: agent_revocation
short_description: Cut an agent off on this host, at once
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - It needs no secret, and deletes none of the agent's files.
  - >-
    It leaves a mark, then ends the agent's VPS sessions, bridges, proxy and sandboxes, and takes its entry, bot and
    paths out of the running gateway by hot reload. A step that fails does not keep the others from being done.
  - For an agent that is not sandboxed the gateway is killed and started again, which ends that agent's commands.
  - If another agent has a browser, which a reload breaks, the gateway then restarts, after turns in progress finish.
  - With O(state=absent) only the marks go. The next run of C(site.yml) builds the agent again.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  marks: {description: "The agents to mark, as C(ID@GATEWAY).", type: list, elements: str, required: true}
  accounts: {description: The agent's accounts on this host., type: list, elements: str, default: []}
  address: {description: "What this gateway's agents call it, if this host is a gateway.", type: str}
  entries:
    description: Its id and its front agent's, if it runs on this host.
    type: list
    elements: str
    default: []
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Revoke scout on its gateway
  clawfleet.sandbox.agent_revocation:
    marks: [scout@gateway-a]
    address: scout
    entries: [scout]
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.agent_revocation import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
