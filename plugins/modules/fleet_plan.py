#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_plan
short_description: Check the inventory and plan the whole fleet
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Reads every host of the groups C(openclaw_gateways) and C(shared_vps), whatever the run's limit, and contacts none.
  - Fails with all mistakes at once, each with its host, variable and fix.
  - Run it once. Later tasks get their host's part from P(clawfleet.sandbox.host_plan#lookup).
requirements:
  - netaddr, on the controller
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Plans as usual, and writes nothing to O(review_dir).
    support: full
  diff_mode:
    description: Shows the changes in O(review_dir).
    support: full
options:
  need_secrets:
    description: Also refuse a secret that cannot be read, an agent with no model, and a model with no key.
    type: bool
    default: false
  revoke:
    description: Plan only the revocation of this agent, given as C(NAME@GATEWAY). Other mistakes are passed over.
    type: str
  review_dir:
    description: A folder on the controller to write each host's derived files to.
    type: path
"""

EXAMPLES = r"""
- name: Write the plan for review
  clawfleet.sandbox.fleet_plan:
    review_dir: plan
  run_once: true
"""

RETURN = r"""
mistakes:
  description: One line for each mistake.
  returned: failure
  type: list
  elements: str
review_dir:
  description: The absolute path of O(review_dir).
  returned: when O(review_dir) is given
  type: str
"""
