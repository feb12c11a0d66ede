"""Put a backup's data in place, for site.yml to build the host around."""

from __future__ import annotations

import os
from pathlib import Path

from .._archive import reader as archive
from .._archive.reader import Manifest, is_within
from .._archive.unpacker import is_occupied, unpack
from .._core.errors import HostError
from .._core.mounts import system_folder_reason
from .._core.names import USER_NAME, require
from .._gateway import backup_scope as scope
from .._gateway import revocations, upgrade, versions
from .._gateway.backup_records import RESTORE_RECORD
from .._gateway.cli import COMMAND
from .._gateway.halt import halt
from .._system import accounts, systemd
from .._system.files import ensure_folder, read_record, remove, write_record
from .._system.host import ROOT, Account, Host, find_account
from .._system.module import Params
from .._vps import agent_sshd as sshd
from .openclaw_install import command_is_foreign, ensure_user
from .vps_account import ensure_account, mark

ARGUMENT_SPEC: Params = {
    **scope.SCOPE_SPEC,
    "src": {"type": "path"},
    "manifest": {"type": "dict"},
    "identity": {"type": "str", "no_log": True},
    "version": {"type": "str"},
    "uid": {"type": "int"},
    "replace": {"type": "bool", "default": False},
}


def chosen_roots(host: Host, manifest: Manifest, params: Params) -> list[str]:
    """The inventory says where a restore may write, never the archive."""
    allowed = scope.gateway_roots(params) + scope.vps_roots(params)
    if others := [root for root in manifest["roots"] if root not in allowed]:
        host.warnings.append(f"The inventory no longer names {', '.join(others)}, so that stays in the archive.")
    for folder in filter(None, [*params["workspaces"], params["shared_folder"]]):
        if reason := system_folder_reason(os.path.realpath(folder)):
            raise HostError(f"Nothing can be restored to {folder}: {reason}. Correct the inventory.")
    return [root for root in manifest["roots"] if root in allowed]


def refuse_loss(roots: list[str], params: Params, *, resuming: bool) -> None:
    for name in params["accounts"]:
        if accounts.description_of(name) not in (None, mark(params["fleet"])):
            raise HostError(f"The account {name} exists and is not fleet {params['fleet']}'s. Remove it.")
    if (occupied := [root for root in roots if is_occupied(root)]) and not (params["replace"] or resuming):
        raise HostError(
            f"This host already has data in {', '.join(occupied)}. Nothing was changed. "
            "To move that aside and restore, add -e restore_replace=true."
        )


def prepare_gateway(host: Host, params: Params, roots: list[str]) -> Account:
    user = ensure_user(host, require(USER_NAME, params["user"], "user"), params["uid"], params["home"])
    for parent in sorted({parent for root in roots for parent in Path(root).parents}):
        if parent.is_relative_to(user.home) and not parent.exists():
            ensure_folder(host, str(parent), 0o700, user)
    return user


def prepare_vps(host: Host, params: Params) -> Account:
    """The accounts come first, so that files can be given to them by name."""
    gid = accounts.ensure_group(host, sshd.GROUP)
    for name in params["accounts"]:
        ensure_account(host, params["fleet"], name)
    return Account(ROOT.name, ROOT.uid, gid, ROOT.home)


def make_way(host: Host, params: Params, manifest: Manifest) -> None:
    if manifest.get("user"):
        halt(host)
        # Another version must not start on this state. The archive is the way back, so site.yml may install afresh.
        if versions.under_way() or versions.version_in_use() not in (None, params["version"]):
            if not command_is_foreign():
                remove(host, COMMAND)
            upgrade.forget(host)
    if manifest.get("shared_folder") and systemd.show_unit(host, sshd.SOCKET).loaded:
        # An open session would go on working in the folder that is moved aside.
        host.run("systemctl", "stop", sshd.SERVICE.replace("@", "@*"))


def restore(host: Host, params: Params, manifest: Manifest, roots: list[str]) -> list[str]:
    # First of all, and added to those that are here: no restore may bring a revoked agent back.
    marks = {*manifest.get("revoked", []), *revocations.all_marks().get(params["fleet"], [])}
    revocations.set_marks(host, params["fleet"], marks)
    user = prepare_gateway(host, params, roots) if manifest.get("user") else ROOT
    agents = prepare_vps(host, params) if manifest.get("shared_folder") else ROOT

    def heir(root: str) -> Account:
        if is_within(root, sshd.HOMES):
            return find_account(os.path.basename(root)) or ROOT
        return agents if root in scope.vps_roots(params) else user

    def begin() -> None:
        make_way(host, params, manifest)
        write_record(host, RESTORE_RECORD, {"seal": manifest["seal"], "finished": False})

    kept = unpack(host, params["src"], roots, heir=heir, make_way=begin, keep_old=roots, identities=params["identity"])
    write_record(host, RESTORE_RECORD, {"seal": manifest["seal"], "finished": True})
    return kept


def apply(host: Host, params: Params) -> Params:
    if not (params["src"] or params["manifest"]):
        raise HostError("Give src, to restore, or manifest, to learn whether that archive is needed and would fit.")
    manifest = archive.read(params["src"], identities=params["identity"]) if params["src"] else params["manifest"]
    if params["manifest"] and params["manifest"].get("seal") != manifest["seal"]:
        raise HostError("What arrived is not the archive that was verified. Run the restore again.")
    scope.refuse_misfit(params["src"] or "The archive", manifest, params)
    roots, last = chosen_roots(host, manifest, params), read_record(RESTORE_RECORD)
    same = last.get("seal") == manifest["seal"]
    # The record outlasts a teardown.
    if same and last["finished"] and all(map(os.path.exists, roots)) and not params["replace"]:
        return {"needed": False, "moved_aside": []}
    refuse_loss(roots, params, resuming=same and not last["finished"])
    subjects = "\n".join(roots)
    acting = params["src"] and host.change(f"backup of {manifest['made']}", "not restored", subjects)
    return {"needed": True, "moved_aside": restore(host, params, manifest, roots) if acting else []}
