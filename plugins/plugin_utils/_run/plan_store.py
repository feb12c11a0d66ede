"""Each host's plan, kept in this run's private temporary folder.

Registering the fleet's plan would copy all of it to every host's variables, which grows with the square of the fleet.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleError

from ...module_utils._core.names import digest
from .._plan.types import HostPlan, RevocationPlan


def _path(host: str) -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, f"clawfleet-plan-{digest(host, 32)}.json")


def save_plans(plans: Mapping[str, HostPlan | RevocationPlan]) -> None:
    for host, plan in plans.items():
        _path(host).write_text(json.dumps(plan), encoding="utf-8")


def is_first_time(what: str) -> bool:
    """In this run, whichever host asks."""
    mark = Path(constants.DEFAULT_LOCAL_TMP, f"clawfleet-done-{digest(what, 32)}")
    was_there = mark.exists()
    mark.touch()
    return not was_there


def load_plan(host: str) -> HostPlan:
    """In revoke.yml it is a RevocationPlan, which only that playbook reads."""
    try:
        plan: HostPlan = json.loads(_path(host).read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise AnsibleError(
            f"There is no plan for {host}. The task that checks the inventory must not be skipped."
        ) from None
    return plan
