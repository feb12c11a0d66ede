"""Prepare agents' workspaces."""

from __future__ import annotations

import base64
import hashlib
import os
import time
from collections import ChainMap
from pathlib import Path

from .._core.errors import HostError
from .._core.marked_block import block_of, with_block
from .._core.mounts import system_folder_reason
from .._core.names import PATH, require
from .._core.releases import RELEASE
from .._core.skill_needs import Supply, for_sandbox
from .._core.workspace_files import (
    BUNDLED,
    INSTRUCTIONS,
    MAX_FILE_BYTES,
    MAX_FILES,
    SKILL_FOLDERS,
    SOUL,
    digest_of,
    edited,
    is_skill,
    may_be_deployed,
)
from .._gateway import bundled_skills
from .._sandbox.deployment import Deployment, Wanted
from .._sandbox.image_programs import programs_of
from .._sandbox.state import name_of, writable_folders
from .._system.docker import Engine, connect, our_containers
from .._system.files import ensure_folder
from .._system.host import Account, Host
from .._system.hostile import Tree, UnusableFileError, mend_owners, move_aside, read_small_file, replace_file
from .._system.module import Params, one_or_many, split_items
from .sandbox_container import warn_of_installs

# OpenClaw mounts its skills here. Docker would make these folders as root, and the next run would mend them.
MOUNT_POINT = (".openclaw", ".openclaw/sandbox-skills", ".openclaw/sandbox-skills/skills")
_NAMES: Params = {"type": "list", "elements": "str", "default": []}
_FILE: Params = {
    "path": {"type": "str", "required": True},
    "sha256": {"type": "str", "required": True},
    "executable": {"type": "bool", "default": False},
}
_SANDBOX: Params = {"images": _NAMES, "env": _NAMES, "version": {"type": "str"}, "bundled": _NAMES}
ITEM: Params = {
    "name": {"type": "str"},
    "soul": {"type": "str"},
    "block": {"type": "str"},
    "shared": {"type": "bool", "default": False},
    "files": {"type": "list", "elements": "dict", "options": _FILE},
    "sandbox": {"type": "dict", "options": _SANDBOX},
}
ARGUMENT_SPEC: Params = {
    **one_or_many("workspaces", ITEM),
    "user": {"type": "str", "default": "openclaw"},
    "contents": {"type": "dict", "default": {}, "no_log": True},
}


def ensure_block(host: Host, folder: str, body: str | None, user: Account) -> None:
    path = f"{folder}/{INSTRUCTIONS}"
    try:
        text = read_small_file(path) or ""
    except UnusableFileError as error:
        if body is None:
            return
        text, suffix = "", f".unusable-{time.time_ns()}"
        if host.change(path, str(error), f"moved to {path}{suffix}"):
            move_aside(path, suffix)
    wanted = with_block(text, body)
    # The rest of the file is the agent's, and may be private.
    if wanted != text and host.change(f"block in {path}", block_of(text) or "absent", block_of(wanted) or "absent"):
        replace_file(path, wanted, user)


def _soul(item: Params) -> str:
    return str(item["soul"] or "").rstrip("\n") + "\n"


def sandboxes_of(host: Host, folder: str) -> list[tuple[Engine, Params]]:
    engine = connect(host, needed=False)
    return [
        (engine, container)
        for container in (our_containers(engine) if engine else [])
        if folder in writable_folders(container)
    ]


def remove_sandboxes_of(host: Host, folder: str) -> None:
    """Once a folder of skills has appeared, OpenClaw fails every turn in a busy sandbox that does not mount it."""
    for engine, container in sandboxes_of(host, folder):
        warn_of_installs(host, engine, container)
        if host.change(f"sandbox of {name_of(container)}", "without the folder of skills", "removed"):
            engine.remove_container(container["Id"], force=True)


def must_wait(tree: Tree, item: Params) -> bool:
    """Skills that nobody asked for must not cost what an agent installed. A sandbox on an old image goes anyway."""
    if item["files"] or tree.has_folder(SKILL_FOLDERS[1]):
        return False
    for _engine, container in sandboxes_of(tree.host, tree.top):
        if not container["HostConfig"]["ReadonlyRootfs"] and container["Config"]["Image"] in item["sandbox"]["images"]:
            tree.host.warnings.append(
                f"{name_of(container)} could use more of OpenClaw's skills, but only in a new sandbox, without what it "
                f"installed. They come with its next image, or now if you run `docker rm --force "
                f"{container['Id'][:12]}` on the gateway and then site.yml."
            )
            return True
    return False


