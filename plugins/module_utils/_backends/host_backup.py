"""Archive what a fleet host has that its inventory cannot make again."""

from __future__ import annotations

import os

from .._archive import age, signature
from .._archive import reader as archive
from .._archive import writer as archive_writer
from .._archive.naming import SIGNATURE
from .._core.errors import HostError
from .._core.names import require
from .._gateway import backup_maker
from .._gateway import backup_scope as scope
from .._gateway.backup_records import BACKUP_RECORD
from .._system.files import read_text, remove, write_record
from .._system.host import Host
from .._system.module import Params
from .._system.ssh_keys import public_key_of

ARGUMENT_SPEC: Params = {
    **scope.SCOPE_SPEC,
    "dest": {"type": "path", "required": True},
    "encrypt_to": {"type": "list", "elements": "str", "default": []},
    "made": {"type": "str"},
    "state": {"type": "str", "choices": ["made", "copied"], "default": "made"},
}


def make(host: Host, params: Params) -> Params:
    backup_maker.refuse_unfit(params)
    dest, roots = params["dest"], backup_maker.roots_of(params)
    if os.path.lexists(dest):
        raise HostError(f"{dest} exists, and was left alone. Give another dest.")
    recipients = [require(age.RECIPIENT, key, "Each of encrypt_to") for key in params["encrypt_to"]]
    key = public_key_of(host, signature.KEY_PATH) if recipients else None
    if recipients and not key:
        raise HostError("This host has no key yet to sign a backup with. Run site.yml, which applies fleet_backups.")
    if not host.change("backup", "absent", "\n".join(archive_writer.outermost(filter(os.path.exists, roots)))):
        return {}
    manifest = backup_maker.make(host, params, dest, recipients)
    # So that the user who logged in can fetch it as a stream, which is not possible through sudo.
    folder = os.stat(os.path.dirname(dest))
    os.chown(dest, folder.st_uid, folder.st_gid, follow_symlinks=False)
    signed = {"signing_key": key, "signature": read_text(dest + SIGNATURE)} if recipients else {}
    return {"made": manifest["made"], "seal": manifest["seal"], "roots": manifest["roots"], **signed}


def apply(host: Host, params: Params) -> Params:
    dest = params["dest"]
    if params["state"] == "made":
        return make(host, params)
    if os.path.exists(dest):
        made = params["made"] or archive.read(dest)["made"]
        write_record(host, BACKUP_RECORD, {"made": made, "archive": os.path.basename(dest)})
        for path in (dest, dest + SIGNATURE):
            remove(host, path, keep_parent=True)
    return {}
