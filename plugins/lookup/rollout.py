# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: rollout
short_description: The hosts and batches of the play that builds the gateways
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For C(site.yml). A play's keywords cannot see the inventory, where C(fleet_batch) is set.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
"""

EXAMPLES = r"""
- name: Build the gateways
  hosts: "{{ lookup('clawfleet.sandbox.rollout')['hosts'] }}"
  serial: "{{ lookup('clawfleet.sandbox.rollout')['serial'] }}"
"""

RETURN = r"""
_raw:
  description: The play's C(hosts), C(serial) and C(max_fail_percentage).
  type: list
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._inventory.model import GATEWAYS_GROUP
from ..plugin_utils._run.plan_store import load_plan

WITH_WORK = "fleet_with_work"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[Any]:
        groups = variables["groups"]
        gateways = set(groups.get(WITH_WORK, [])).intersection(groups.get(GATEWAYS_GROUP, []))
        if gateways and (batches := load_plan(min(gateways))["settings"]["fleet_batch"]):
            return [{"hosts": f"{GATEWAYS_GROUP}:&{WITH_WORK}", "serial": batches, "max_fail_percentage": 0}]
        # Ansible ends the run when all hosts of a play fail. With the VPS among them, it still revokes accounts.
        return [{"hosts": WITH_WORK if gateways else "!all", "serial": [], "max_fail_percentage": 100}]
