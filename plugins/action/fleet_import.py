"""Turn an OpenClaw config into an inventory, on the controller. Documented in modules/fleet_import.py."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._host import Change
from ..module_utils._names import LABEL
from ..plugin_utils._controller import refuse_unfit_controller, require_libraries
from ..plugin_utils._import_draft import ImportRefusedError
from ..plugin_utils._model import GATEWAYS_GROUP, VPS_GROUP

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
        from ..plugin_utils import _import, _import_disk, _import_host, _import_text  # noqa: PLC0415 - need json5

        host, folder = args["host"], Path(args["dest"]).resolve()
        if not LABEL.matches(host) or host in ("all", "ungrouped", GATEWAYS_GROUP, VPS_GROUP):
            raise ImportRefusedError(f"The host's name must be {LABEL.description}, and no group's name.")
        if args["found"]:
            live = _import_host.LiveHost(args["found"])
            imported = _import.import_config(args["found"]["config"], live.read, live)
        else:
            file = os.path.abspath(args["file"])
            imported = _import.import_config(file, _import_disk.local_reader(file))
        files = _import_text.inventory_files(host, imported, args["connection"])
        try:
            missing = _import_disk.missing_files(folder, host, files)
            if not self._task.check_mode:
                _import_disk.create_files(folder, missing)
        except OSError as error:
            raise ImportRefusedError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None
        changes = [
            Change(str(folder / name), "absent", "(hidden)" if Path(name).name == _import_text.VAULT else text)
            for name, text in missing.items()
        ]
        return {
            "changed": bool(missing),
            "files": [str(folder / name) for name in files],
            "report": _import_text.report(imported.notes),
            **({"diff": [change.as_diff() for change in changes]} if self._task.diff else {}),
        }

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        refuse_unfit_controller()
        sources = [("file", "found")]
        _, args = self.validate_argument_spec(ARGUMENT_SPEC, required_one_of=sources, mutually_exclusive=sources)
        require_libraries("An import", "json5", *(["dotenv"] if args["found"] else []))
        try:
            # YAML cannot write Ansible's tagged values.
            return self._import(json.loads(json.dumps(args)))
        except ImportRefusedError as error:
            return {"failed": True, "msg": f"{error} Nothing was written."}
