"""Gather the hosts' status, on the controller. Documented in modules/fleet_status.py."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._system.files import json_text, write_file
from ..module_utils._system.host import own_account
from ..plugin_utils._report.status import RESULTS, fleet_status, host_status, status_text
from ..plugin_utils._run.plan_store import load_plan

ARGUMENT_SPEC = {"hosts": {"type": "list", "elements": "str", "required": True}, "json_file": {"type": "path"}}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        hosts = {}
        for name in map(str, args["hosts"]):
            variables = (task_vars or {})["hostvars"].raw_get(name)
            hosts[name] = host_status(name, load_plan(name), [variables.get(result) or {} for result in RESULTS])
        status = fleet_status(hosts, datetime.now(UTC))
        Display().display(status_text(status))
        if args["json_file"]:
            try:
                write_file(os.path.abspath(args["json_file"]), json_text(status), owner=own_account())
            except OSError as error:
                raise AnsibleActionFail(
                    f"Cannot write {args['json_file']}: {error}. Set status_json to another file."
                ) from error
        trouble = {
            "failed": True,
            "msg": "A host has drifted, is unwell or is down. site.yml --check --diff shows more.",
        }
        return {"changed": False, "in_order": status["ok"], **({} if status["ok"] else trouble)}
