"""The VPS folder in which agents edit each other's files."""

from __future__ import annotations

import os

from .._core.errors import HostError
from .._core.mounts import system_folder_reason
from .._system.accounts import find_group
from .._system.files import ensure_folder, holds_files
from .._system.host import Account, Host
from .agent_sshd import GROUP

# A default ACL makes new files writable by the group whatever an agent's umask is.
_ACL = ("user::rwx", "group::rwx", "other::---")


def refuse_foreign(path: str, *, ours: bool) -> None:
    if reason := system_folder_reason(os.path.realpath(path)):
        raise HostError(f"{path} cannot be the shared folder: {reason}. Change shared_vps_workspace.")
    group = find_group(GROUP)
    if not ours and holds_files(path) and not (group and os.stat(path).st_gid == group.gr_gid):
        raise HostError(
            f"{path} already holds files, which every agent could then read. Set shared_vps_workspace to another "
            f"folder, or share this one: groupadd --force --system {GROUP} && chgrp -R {GROUP} {path}"
        )


def ensure(host: Host, path: str, gid: int) -> None:
    ensure_folder(host, path, 0o2770, Account("root", 0, gid, "/root"))
    if not host.has_program("getfacl"):
        host.lacks("getfacl", "Install acl, or use the shared_vps role.")
        return
    found = tuple(host.run("getfacl", "--default", "--omit-header", path, check=False).stdout.split())
    if found != _ACL and host.change(f"default ACL of {path}", " ".join(found) or "none", " ".join(_ACL)):
        host.run("setfacl", "--default", "--set", ",".join(_ACL), path)
