"""Move an agent's history, workspace and key to a new id."""

from __future__ import annotations

import glob
import os
import time
from pathlib import Path

from .._core.errors import HostError
from .._core.names import AGENT_ID, LABEL, PATH, SSH_DIR, require
from .._gateway.agent_state import AGENT_DATABASE, KNOWN_SCHEMAS, SHARED_DATABASE, rename_in
from .._gateway.config import configured_agents
from .._gateway.migration import schema_of
from .._gateway.unit import UNIT, config_path
from .._system import systemd
from .._system.files import ensure_folder, write_file
from .._system.host import Account, Host
from .._system.module import Params

ARGUMENT_SPEC: Params = {
    "agents": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            **{
                key: {"type": "str", "required": True} for key in ("name", "renamed_from", "workspace", "old_workspace")
            },
            "may_be_new": {"type": "bool", "default": False},
            "bots": {"type": "list", "elements": "str", "default": []},
        },
    },
    "user": {"type": "str", "default": "openclaw"},
}


def mark_path(user: Account, folder_id: str, old: str) -> str:
    return f"{user.home}/.openclaw/agents/{folder_id}/.renamed-from-{old}"


def pending_moves(item: Params, user: Account) -> dict[str, str]:
    old, new = (require(AGENT_ID, item[key], key) for key in ("renamed_from", "name"))
    # A gateway that was put back on its previous config makes empty folders for the old id.
    if os.path.exists(mark_path(user, new, old)):
        return {}
    links = [f"{user.home}/.openclaw/credentials/{require(LABEL, channel, 'Each of bots')}" for channel in item["bots"]]
    pairs = [
        *((f"{folder}/{old}", f"{folder}/{new}") for folder in links),
        (f"{SSH_DIR}/{old}", f"{SSH_DIR}/{new}"),
        (require(PATH, item["old_workspace"], "old_workspace"), require(PATH, item["workspace"], "workspace")),
        (f"{user.home}/.openclaw/agents/{old}", f"{user.home}/.openclaw/agents/{new}"),
    ]
    moves = {source: target for source, target in pairs if source != target and os.path.lexists(source)}
    if clashes := [f"{source} and {target}" for source, target in moves.items() if os.path.lexists(target)]:
        raise HostError(
            f"{old} cannot be renamed to {new}, because these both exist: {'; '.join(clashes)}. "
            "Move away the one that you do not want, or remove renamed_from."
        )
    known = configured_agents(config_path(user.home))
    if known and not (moves or item["may_be_new"] or {old, new} & set(known)):
        raise HostError(
            f"renamed_from of {new} is {old}, and this gateway's agents are {', '.join(known)}. Correct it."
        )
    return moves


def databases_of(user: Account, agent: str) -> dict[str, str]:
    """Those that exist, by kind."""
    state = f"{user.home}/.openclaw"
    paths = {SHARED_DATABASE: f"{state}/{SHARED_DATABASE}", AGENT_DATABASE: f"{state}/agents/{agent}/{AGENT_DATABASE}"}
    return {kind: path for kind, path in paths.items() if os.path.isfile(path)}


def refuse_unknown_schemas(user: Account, old: str, new: str) -> None:
    for kind, path in databases_of(user, old).items():
        if (schema := schema_of(Path(path))) not in KNOWN_SCHEMAS[kind]:
            raise HostError(
                f"{old} cannot be renamed to {new}, because {path} has schema {schema}, and a rename is known to work "
                f"only on {' and '.join(map(str, KNOWN_SCHEMAS[kind]))}. Nothing was changed. Keep the name {old} and "
                "set its identity.name, or remove renamed_from to start a new agent."
            )


def rewrite_databases(host: Host, user: Account, old: str, new: str, bots: list[str]) -> None:
    state = f"{user.home}/.openclaw"
    if not (found := list(databases_of(user, old).values())):
        return
    backup = f"{user.home}/clawfleet-backups/rename-{old}-{time.strftime('%Y%m%dT%H%M%S')}"
    for folder in (os.path.dirname(backup), backup):
        ensure_folder(host, folder, 0o700, user)
    if host.change(f"the id in {' and '.join(found)}", old, new):
        with_logs = [name for path in found for name in glob.glob(f"{glob.escape(path)}*")]
        host.run("cp", "--archive", "--backup=numbered", f"--target-directory={backup}", *with_logs, timeout=1800)
        for path in found:
            rename_in(path, old, new, bots)
        if os.path.isdir(f"{state}/agents/{old}"):
            for earlier in glob.glob(mark_path(user, old, "*")):
                os.unlink(earlier)
            write_file(mark_path(user, old, old), "", 0o600, user)


def apply(host: Host, params: Params) -> Params:
    user = host.account(params["user"])
    work = [(item, moves) for item in params["agents"] if (moves := pending_moves(item, user))]
    for item, _moves in work:
        refuse_unknown_schemas(user, item["renamed_from"], item["name"])
    if work:
        systemd.stop(host, systemd.show_unit(host, UNIT))
    for item, moves in work:
        # Callers from before there was `bots` rely on Discord.
        rewrite_databases(host, user, item["renamed_from"], item["name"], item["bots"] or ["discord"])
        for source, target in moves.items():
            if host.change(source, "present", f"moved to {target}"):
                host.run("mv", "--no-target-directory", source, target, timeout=1800)
    return {}
