"""Install pinned Node and OpenClaw, with a service user."""

from __future__ import annotations

import os

from .._archive import state_backup
from .._core.errors import HostError
from .._core.names import MARK, PATH, URL, USER_NAME, VERSION, require
from .._core.releases import RELEASE, TESTED
from .._gateway import docker_access, takeover, upgrade, versions
from .._gateway import unit as gateway_unit
from .._gateway.backup_records import forget_archives
from .._gateway.cli import COMMAND
from .._gateway.config import refuse_foreign_config
from .._gateway.release import PREFIX, Lock, Node, ensure_node, ensure_openclaw
from .._gateway.versions import CONFIG_RECORD
from .._gateway.versions import VERSION_RECORD as RECORD
from .._system import accounts
from .._system.files import (
    back_up,
    ensure_file,
    ensure_folder,
    holds_files,
    read_record,
    read_text,
    remove,
    write_record,
)
from .._system.host import Account, Host, find_account
from .._system.module import STATE, Params

DESCRIPTION = "OpenClaw gateway made by clawfleet.sandbox"
ARGUMENT_SPEC: Params = {
    "version": {"type": "str", "default": TESTED[-1]},
    "manifests": {"type": "dict", "default": {}},
    "lock_digest": {"type": "str"},
    "node_version": {"type": "str", "default": "24.16.0"},
    "node_url": {"type": "str", "default": "https://nodejs.org/dist"},
    "node_sha256": {"type": "str"},
    "npm_registry": {"type": "str"},
    "user": {"type": "str", "default": "openclaw"},
    "uid": {"type": "int"},
    "home": {"type": "str"},
    "adopt": {"type": "bool", "default": False},
    "activate": {"type": "bool", "default": True},
    "delete_data": {"type": "bool", "default": False},
    **docker_access.DOCKER_ACCESS,
    **STATE,
}


def command_is_foreign() -> bool:
    return os.path.lexists(COMMAND) and not read_record(RECORD) and MARK not in (read_text(COMMAND) or "")


def ensure_user(host: Host, name: str, uid: int | None, home: str) -> Account:
    user = find_account(name)
    if user and (user.uid == 0 or user.home != home or uid not in (None, user.uid)):
        raise HostError(
            f"The user {name} exists, with uid {user.uid} and home {user.home}. "
            "Set openclaw_uid and openclaw_home to match, or openclaw_user to another name. It cannot be root."
        )
    if not user and holds_files(home):
        raise HostError(f"{home} already holds files, and would become {name}'s. Set openclaw_home to a new folder.")
    user = user or accounts.create(host, name, home, DESCRIPTION, "--system", *([f"--uid={uid}"] if uid else []))
    if accounts.description_of(name) in (DESCRIPTION, None):
        ensure_folder(host, home, 0o700, user)
    ensure_folder(host, f"{home}/.openclaw", 0o700, user)
    return user


def uninstall(host: Host, params: Params) -> None:
    if not command_is_foreign():
        remove(host, COMMAND)
    remove(host, PREFIX)
    upgrade.forget(host)
    if params["delete_data"]:
        remove(host, state_backup.FOLDER)
        forget_archives(host)
    user = find_account(params["user"])
    if not user or accounts.description_of(user.name) != DESCRIPTION:
        return
    if params["delete_data"]:
        # The user goes last, because only it shows that the home is ours.
        accounts.end_processes(host, user)
        remove(host, user.home)
        write_record(host, CONFIG_RECORD, {})
        accounts.delete(host, user)
    else:
        accounts.ensure_member(host, user, "docker", member=False)


def apply(host: Host, params: Params) -> Params:
    name = require(USER_NAME, params["user"], "user")
    if params["state"] == "absent":
        uninstall(host, params)
        return {}
    home = require(PATH, params["home"] or f"/home/{name}", "home")
    version = require(RELEASE, params["version"], "version")
    node_version = require(VERSION, params["node_version"], "node_version")
    registry = params["npm_registry"] and require(URL, params["npm_registry"], "npm_registry")
    if sorted(params["manifests"]) != ["package-lock.json", "package.json"]:
        raise HostError("manifests must hold package.json and package-lock.json, and nothing else.")
    if not params["adopt"]:
        refuse_foreign_config(gateway_unit.config_path(home))
        if command_is_foreign():
            raise HostError(f"We did not write {COMMAND}. To back it up and replace it, set openclaw_adopt to true.")

    brokered = docker_access.is_brokered(params["docker"])
    if brokered and takeover.is_due(Account(name, -1, -1, home)):
        raise HostError(
            "A takeover that fails puts the old gateway back, which needs Docker's group. "
            "Take this one over with openclaw_docker: full, and then set it to broker."
        )
    if params["activate"]:
        upgrade.refuse_unguarded_switch(host, version)

    user = ensure_user(host, name, params["uid"], home)
    node = ensure_node(host, Node(node_version, require(URL, params["node_url"], "node_url"), params["node_sha256"]))
    program = ensure_openclaw(host, version, node, Lock(params["manifests"], params["lock_digest"]), registry)
    if params["activate"]:
        docker_access.ensure_group(host, user, brokered=brokered)
        if command_is_foreign():
            back_up(host, COMMAND)
        ensure_file(host, COMMAND, gateway_unit.command(user, node, program, brokered=brokered), 0o755)
        # In an upgrade the new version counts only once it has proved healthy.
        if not versions.under_way():
            write_record(host, RECORD, {"version": version})
    return {"uid": user.uid, "gid": user.gid}
