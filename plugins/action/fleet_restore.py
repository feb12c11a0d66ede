"""Bring a backup from the controller or a remote to its host. Documented in modules/fleet_restore.py."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._archive.naming import Series
from ..module_utils._archive.rclone import Remote
from ..module_utils._core.errors import HostError
from ..module_utils._gateway.backup_scope import UPLOAD_SECRET, refuse_misfit, series_of
from ..plugin_utils._inventory.host_secrets import host_secrets
from ..plugin_utils._inventory.model import Data
from ..plugin_utils._plan.types import HostPlan
from ..plugin_utils._run import backup_store
from ..plugin_utils._run.backup_signers import Signers
from ..plugin_utils._run.backup_step import scope_of
from ..plugin_utils._run.plan_store import load_plan

ARGUMENT_SPEC = {
    "src": {"type": "path"},
    "remote": {"type": "str"},
    "identity": {"type": "path"},
    "replace": {"type": "bool", "default": False},
}
UPLOAD = "upload"


class ActionModule(ActionBase):
    def _on_host(self, task_vars: Data, module: str = "host_restore", /, **options: object) -> Data:
        return dict(self._execute_module(f"clawfleet.sandbox.{module}", options, task_vars=task_vars))

    def _remote(self, task_vars: Data, plan: HostPlan, given: str) -> Remote:
        if given != UPLOAD:
            if ":" not in given:
                raise HostError(f"restore_from must be {UPLOAD}, or a remote of your own rclone.conf as NAME:FOLDER.")
            return Remote(given)
        if not (upload := host_secrets(plan["settings"], task_vars, self._templar.template).get(UPLOAD_SECRET)):
            raise HostError(f"restore_from is {UPLOAD}, but this host's fleet_backups has none.")
        return Remote.of(json.loads(upload))

    def _find(self, task_vars: Data, plan: HostPlan, series: Series, args: Data) -> tuple[Path, str]:
        """The archive, and what its owner knows it as."""
        if args["remote"]:
            remote = self._remote(task_vars, plan, args["remote"].strip())
            archive = backup_store.fetched(remote, series, args["src"] and Path(args["src"]).name)
            return archive, remote.path(archive.name)
        signing = bool(plan["settings"]["fleet_backups"])
        archive = backup_store.choose(Path(args["src"]).resolve(), series, signing=signing)
        return archive, str(archive)

    def _send(self, task_vars: Data, plan: HostPlan, archive: Path, identity: Path | None, options: Data) -> Data:
        there = f"{self._connection._shell.tmpdir or self._make_tmp_path()}/archive"
        if not backup_store.is_encrypted(archive):
            self._transfer_file(str(archive), there)
            return self._on_host(task_vars, **options, src=there)
        patience = plan["settings"]["fleet_apt_lock_timeout"]
        if (installed := self._on_host(task_vars, "apt_packages", name=["age"], lock_timeout=patience)).get("failed"):
            return installed
        copy = backup_store.scratch("copy", options["name"])
        try:
            key = backup_store.encrypt_anew(archive, identity, copy)
            self._transfer_file(str(copy), there)
        finally:
            copy.unlink(missing_ok=True)
        return self._on_host(task_vars, **options, src=there, identity=key)

    def _restore(self, task_vars: Data, args: Data) -> Data:
        host = str(task_vars["inventory_hostname"])
        plan, identity = load_plan(host), Path(args["identity"]) if args["identity"] else None
        options = scope_of(host, plan) | {
            "version": plan["settings"].get("openclaw_version"),
            "uid": plan["settings"].get("openclaw_uid"),
            "replace": args["replace"],
        }
        archive, name = self._find(task_vars, plan, series_of(options), args)
        options["manifest"] = manifest = backup_store.verified_manifest(archive, Signers.of(host, plan), identity)
        refuse_misfit(name, manifest, options)
        about = {"archive": name, "made": manifest["made"], "signed": backup_store.is_encrypted(archive)}
        result = self._on_host(task_vars, **options)
        if result.get("failed") or not result["needed"]:
            return result | about
        if self._task.check_mode:
            diff = {"after_header": name, "before": "", "after": "".join(f"{root}\n" for root in manifest["roots"])}
            return result | about | {"changed": True, **({"diff": diff} if self._task.diff else {})}
        return self._send(task_vars, plan, archive, identity, options) | about

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC, required_one_of=[("src", "remote")])
        try:
            return self._restore(task_vars or {}, args)
        except (HostError, OSError) as error:
            return {"failed": True, "msg": f"{error} Nothing was restored."}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
