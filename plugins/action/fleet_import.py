"""Turn an OpenClaw config into an inventory, on the controller. Documented in modules/fleet_import.py."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._core.names import LABEL
from ..module_utils._system.host import Change
from ..plugin_utils._controller.requirements import refuse_unfit_controller, require_libraries
from ..plugin_utils._import.draft import ImportRefusedError
from ..plugin_utils._inventory.locks import BadLockError, locks_folder
from ..plugin_utils._inventory.model import GATEWAYS_GROUP, VPS_GROUP

ARGUMENT_SPEC = {
    "file": {"type": "path"},
    "found": {"type": "dict"},
    "connection": {"type": "dict", "default": {}},
    "host": {"type": "str", "required": True},
    "dest": {"type": "path", "required": True},
}


class ActionModule(ActionBase):
    _requires_connection = False

    def _import(self, args: dict[str, Any]) -> dict[str, Any]:
        # They need json5.
        from ..plugin_utils._import import convert, disk, text  # noqa: PLC0415
        from ..plugin_utils._import.host import LiveHost  # noqa: PLC0415

        host, folder = args["host"], Path(args["dest"]).resolve()
        if not LABEL.matches(host) or host in ("all", "ungrouped", GATEWAYS_GROUP, VPS_GROUP):
            raise ImportRefusedError(f"The host's name must be {LABEL.description}, and no group's name.")
        locks = locks_folder(None, folder)
        if args["found"]:
            live = LiveHost(args["found"])
            imported = convert.import_config(args["found"]["config"], live.read, live, locks)
        else:
            file = os.path.abspath(args["file"])
            imported = convert.import_config(file, disk.local_reader(file), locks=locks)
        files = text.inventory_files(host, imported, args["connection"])
        try:
            missing = disk.missing_files(folder, host, files)
            if not self._task.check_mode:
                disk.create_files(folder, missing)
        except OSError as error:
            raise ImportRefusedError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None
        changes = [
            Change(str(folder / name), "absent", "(hidden)" if Path(name).name == text.VAULT else content)
            for name, content in missing.items()
        ]
        return {
            "changed": bool(missing),
            "files": [str(folder / name) for name in files],
            "report": text.report(imported.notes),
            **({"diff": [change.as_diff() for change in changes]} if self._task.diff else {}),
        }

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        refuse_unfit_controller()
        sources = [("file", "found")]
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC, required_one_of=sources, mutually_exclusive=sources)
        require_libraries("An import", "json5", *(["dotenv"] if args["found"] else []))
        try:
            # YAML cannot write Ansible's tagged values.
            return self._import(json.loads(json.dumps(args)))
        except ImportRefusedError as error:
            return {"failed": True, "msg": f"{error} Nothing was written."}
        except BadLockError as error:
            return {"failed": True, "msg": f"{error}. Restore it or remove it. Nothing was written."}
