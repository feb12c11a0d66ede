"""Back a host up to the controller. Documented in modules/fleet_backup.py."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._archive import reader as archive
from ..module_utils._archive.naming import ENCRYPTED, PLAIN, SIGNATURE
from ..module_utils._core.errors import HostError
from ..module_utils._gateway.backup_scope import series_of
from ..module_utils._system.files import write_file
from ..module_utils._system.host import own_account
from ..plugin_utils._inventory.model import Data
from ..plugin_utils._run.backup_signers import Signers
from ..plugin_utils._run.backup_step import scope_of
from ..plugin_utils._run.plan_store import load_plan

ARGUMENT_SPEC = {"dest": {"type": "path", "required": True}, "keep": {"type": "int", "default": 0}}


class ActionModule(ActionBase):
    def _on_host(self, task_vars: Data, **options: object) -> Data:
        return dict(self._execute_module("clawfleet.sandbox.host_backup", options, task_vars=task_vars))

    def _fetch(self, remote: str, path: Path, made: Data, signers: Signers) -> None:
        """Ansible's fetch would, under become, carry the whole file in a module's result."""
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as scratch:
            draft = Path(scratch, path.name)
            self._connection.fetch_file(remote, str(draft))
            draft.chmod(0o600)
            if path.name.endswith(ENCRYPTED):
                signers.keep(made["signing_key"])
                write_file(f"{draft}{SIGNATURE}", made["signature"], 0o600, own_account())
                signers.verify(draft)
                os.replace(f"{draft}{SIGNATURE}", f"{path}{SIGNATURE}")
            elif archive.read(str(draft))["seal"] != made["seal"]:
                raise HostError("What arrived is not the archive that the host made. Run the backup again.")
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.replace(path)

    def _back_up(self, task_vars: Data, folder: Path, keep: int) -> Data:
        host = str(task_vars["inventory_hostname"])
        plan = load_plan(host)
        recipients = (plan["settings"]["fleet_backups"] or {}).get("encrypt_to", [])
        scope = scope_of(host, plan) | {"encrypt_to": recipients}
        path = folder / series_of(scope).new_name(ENCRYPTED if recipients else PLAIN)
        if keep < 0:
            raise HostError("backup_keep must be a number of archives, or 0 for all.")
        if self._task.check_mode:
            return self._on_host(task_vars, **scope, dest=f"/{path.name}") | {"archive": str(path)}
        folder.mkdir(0o700, parents=True, exist_ok=True)
        remote = f"{self._make_tmp_path().rstrip('/')}/{path.name}"
        made = self._on_host(task_vars, **scope, dest=remote)
        if made.get("failed"):
            return made
        self._fetch(remote, path, made, Signers.of(host, plan))
        noted = self._on_host(task_vars, **scope, dest=remote, state="copied", made=made["made"])
        if noted.get("failed"):
            return noted
        return made | {
            "archive": str(path),
            "size": path.stat().st_size,
            "removed": series_of(scope).prune(folder, keep, spare=path.name),
        }

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        try:
            return self._back_up(task_vars or {}, Path(args["dest"]).resolve(), args["keep"])
        except (HostError, OSError) as error:
            return {"failed": True, "msg": f"No backup was saved in {args['dest']}: {error}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
