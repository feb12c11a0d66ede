"""What OpenClaw's state holds under the names of channels' accounts: paired people, links, and where to deliver."""

from __future__ import annotations

import glob
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from .._core.account_names import Renames, with_accounts_renamed
from .._core.errors import HostError
from .._core.names import AGENT_ID, LABEL, require
from .._system.host import Host
from .agent_state import AGENT_DATABASE, SHARED_DATABASE, rewriting

_DELIVERIES = {SHARED_DATABASE: ("cron_jobs", "job_json"), AGENT_DATABASE: ("session_nodes", "entry_json")}


def paired_people(state: str) -> dict[str, dict[str, list[str]]] | None:
    """By channel and account. None if the state does not tell, as that of an older release does not."""
    path, found = Path(state, SHARED_DATABASE), dict[str, dict[str, list[str]]]()
    # With no gateway at work, even a reader would leave files beside the database.
    options = "mode=ro" if os.path.exists(f"{path}-wal") else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=30)) as database:
            rows = database.execute("SELECT channel_key, account_id, entry FROM channel_pairing_allow_entries")
            for channel, account, person in rows:
                found.setdefault(str(channel), {}).setdefault(str(account), []).append(str(person))
    except sqlite3.Error:
        return None
    return found


def _holds_files(folder: str) -> bool:
    return os.path.lexists(folder) and (not os.path.isdir(folder) or bool(os.listdir(folder)))


def link_moves(state: str, renames: Renames) -> dict[str, str]:
    """Refuses what could not be repeated after a cut, or undone."""
    moves = {}
    for channel, names in renames.items():
        folder = f"{state}/credentials/{require(LABEL, channel, 'Each channel in adopt_accounts')}"
        for old, new in names.items():
            source, target = (
                f"{folder}/{require(AGENT_ID, one, 'Each account in adopt_accounts')}" for one in (old, new)
            )
            if new in names or list(names.values()).count(new) > 1:
                raise HostError(f"openclaw_adopt_accounts.{channel} has {new} twice. Give each name once.")
            if _holds_files(source) and _holds_files(target):
                raise HostError(f"{source} cannot become {target}, which exists. Move away the one that is not in use.")
            if _holds_files(source):
                moves[source] = target
    return moves


def _rewrite(path: str, table: str, column: str, renames: Renames) -> None:
    with rewriting(path, lambda value: with_accounts_renamed(value, renames)) as database:
        if database.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", [table, column]).fetchone():
            differs = f"json_valid({column}) AND renamed({column}) != {column}"
            database.execute(f"UPDATE {table} SET {column} = renamed({column}) WHERE {differs}")


def rename_accounts(host: Host, state: str, renames: Renames) -> None:
    """For a gateway that is stopped. It is harmless to repeat."""
    for source, target in link_moves(state, renames).items():
        if host.change(source, "present", f"moved to {target}"):
            os.rename(source, target)
    for channel, names in renames.items():
        if host.change(f"the accounts of {channel} in {state}", ", ".join(names), ", ".join(names.values())):
            for folder in (state, *glob.glob(f"{glob.escape(state)}/agents/*")):
                for name, (table, column) in _DELIVERIES.items():
                    if os.path.isfile(path := f"{folder}/{name}"):
                        _rewrite(path, table, column, {channel: names})


def reverse(renames: Renames) -> Renames:
    return {channel: {new: old for old, new in names.items()} for channel, names in renames.items()}
