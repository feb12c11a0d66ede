"""Each host's plan, kept in this run's private temporary folder.

Registering the fleet's plan would copy all of it to every host's variables, which grows with the square of the fleet.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError

from ...module_utils._core.names import digest


def _path(host: str) -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, f"clawfleet-plan-{digest(host, 32)}.json")


def save_plans(plans: dict[str, dict[str, Any]]) -> None:
    for host, plan in plans.items():
        _path(host).write_text(json.dumps(plan), encoding="utf-8")


def load_plan(host: str) -> dict[str, Any]:
    try:
        plan: dict[str, Any] = json.loads(_path(host).read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise AnsibleError(
            f"There is no plan for {host}. The task that checks the inventory must not be skipped."
        ) from None
    return plan
