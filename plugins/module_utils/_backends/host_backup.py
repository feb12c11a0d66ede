"""Archive what a fleet host has that its inventory cannot make again."""

from __future__ import annotations

import os

from .._archive import reader as archive
from .._archive import writer as archive_writer
from .._archive.state_folder import StateFolder
from .._core.errors import HostError
from .._gateway import backup_scope as scope
from .._gateway import versions
from .._gateway.revocations import all_marks
from .._system.files import remove, write_record
from .._system.host import Host
from .._system.module import Params
from .._vps.agent_sshd import HOST_KEY_PATH

ARGUMENT_SPEC: Params = {
    **scope.SCOPE_SPEC,
    "dest": {"type": "path", "required": True},
    "state": {"type": "str", "choices": ["made", "copied"], "default": "made"},
}


def refuse_unfit(params: Params) -> None:
    """An empty backup of a bare replacement would be the newest, and so the one that a restore takes."""
    signs = {"user": params["user"] and scope.state_folder(params), "shared_folder": HOST_KEY_PATH}
    if not any(params[option] and os.path.exists(path) for option, path in signs.items()):
        raise HostError("This host has not been built, so there is nothing to back up. Run site.yml or restore.yml.")
    if versions.under_way():
        raise HostError("An upgrade is under way, or was cut off. Let site.yml finish it first.")


def make(host: Host, params: Params) -> Params:
    refuse_unfit(params)
    dest, roots = params["dest"], scope.gateway_roots(params) + scope.vps_roots(params)
    if os.path.lexists(dest):
        raise HostError(f"{dest} exists, and was left alone. Give another dest.")
    if not host.change("backup", "absent", "\n".join(archive_writer.outermost(filter(os.path.exists, roots)))):
        return {}
    about = {
        **scope.identity(params),
        "openclaw": params["user"] and versions.version_in_use(),
        "revoked": all_marks().get(params["fleet"], []),
    }
    state = StateFolder(scope.state_folder(params), params["workspaces"]) if params["user"] else None
    manifest = archive_writer.write(host, dest, roots, about, state)
    if versions.under_way() or about["openclaw"] != (params["user"] and versions.version_in_use()):
        os.unlink(dest)
        raise HostError("An upgrade began meanwhile, so the databases may be of two versions. Back up again after it.")
    # So that the user who logged in can fetch it as a stream, which is not possible through sudo.
    folder = os.stat(os.path.dirname(dest))
    os.chown(dest, folder.st_uid, folder.st_gid, follow_symlinks=False)
    return {key: manifest[key] for key in ("made", "seal", "roots")}


def apply(host: Host, params: Params) -> Params:
    dest = params["dest"]
    if params["state"] == "made":
        return make(host, params)
    if os.path.exists(dest):
        write_record(host, scope.BACKUP_RECORD, {"made": archive.read(dest)["made"], "archive": os.path.basename(dest)})
        remove(host, dest, keep_parent=True)
    return {}
