"""Prepare agents' workspaces."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .._core.errors import HostError
from .._core.marked_block import block_of, with_block
from .._core.mounts import system_folder_reason
from .._core.names import PATH, require
from .._system.files import ensure_folder
from .._system.host import Account, Host
from .._system.hostile import UnusableFileError, mend_owners, read_small_file, replace_file
from .._system.module import Params, one_or_many, split_items

# OpenClaw mounts its skills here. Docker would make these folders as root, and the next run would mend them.
MOUNT_POINT = (".openclaw", ".openclaw/sandbox-skills", ".openclaw/sandbox-skills/skills")
ITEM: Params = {
    "name": {"type": "str"},
    "soul": {"type": "str"},
    "block": {"type": "str"},
    "shared": {"type": "bool", "default": False},
}
ARGUMENT_SPEC: Params = {**one_or_many("workspaces", ITEM), "user": {"type": "str", "default": "openclaw"}}


def ensure_block(host: Host, folder: str, body: str | None, user: Account) -> None:
    path = f"{folder}/AGENTS.md"
    try:
        text = read_small_file(path) or ""
    except UnusableFileError as error:
        if body is None:
            return
        text, aside = "", f"{path}.unusable-{time.time_ns()}"
        if host.change(path, str(error), f"moved to {aside}"):
            os.rename(path, aside)
    wanted = with_block(text, body)
    # The rest of the file is the agent's, and may be private.
    if wanted != text and host.change(f"block in {path}", block_of(text) or "absent", block_of(wanted) or "absent"):
        replace_file(path, wanted, user)


def prepare(host: Host, item: Params, user: Account) -> None:
    folder = item["name"]
    for parent in reversed(Path(folder).parents):
        if parent.is_relative_to(user.home) and not parent.exists():
            ensure_folder(host, str(parent), 0o700, user)
    is_new = not os.path.lexists(folder)
    ensure_folder(host, folder, 0o700, user)
    for name in MOUNT_POINT if is_new and not item["shared"] else ():
        ensure_folder(host, f"{folder}/{name}", 0o755, user)
    mend_owners(host, folder, user)
    soul = f"{folder}/SOUL.md"
    if item["soul"] and not os.path.lexists(soul) and host.change(soul, "absent", item["soul"]):
        replace_file(soul, item["soul"].rstrip("\n") + "\n", user)
    if item["block"] is not None:
        ensure_block(host, folder, item["block"], user)


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "workspaces")
    for folder in [item["name"] for item in items] + absent:
        if reason := system_folder_reason(os.path.realpath(require(PATH, folder, "name"))):
            raise HostError(f"{folder} cannot be a workspace: {reason}. Choose a folder of its own.")
    user = host.account(params["user"])
    for item in items:
        prepare(host, item, user)
    for folder in absent:
        if not os.path.islink(folder):
            ensure_block(host, folder, None, user)
    return {}
