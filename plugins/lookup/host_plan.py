# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: host_plan
short_description: This host's part of the fleet's plan
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - The layout of what it returns is internal, and may change.
  - It fails unless M(clawfleet.sandbox.fleet_plan) has run.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
options:
  _terms:
    description:
      - V(plan) is the plan as it was made, and V(settings) is the inventory's variables as they were read.
      - The name of a role's variable gives its value in a fleet, with what hosts have reported in this run.
      - V(survey) is the steps for M(clawfleet.sandbox.host_survey_info), and V(due) the names of those that must run.
      - V(host_secrets) is the secrets of the host's timers. Pass it only to an option that hides it.
      - V(phases) is the lists in C(playbooks/steps) that have such a step.
      - V(upgrading) is whether the run changes the gateway's version of OpenClaw.
      - V(all_checks) and V(quick_checks) are what verification should find.
      - V(needs_verifying) is whether a gateway is due for the quick checks, and V(verified) is its record of them.
      - V(run) is the environment that ties a module to the claim of M(clawfleet.sandbox.run_lock).
      - V(members) is a play's C(hosts) for the whole fleet.
      - V(outcome) is what the operator is told at the end, of all the play's hosts.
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

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._system.run_lock import VARIABLE as RUN_VARIABLE
from ..plugin_utils._inventory.host_secrets import host_secrets
from ..plugin_utils._inventory.model import GATEWAYS_GROUP, VPS_GROUP
from ..plugin_utils._report.outcome import outcome
from ..plugin_utils._run.expectations import expectations, unverified
from ..plugin_utils._run.plan_store import load_plan
from ..plugin_utils._run.results import Results
from ..plugin_utils._run.run_name import this_run
from ..plugin_utils._run.step import template_of, value_of
from ..plugin_utils._run.steps import PHASES, VARIABLES
from ..plugin_utils._run.survey import survey


class LookupModule(LookupBase):
    def _overrides(self, variables: Any) -> dict[str, Any]:
        """The roles' variables that from_plan.yml does not set, or sets in vain."""
        given = (
            name for name, found in VARIABLES.items() if name in variables and variables[name] != template_of(found)
        )
        return {name: self._templar.template(variables[name]) for name in given}

    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[Any]:
        if terms == ["members"]:
            return [[group for group in (GATEWAYS_GROUP, VPS_GROUP) if group in variables["groups"]] or "!all"]
        host = str(variables["inventory_hostname"])
        tags = (tuple(variables[name]) for name in ("ansible_run_tags", "ansible_skip_tags"))
        results = Results(variables["hostvars"].raw_get, load_plan, variables["ansible_check_mode"], *tags)
        at, plan_of = results.scene(host), results.plan_of
        known = (at.plan, host, at.reports, plan_of)

        def may_be_verified() -> bool:
            """Not while --tags has left some of its work undone."""
            return all(results.selects(step.tag) for step in results.work.due(host))

        parts: dict[str, Callable[[], Any]] = {
            "plan": lambda: at.plan,
            "settings": lambda: at.plan["settings"],
            "host_secrets": lambda: host_secrets(at.plan["settings"], variables, self._templar.template),
            "survey": lambda: survey(replace(at, overrides=self._overrides(variables)), plan_of),
            "due": lambda: [step.name for step in results.work.due(host)],
            "phases": lambda: [
                name for name, steps in PHASES.items() if any(step in steps for step in results.work.due(host))
            ],
            "upgrading": lambda: results.is_upgraded(host),
            "all_checks": lambda: expectations(*known, full=True),
            "quick_checks": lambda: expectations(*known, full=False, upgraded=results.is_upgraded(host)),
            "needs_verifying": lambda: (
                may_be_verified() and bool(results.has_changed(host) or unverified(*known, upgraded=False).due)
            ),
            "verified": lambda: unverified(*known, upgraded=results.is_upgraded(host)).record(),
            "outcome": lambda: outcome(results, variables["ansible_play_hosts_all"], variables["ansible_play_hosts"]),
            "run": lambda: {RUN_VARIABLE: f"{at.plan['settings']['fleet_name']} {this_run()}"},
        }
        return [parts[term]() if term in parts else value_of(VARIABLES[term], at) for term in terms]
