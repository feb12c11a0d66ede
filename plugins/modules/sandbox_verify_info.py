#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_verify_info
short_description: Try what each agent's sandbox can reach, and compare it with the plan
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - The layout of its options is internal, and may change.
  - >-
    For each agent it starts a short-lived container with the settings in the live C(openclaw.json), and aims at
    O(targets) and at listeners of its own. A path counts as blocked only if the gateway itself gets through.
  - It also reads the live firewall, config and containers. It reports what it finds, and does not fail for it.
requirements:
  - docker
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  vps: {description: "The planned limits, if the host is a VPS.", type: dict}
  config: {description: "The planned config, if the host is a gateway.", type: dict}
  agents: {description: What each agent to try should reach., type: list, elements: dict, default: []}
  openings: {description: The planned openings of the fence., type: list, elements: dict, default: []}
  callers: {description: The gateways that the link should admit. Omitted without a link., type: list, elements: str}
  targets:
    description: Listeners on the inventory's hosts that no sandbox may reach.
    type: list
    elements: dict
    default: []
  broker:
    description: Whether the gateway's user should reach Docker through the broker alone.
    type: bool
    default: false
    version_added: 0.3.0
  audit: {description: Also run C(openclaw security audit)., type: bool, default: false}
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Check the gateway's guards, and no agent
  clawfleet.sandbox.sandbox_verify_info:
    agents: []
    config: "{{ planned_config }}"
"""

RETURN = r"""
checks:
  description: Each has C(agent), C(area), C(attempt), C(expected), C(verdict), C(cause) and C(fix).
  returned: success
  type: list
  elements: dict
audit:
  description: OpenClaw's security audit; empty if it gave none.
  returned: when O(audit=true)
  type: dict
installed:
  description: By agent that has C(lists_installs), the C(apt), C(pip) and C(npm) packages that it added.
  returned: on a gateway
  type: dict
denied:
  description: What the proxies denied as unlisted in the last week. Each has C(agent), C(domain), C(port) and C(count).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._backends.sandbox_verify_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
