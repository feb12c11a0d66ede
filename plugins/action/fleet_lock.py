"""Lock a gateway's release of OpenClaw and its plugins, in the inventory. Documented in modules/fleet_lock.py."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._core.errors import HostError
from ..module_utils._core.npm_names import NPM_TAG
from ..module_utils._core.releases import RELEASE
from ..module_utils._lock.locking import make_locks
from ..module_utils._system.host import Host
from ..plugin_utils._controller.requirements import refuse_unfit_controller
from ..plugin_utils._inventory.locks import BadLockError
from ..plugin_utils._inventory.model import Data, HostInput, Member
from ..plugin_utils._inventory.problems import Findings, Place, report_lines
from ..plugin_utils._inventory.settings import LOCKED
from ..plugin_utils._run.locker import Locker
from .fleet_plan import renderer

ARGUMENT_SPEC = {
    "version": {"type": "str"},
    "refresh": {"type": "bool", "default": False},
    "run_on": {"type": "str", "default": "either", "choices": ["either", "controller", "gateway"]},
}


class ActionModule(ActionBase):
    def _gateway(self, task_vars: Data, version: str | None) -> Member:
        """A lock that is missing, or a mistake that is not about locks, is no reason to stop."""
        from ..plugin_utils._inventory.members import read_member, read_settings  # noqa: PLC0415 - needs netaddr

        name = str(task_vars["inventory_hostname"])
        given = HostInput(task_vars["hostvars"].raw_get(name), True, False, renderer(self._templar))
        fields = {key: field for key, field in LOCKED.items() if not (version and key == "openclaw_version")}
        read_settings(fields, given, place := Place(Findings(), name))
        if mistakes := report_lines(place.findings.problems):
            raise AnsibleActionFail(" ".join(mistakes))
        return read_member(name, given, Findings())

    def _ask(self, controller: Host, settings: Data, request: Data, run_on: str, task_vars: Data) -> Data:
        request = {"locked": [], "plugins": [], "npm_registry": settings["openclaw_npm_registry"], **request}
        if run_on != "gateway":
            try:
                return make_locks(controller, {**request, "node": None})
            except (HostError, OSError) as error:
                if run_on == "controller":
                    raise HostError(f"The controller cannot make the lock: {error}") from error
                Display().v(f"A gateway makes the lock, because the controller cannot: {error}")
        node = {key: settings[f"openclaw_node_{key}"] for key in ("version", "url", "sha256")}
        answer: Data = self._execute_module(
            "clawfleet.sandbox.openclaw_lock_info", {**request, "node": node}, task_vars=task_vars
        )
        if answer.get("failed"):
            raise HostError(str(answer.get("msg") or answer.get("module_stderr")))
        return answer

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        refuse_unfit_controller()
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        variables, controller = task_vars or {}, Host(check_mode=bool(self._task.check_mode))
        gateway = self._gateway(variables, args["version"])
        wanted = args["version"] or gateway.settings["openclaw_version"]
        if not (RELEASE.matches(wanted) or NPM_TAG.matches(wanted)):
            raise AnsibleActionFail(f"version must be {RELEASE.description} or {NPM_TAG.description}, not {wanted!r}.")
        if not gateway.release.locks:
            raise AnsibleActionFail("The inventory is in no folder. Set openclaw_locks to the folder for its locks.")

        def ask(request: Data) -> Data:
            return self._ask(controller, gateway.settings, request, args["run_on"], variables)

        locker = Locker(controller, gateway, gateway.release.locks, args["refresh"], ask)
        try:
            locker.plugins(version := locker.release(wanted))
            result: Data = {"version": version, "outcome": locker.said}
        except (HostError, BadLockError, OSError) as error:
            result = {"failed": True, "msg": f"{gateway.name}: OpenClaw {wanted}: {error}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        for warning in controller.warnings:
            Display().warning(warning)
        diff = {"diff": [change.as_diff() for change in controller.changes]} if self._task.diff else {}
        return {"changed": bool(controller.changes), **result, **diff}