def deploy(tree: Tree, item: Params, contents: dict[str, bytes], programs: dict[str, set[str]]) -> set[str]:
    """Returns the digests of the contents that it lacked."""
    sandbox = item["sandbox"] or {"images": [], "env": [], "version": None}
    # Until its image is built, what we made of the skills stays as it is.
    is_known = programs.keys() >= set(sandbox["images"])
    supply = Supply({name for tag in sandbox["images"] for name in programs.get(tag, ())}, set(sandbox["env"]))
    wanted, copied = {file["path"]: Wanted(file["sha256"], file["executable"]) for file in item["files"]}, {}
    if is_known and sandbox["version"]:
        version = require(RELEASE, sandbox["version"], "sandbox.version")
        copies = bundled_skills.copies(version, supply, sandbox["bundled"], tree.owner.home)
        for name, file in copies.items() if copies and not must_wait(tree, item) else ():
            wanted[name] = Wanted(digest_of(name, file.content), file.executable)
            copied[wanted[name].digest] = file.content

    def dressed(name: str, source: bytes, present: bytes | None) -> bytes:
        if is_skill(name) and is_known:
            return edited(source, lambda text: for_sandbox(text, supply))
        if name == INSTRUCTIONS and present is None:
            return edited(source, lambda text: with_block(text, item["block"]))
        return source if present is None else present

    seeds = {SOUL: digest_of(SOUL, _soul(item).encode()), INSTRUCTIONS: digest_of(INSTRUCTIONS, b"")}
    deployment = Deployment(tree, ChainMap(copied, contents), dressed, seeds)
    # The first is made with any file, so that a later skill costs no sandbox.
    folders = [name for name, used in zip(SKILL_FOLDERS, (item["files"], copied), strict=True) if used]
    new = [name for name in folders if not tree.has_folder(name)]
    for name in new:
        with deployment.despite_races(name):
            if tree.host.change(f"{tree.top}/{name}", "absent", "folder"):
                tree.make_folder(name)
    if new and item["sandbox"]:
        remove_sandboxes_of(tree.host, tree.top)
    deployment.converge(wanted, spared=lambda name: not is_known and name.startswith(f"{BUNDLED}/"))
    return deployment.needed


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


def brief(host: Host, item: Params, user: Account) -> None:
    soul = f"{item['name']}/{SOUL}"
    is_seeded = item["soul"] and not any(file["path"] == SOUL for file in item["files"] or [])
    if is_seeded and not os.path.lexists(soul) and host.change(soul, "absent", item["soul"]):
        replace_file(soul, _soul(item), user)
    if item["block"] is not None:
        ensure_block(host, item["name"], item["block"], user)


def check_files(item: Params) -> None:
    names = [file["path"] for file in item["files"] or []]
    if len(names) > MAX_FILES:
        raise HostError(f"{item['name']} cannot be given more than {MAX_FILES} files. List fewer.")
    for name in names:
        if not may_be_deployed(name) or name.startswith("."):
            raise HostError(
                f"{name!r} cannot be deployed to {item['name']}. Give a relative path that has no hidden part, and "
                "is not the agent's memory."
            )


def decoded(contents: Params) -> dict[str, bytes]:
    try:
        found = {digest: base64.b64decode(text, validate=True) for digest, text in contents.items()}
    except (TypeError, ValueError) as error:
        raise HostError("Each of contents must be in base64. Use the filter b64encode.") from error
    for digest, content in found.items():
        if hashlib.sha256(content).hexdigest() != digest or len(content) > MAX_FILE_BYTES:
            raise HostError(f"Each of contents must be at most {MAX_FILE_BYTES >> 20} MiB, under its own SHA-256.")
    return found


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "workspaces")
    for folder in [item["name"] for item in items] + absent:
        if reason := system_folder_reason(os.path.realpath(require(PATH, folder, "name"))):
            raise HostError(f"{folder} cannot be a workspace: {reason}. Choose a folder of its own.")
    for item in items:
        check_files(item)
    contents = decoded(params["contents"])
    programs = programs_of(host, {tag for item in items if item["sandbox"] for tag in item["sandbox"]["images"]})
    needed: set[str] = set()
    if not items and not absent:
        return {"needed": []}
    user = host.account(params["user"])
    for item in items:
        prepare(host, item, user)
        if item["files"] is not None:
            needed |= deploy(Tree(host, item["name"], user), item, contents, programs)
        brief(host, item, user)
    for folder in absent:
        if not os.path.islink(folder):
            ensure_block(host, folder, None, user)
    return {"needed": sorted(needed)}
