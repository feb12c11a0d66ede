"""Bring a backup from the controller to its host. Documented in modules/fleet_restore.py."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._core.errors import HostError
from ..module_utils._gateway.backup_scope import refuse_misfit
from ..plugin_utils._inventory.model import Data
from ..plugin_utils._run import backup_store
from ..plugin_utils._run.backup_step import scope_of
from ..plugin_utils._run.plan_store import load_plan

ARGUMENT_SPEC = {"src": {"type": "path", "required": True}, "replace": {"type": "bool", "default": False}}


class ActionModule(ActionBase):
    def _on_host(self, task_vars: Data, **options: object) -> Data:
        return dict(self._execute_module("clawfleet.sandbox.host_restore", options, task_vars=task_vars))

    def _restore(self, task_vars: Data, source: Path, *, replace: bool) -> Data:
        host = str(task_vars["inventory_hostname"])
        plan = load_plan(host)
        options = scope_of(host, plan) | {
            "version": plan["settings"].get("openclaw_version"),
            "uid": plan["settings"].get("openclaw_uid"),
            "replace": replace,
        }
        archive = str(backup_store.choose(source, options))
        manifest = backup_store.verified_manifest(Path(archive))
        refuse_misfit(archive, manifest, options)
        about = {"archive": archive, "made": manifest["made"]}
        result = self._on_host(task_vars, **options, manifest=manifest)
        if result.get("failed") or not result["needed"]:
            return result | about
        if self._task.check_mode:
            diff = {"after_header": archive, "before": "", "after": "".join(f"{root}\n" for root in manifest["roots"])}
            return result | about | {"changed": True, **({"diff": diff} if self._task.diff else {})}
        remote = f"{self._connection._shell.tmpdir or self._make_tmp_path()}/archive"
        self._transfer_file(archive, remote)
        return self._on_host(task_vars, **options, src=remote) | about

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        try:
            return self._restore(task_vars or {}, Path(args["src"]).resolve(), replace=args["replace"])
        except (HostError, OSError) as error:
            return {"failed": True, "msg": f"{error} Nothing was restored."}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
