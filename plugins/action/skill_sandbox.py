"""Show or write the sandbox of an untrusted skill, on the controller. Documented in modules/skill_sandbox.py."""

from __future__ import annotations

import os
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._system.host import Change
from ..plugin_utils._inventory.gather import gather
from ..plugin_utils._inventory.problems import Findings, Place, report_lines
from ..plugin_utils._skill import disk as skill_disk
from ..plugin_utils._skill import files as skill_files
from ..plugin_utils._skill.request import FIELDS, Request, read_request

# Raw, so that every mistake is reported at once and by its variable's name.
ARGUMENT_SPEC = {**{name: {"type": "raw"} for name in FIELDS}, "write": {"type": "bool", "default": False}}


def _review(request: Request, files: dict[str, str]) -> str:
    granted = ", ".join(request.profile.permissions) or "none"
    parts = [f"==> {request.folder / name} <==\n{text}" for name, text in files.items()]
    return "\n".join([f"Skill: {request.name}\nPermissions: {granted}\nProfile: {request.profile.name}\n", *parts])


def _failure(findings: Findings) -> dict[str, Any]:
    return {"failed": True, "msg": "Nothing was written.", "mistakes": report_lines(findings.problems)}


class ActionModule(ActionBase):
    _requires_connection = False

    def _write(self, request: Request, files: dict[str, str], place: Place, *, wanted: bool) -> list[Change]:
        paths = {request.folder / name: text for name, text in files.items()}
        if clashes := skill_disk.in_the_way(paths):
            (place.refuse if wanted else place.warn)(
                f"no file is ever overwritten, and these are in the way: {', '.join(map(str, clashes))}",
                "Move them, or choose another folder.",
            )
        if clashes or not wanted:
            return []
        missing = {path: text for path, text in paths.items() if not path.exists()}
        changes = [Change(str(path), "absent", text) for path, text in missing.items()]
        if request.workspace and not os.path.exists(request.workspace):
            changes.append(Change(str(request.workspace), "absent", "folder"))
        if not self._task.check_mode:
            skill_disk.create(request, missing)
        return changes

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _result, args = self.validate_argument_spec(ARGUMENT_SPEC)
        findings = Findings()
        place = Place(findings, "localhost")
        given = {name: gather(args[name], place.at(f"skill_{name}")) for name in FIELDS}
        if not (request := read_request(given, place)):
            return _failure(findings)
        files, changes = skill_files.files(request), []
        Display().display(_review(request, files))
        try:
            changes = self._write(request, files, place.at("skill_dir"), wanted=args["write"])
        except OSError as error:
            place.at("skill_dir").refuse(f"{request.folder} cannot be written ({error.strerror})", "Choose another.")
        for warning in report_lines(findings.warnings):
            Display().warning(warning)
        if findings.problems:
            return _failure(findings)
        return {
            "changed": bool(changes),
            "profile": request.profile.name,
            "dir": str(request.folder),
            "files": files,
            **({"diff": [change.as_diff() for change in changes]} if self._task.diff else {}),
        }
