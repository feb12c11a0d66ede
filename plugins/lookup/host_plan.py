# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: host_plan
short_description: This host's part of the fleet's plan
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - For this collection's playbooks. The layout of what it returns is internal, and may change.
  - It fails unless M(clawfleet.sandbox.fleet_plan) has run.
options:
  _terms:
    description:
      - V(plan) is the plan as it was made, and V(settings) is the inventory's variables as they were read.
      - >-
        V(config), V(rules), V(peers), V(proxies), V(fence_link), V(ssh), V(workspaces), V(bridges) and V(accounts)
        hold what hosts reported in this run.
      - V(all_checks) and V(quick_checks) are what verification should find.
      - V(needs_verifying) is whether a gateway is due for the quick checks, and V(verified) is its record of them.
      - V(survey) is the steps for M(clawfleet.sandbox.host_survey_info), and V(surveyable) whether they tell all.
      - V(has_work) is whether the roles must run.
      - V(run) is the environment that ties a module to the claim of M(clawfleet.sandbox.run_lock).
      - V(summary) is what the operator is told at the end.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Show this host's settings
  ansible.builtin.debug:
    msg: "{{ lookup('clawfleet.sandbox.host_plan', 'settings') }}"
"""

RETURN = r"""
_raw:
  description: One value for each term.
  type: list
"""

import functools
from collections.abc import Callable
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._system.run_lock import VARIABLE as RUN_VARIABLE
from ..plugin_utils._run import discovered, survey
from ..plugin_utils._run.expectations import expectations, unverified
from ..plugin_utils._run.plan_store import load_plan
from ..plugin_utils._run.run_name import this_run


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[Any]:
        host = str(variables["inventory_hostname"])

        @functools.cache
        def variables_of(name: str) -> Any:
            return variables["hostvars"].raw_get(name)

        def reports(name: str, registered: str) -> dict[str, Any]:
            result = variables_of(name).get(registered)
            if (not result or result.get("skipped")) and registered != survey.RESULT:
                return survey.stand_in(reports(name, survey.RESULT), registered)
            return discovered.answer(result)

        changed = "__fleet_changed" in variables or "fleet_upgrades" in variables["group_names"]
        standing = functools.partial(unverified, plan_of=load_plan, changed=changed)
        parts: dict[str, Callable[..., Any]] = {
            "plan": lambda plan, *_: plan,
            "settings": lambda plan, *_: plan["settings"],
            "config": discovered.config,
            "rules": discovered.rules,
            "workspaces": discovered.workspaces,
            "proxies": discovered.proxies,
            "peers": discovered.peers,
            "fence_link": discovered.fence_link,
            "ssh": discovered.ssh,
            # Under --check a bare VPS has no address yet, and its bridge must still show as a change.
            "bridges": functools.partial(discovered.bridges, placeholder=variables["ansible_check_mode"]),
            "accounts": discovered.accounts,
            "all_checks": functools.partial(expectations, plan_of=load_plan, full=True),
            "quick_checks": functools.partial(expectations, plan_of=load_plan, full=False, changed=changed),
            "needs_verifying": lambda *given: changed or bool(standing(*given).due),
            "verified": lambda *given: standing(*given).record(),
            "summary": discovered.summary,
            "survey": functools.partial(survey.steps, plan_of=load_plan),
            "surveyable": lambda plan, *_: (
                plan["settings"]["fleet_survey"] and not survey.overridden_inputs(variables_of(host))
            ),
            "has_work": survey.has_work,
            "run": lambda plan, *_: {RUN_VARIABLE: f"{plan['settings']['fleet_name']} {this_run()}"},
        }
        return [parts[term](load_plan(host), host, reports) for term in terms]
