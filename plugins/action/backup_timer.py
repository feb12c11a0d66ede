"""Run the module, and keep the signing key that it reports. Documented in modules/backup_timer.py."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._backends.backup_timer import ARGUMENT_SPEC
from ..module_utils._core.errors import HostError
from ..plugin_utils._run.backup_signers import Signers
from ..plugin_utils._run.plan_store import load_plan

__all__ = ["ARGUMENT_SPEC", "ActionModule"]


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        host = str((task_vars or {})["inventory_hostname"])
        result = dict(self._execute_module("clawfleet.sandbox.backup_timer", task_vars=task_vars))
        self._remove_tmp_path(self._connection._shell.tmpdir)
        if not result.get("signing_key") or self._task.check_mode:
            return result
        try:
            Signers.of(host, load_plan(host)).keep(result["signing_key"])
        except HostError as error:
            return result | {"failed": True, "msg": str(error)}
        return result
