"""Gather the gateways' checks into one report, on the controller. Documented in modules/fleet_report.py."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._system.files import json_text, write_file
from ..module_utils._system.host import own_account
from ..plugin_utils._controller.requirements import require_libraries
from ..plugin_utils._inventory.model import GATEWAYS_GROUP, VPS_GROUP
from ..plugin_utils._report.findings import checks_of, denied_of, installed_of
from ..plugin_utils._report.overview import Report, overview
from ..plugin_utils._report.page import report_page
from ..plugin_utils._report.table import report_findings, report_table
from ..plugin_utils._run.plan_store import load_plan

ARGUMENT_SPEC = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "report_dir": {"type": "path"},
    "brief": {"type": "bool", "default": False},
}


def report(task_vars: dict[str, Any], hosts: list[str]) -> Report:
    members = sorted({name for group in (GATEWAYS_GROUP, VPS_GROUP) for name in task_vars["groups"].get(group, [])})
    data = overview({str(name): load_plan(name) for name in members})
    results = {host: task_vars["hostvars"].raw_get(host).get("fleet_verify_result") or {} for host in hosts}
    checks = [check for host, result in results.items() for check in checks_of(host, result)]
    denied = [entry for host, result in results.items() for entry in denied_of(host, result, data["agents"])]
    installed = [entry for host, result in results.items() for entry in installed_of(host, result, data["agents"])]
    return {**data, "kind": "verify", "checks": checks, "denied": denied, "installed": installed}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        if args["report_dir"]:
            require_libraries("verify.yml", "jmespath")
        data = report(task_vars or {}, args["hosts"])
        failures = sum(check["verdict"] == "fail" for check in data["checks"])
        text = report_findings(data) if args["brief"] and not (failures or Display().verbosity) else report_table(data)
        if args["report_dir"] and not self._task.check_mode:
            folder, owner = Path(args["report_dir"]).resolve(), own_account()
            try:
                write_file(f"{folder}/report.json", json_text(data), owner=owner)
                write_file(f"{folder}/report.html", report_page(data), owner=owner)
            except OSError as error:
                raise AnsibleActionFail(f"Cannot write to {folder}: {error}. Set report_dir to another.") from error
            text += f"\nThe full report is {folder}/report.html"
        if text:
            Display().display(text)
        outcome = {"failed": True, "msg": f"{failures} of the checks failed. See above."} if failures else {}
        return {"changed": False, "failures": failures, **outcome}
