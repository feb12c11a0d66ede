"""Making a host's archive, for backup.yml and for the timer."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence

from .._archive import writer
from .._archive.reader import Manifest
from .._archive.state_folder import StateFolder
from .._core.errors import HostError
from .._system.files import read_record
from .._system.host import Host
from .._vps.agent_sshd import HOST_KEY_PATH
from . import backup_scope, versions
from .backup_records import RESTORE_RECORD
from .backup_scope import Scope
from .revocations import all_marks

# A backup leaves a tenth of the disk free, and of a large disk this much.
MAX_RESERVE_BYTES = 2**31


def roots_of(scope: Scope) -> list[str]:
    return backup_scope.gateway_roots(scope) + backup_scope.vps_roots(scope)


def refuse_unfit(scope: Scope) -> None:
    """An empty backup of a bare replacement would be the newest, and so the one that a restore takes."""
    signs = {"user": scope["user"] and backup_scope.state_folder(scope), "shared_folder": HOST_KEY_PATH}
    if not any(scope[option] and os.path.exists(path) for option, path in signs.items()):
        raise HostError("This host has not been built, so there is nothing to back up. Run site.yml or restore.yml.")
    if versions.under_way():
        raise HostError("An upgrade is under way, or was cut off. Let site.yml finish it first.")
    if read_record(RESTORE_RECORD).get("finished") is False:
        raise HostError("A restore is under way, or was cut off. Let restore.yml finish it first.")


def _refuse_to_fill(folder: str) -> None:
    disk = shutil.disk_usage(folder)
    if disk.free < (reserve := min(disk.total // 10, MAX_RESERVE_BYTES)):
        raise HostError(
            f"The backup would leave less than {reserve // 2**20} MB free in {folder}, so make room or keep fewer."
        )


def make(
    host: Host, scope: Scope, dest: str, encrypt_to: Sequence[str], also_watch: Callable[[], None] = lambda: None
) -> Manifest:
    def version() -> object:
        return scope["user"] and versions.version_in_use()

    def watch() -> None:
        also_watch()
        _refuse_to_fill(os.path.dirname(dest))
        if versions.under_way() or about["openclaw"] != version():
            raise HostError("An upgrade began meanwhile, so the databases may be of two versions. Back up after it.")

    about = {**backup_scope.identity(scope), "openclaw": version(), "revoked": all_marks().get(scope["fleet"], [])}
    state = StateFolder(backup_scope.state_folder(scope), scope["workspaces"]) if scope["user"] else None
    return writer.write(host, dest, roots_of(scope), about, state, encrypt_to=encrypt_to, watch=watch)
