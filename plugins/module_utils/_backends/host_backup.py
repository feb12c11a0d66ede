"""Archive what a fleet host has that its inventory cannot make again."""

from __future__ import annotations

import os

from .._archive import reader as archive
from .._archive import writer as archive_writer
from .._core.errors import HostError
from .._gateway import backup_maker
from .._gateway import backup_scope as scope
from .._system.files import remove, write_record
from .._system.host import Host
from .._system.module import Params

ARGUMENT_SPEC: Params = {
    **scope.SCOPE_SPEC,
    "dest": {"type": "path", "required": True},
    "state": {"type": "str", "choices": ["made", "copied"], "default": "made"},
}


def make(host: Host, params: Params) -> Params:
    backup_maker.refuse_unfit(params)
    dest, roots = params["dest"], backup_maker.roots_of(params)
    if os.path.lexists(dest):
        raise HostError(f"{dest} exists, and was left alone. Give another dest.")
    if not host.change("backup", "absent", "\n".join(archive_writer.outermost(filter(os.path.exists, roots)))):
        return {}
    manifest = backup_maker.make(host, params, dest, ())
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
