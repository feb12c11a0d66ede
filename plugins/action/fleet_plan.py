"""Read, check and plan the whole fleet, on the controller. Documented in modules/fleet_plan.py."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleActionFail, AnsibleError, AnsibleUndefinedVariable
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._system.host import Host
from ..plugin_utils._controller.requirements import refuse_unfit_controller
from ..plugin_utils._inventory.gather import UnrenderableError
from ..plugin_utils._inventory.model import GATEWAYS_GROUP, VPS_GROUP, HostInput
from ..plugin_utils._inventory.problems import Place, report_lines
from ..plugin_utils._report.review import review_files, write_review
from ..plugin_utils._run.ignored import warn_of_ignored
from ..plugin_utils._run.plan_store import load_plan, save_plans

if TYPE_CHECKING:
    from ansible.template import Templar

    from ..plugin_utils._plan.fleet import FleetPlan
    from ..plugin_utils._plan.types import HostPlan, RevocationPlan

ARGUMENT_SPEC = {
    "need_secrets": {"type": "bool", "default": False},
    "review_dir": {"type": "path"},
    "revoke": {"type": "str"},
}


def renderer(templar: Templar) -> Callable[[object], object]:
    def render(value: object) -> object:
        # Most values are no templates, and the engine is slow to say so.
        if value is None or isinstance(value, int | float) or (isinstance(value, str) and "{" not in value):
            return value
        try:
            return templar.template(value)
        except AnsibleUndefinedVariable as error:
            raise UnrenderableError(str(error.message).rstrip(".")) from error
        except AnsibleError as error:
            # Ansible's own message may quote the value.
            raise UnrenderableError(f"cannot be rendered or decrypted ({type(error).__name__})") from error

    return render


def reported_marks(hosts: Iterable[tuple[str, HostInput]], asked: Container[str]) -> set[str]:
    """What the hosts of this run have said is revoked. Before they were asked, nothing."""
    marks: set[str] = set()
    for name, given in hosts:
        if name in asked and (revoked := (given.variables.get("common_host") or {}).get("revoked")):
            marks.update(revoked.get(load_plan(name)["settings"]["fleet_name"], []))
    return marks


class ActionModule(ActionBase):
    _requires_connection = False

    def _hosts(self, task_vars: dict[str, Any]) -> Iterator[tuple[str, HostInput]]:
        gateways, servers = (set(task_vars["groups"].get(group, [])) for group in (GATEWAYS_GROUP, VPS_GROUP))
        if not gateways | servers:
            raise AnsibleActionFail(
                f"The inventory has no host in the groups {GATEWAYS_GROUP} or {VPS_GROUP}. "
                "Pass yours with -i; inventories/example shows the layout."
            )
        for name in sorted(gateways | servers):
            # hostvars[name] would render whole variables, so one undefined token would hide every other mistake.
            variables = task_vars["hostvars"].raw_get(name)
            templar = self._templar.copy_with_new_env(
                available_variables={**variables, "hostvars": task_vars["hostvars"]}
            )
            yield str(name), HostInput(variables, name in gateways, name in servers, renderer(templar))

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        refuse_unfit_controller()
        from ..plugin_utils._plan.fleet import plan_fleet, plan_revocation  # noqa: PLC0415 - needs netaddr

        _result, args = self.validate_argument_spec(ARGUMENT_SPEC, mutually_exclusive=[("revoke", "review_dir")])
        task_vars = task_vars or {}
        hosts = list(self._hosts(task_vars))
        plan: FleetPlan[HostPlan] | FleetPlan[RevocationPlan]
        reviewed: dict[str, HostPlan] = {}
        if args["revoke"] is not None:
            plan = plan_revocation(hosts, args["revoke"])
        else:
            options = {"need_secrets": args["need_secrets"], "with_policy": bool(args["review_dir"])}
            revoked = reported_marks(hosts, set(task_vars["ansible_play_hosts_all"]))
            plan = plan_fleet(hosts, **options, revoked=revoked)
            reviewed = plan.hosts
            for name, given in hosts:
                warn_of_ignored(given.variables, Place(plan.findings, name))
        if mistakes := report_lines(plan.findings.problems):
            count = f"{len(mistakes)} mistakes" if len(mistakes) > 1 else "a mistake"
            return {"failed": True, "msg": f"The inventory has {count}. No host was changed.", "mistakes": mistakes}
        for warning in report_lines(plan.findings.warnings):
            Display().warning(warning)
        save_plans(plan.hosts)
        if not args["review_dir"]:
            return {"changed": False}

        controller, folder = Host(check_mode=bool(self._task.check_mode)), Path(args["review_dir"]).resolve()
        try:
            write_review(controller, folder, review_files(reviewed, plan.tailnet_policy))
        except (OSError, ValueError) as error:
            raise AnsibleActionFail(f"Cannot write the plan to {folder}: {error}. Set plan_dir to another.") from error
        diff = {"diff": [change.as_diff() for change in controller.changes]} if self._task.diff else {}
        return {"changed": bool(controller.changes), "review_dir": str(folder), **diff}
