"""Name this run, and take over from one that has ended. Documented in modules/run_lock.py."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._backends.run_lock import ARGUMENT_SPEC
from ..plugin_utils._run.run_name import has_ended, this_run


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        args["run"] = args["run"] or this_run()
        result: dict[str, Any] = self._execute_module(module_args=args, task_vars=task_vars)
        if (holder := result.get("holder")) and (args["force"] or has_ended(holder)):
            result = self._execute_module(module_args={**args, "ended": holder}, task_vars=task_vars)
        return result
