"""Add, change or remove agents in an existing OpenClaw config."""

from __future__ import annotations

import importlib.util
import os
import pwd
import re
import shutil
import stat
from pathlib import Path

from .._core import json5_edit
from .._core.agent_entries import exact_ids, with_agents
from .._core.config_diff import describe
from .._core.errors import HostError
from .._core.names import AGENT_ID, require
from .._gateway.cli import OpenClaw, refusal
from .._gateway.config import is_managed
from .._system.files import back_up, read_text, write_file
from .._system.host import Account, Host
from .._system.module import Params, one_or_many, split_items

# What OpenClaw says as it turns `default: true`, which it documents, into its newer keys in memory.
DEFAULT_NOTICE = re.compile(r"Materialized legacy per-surface agent ownership|Removed retired \S+\.default markers")
SECTIONS: Params = {
    "workspace": {"type": "str"},
    "model": {"type": "raw"},
    "identity": {"type": "dict"},
    "sandbox": {"type": "dict"},
    "tools": {"type": "dict"},
}
ARGUMENT_SPEC: Params = {
    **one_or_many("agents", {"name": {"type": "str"}, **SECTIONS, "config": {"type": "dict"}}),
    "replace": {"type": "bool", "default": False},
    "path": {"type": "path", "default": "~/.openclaw/openclaw.json"},
    "executable": {"type": "str", "default": "openclaw"},
    "validate": {"type": "bool", "default": True},
    "backup": {"type": "bool", "default": False},
}


def entry_of(item: Params) -> Params:
    entry: Params = exact_ids(
        {**(item["config"] or {}), **{key: item[key] for key in SECTIONS if item[key] is not None}}
    )
    # YAML reads an unquoted `off` as false.
    if isinstance(entry.get("sandbox"), dict) and entry["sandbox"].get("mode") is False:
        entry["sandbox"]["mode"] = "off"
    return entry


def owner_of(path: str) -> Account:
    found = os.stat(path)
    try:
        entry = pwd.getpwuid(found.st_uid)
    except KeyError as error:
        raise HostError(f"{path} belongs to uid {found.st_uid}, which is no user. Give it to the gateway's.") from error
    return Account(entry.pw_name, found.st_uid, found.st_gid, entry.pw_dir)


def validate(host: Host, executable: str, path: str, old: str, new: str) -> None:
    program = shutil.which(executable)
    if not program:
        host.lacks(f"The command {executable}", "Set executable to its full path, or validate to false.")
        return
    openclaw = OpenClaw(host, owner_of(path), program)
    verdict = openclaw.judge(path, new)
    warnings = [warning for warning in verdict.warnings if not DEFAULT_NOTICE.search(warning)]
    known = openclaw.judge(path, old).warnings if warnings and not verdict.errors else warnings
    if problems := verdict.errors + [warning for warning in warnings if warning not in known]:
        raise refusal(path, problems)


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "agents")
    present = {require(AGENT_ID, item["name"].lower(), "name"): entry_of(item) for item in items}
    # A dotfile manager's link stays a link.
    path = os.path.realpath(params["path"])
    if not os.path.isfile(path):
        if present:
            host.lacks(f"The config {path}", "Set path to the gateway's openclaw.json.")
        return {}
    if not importlib.util.find_spec("json5"):
        host.lacks("The json5 library for Python", "Install python3-json5, or use the openclaw_agents role.")
        return {}
    try:
        text = Path(path).read_bytes().decode()
        old = json5_edit.load(text)
        if not isinstance(old, dict):
            raise HostError("it does not hold an object")
        new = with_agents(old, present, [name.lower() for name in absent], replace=params["replace"])
        if new is old:
            return {}
        edited = json5_edit.rewrite(text, old, new)
    except (HostError, UnicodeDecodeError) as error:
        raise HostError(f"{path} is unchanged: {error}.") from error

    if is_managed(path):
        host.warnings.append(f"{path} is derived from an inventory, so the next run of site.yml will undo this.")
    if params["validate"]:
        validate(host, params["executable"], path, text, edited)
    if not host.change(path, *describe(old, new)):
        return {}
    if read_text(path) != text:
        raise HostError(f"Something else wrote {path} just now, so it was left alone. Run again.")
    result = {"backup_file": back_up(host, path)} if params["backup"] else {}
    write_file(path, edited, stat.S_IMODE(os.stat(path).st_mode), owner_of(path))
    return result
