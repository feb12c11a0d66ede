"""An agent's id in OpenClaw's databases. OpenClaw has no rename of its own, so this follows its 2026.9 schemas."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from .._core.errors import HostError

AGENT_DATABASE = "agent/openclaw-agent.sqlite"
SHARED_DATABASE = "state/openclaw.sqlite"
# By database, the schemas that the statements below were tried on.
KNOWN_SCHEMAS = {AGENT_DATABASE: (21, 23), SHARED_DATABASE: (17, 18)}
_ID_COLUMN = re.compile(r"(.*_)?agent_id")
_KEY_COLUMN = re.compile(r"(.*_)?session_key|owner_key|spawned_by")
_JSON_COLUMNS = {("session_nodes", "entry_json"), ("cron_jobs", "job_json")}
# A record of what happened keeps the name under which it happened, and OpenClaw finds a container by its label.
_LEFT_ALONE = {"audit_events", "sandbox_registry_entries", "agent_deletion_journal"}
# OpenClaw makes these again for the new id.
_DROPPED = {
    "agent_databases": "1",
    "agent_database_leases": "1",
    "cron_jobs": "declaration_key IN ('heartbeat:' || :old, 'skill-collection-review:' || :old)",
}


def renamed(value: Any, old: str, new: str, bots: Collection[str], within: tuple[str, object] = ("", None)) -> Any:
    """Only ids and session keys change. What people and agents wrote stays as it is."""
    key, channel = within
    if isinstance(value, dict):
        channel = next(filter(None, map(value.get, ("channel", "lastChannel", "provider"))), channel)
        return {name: renamed(inner, old, new, bots, (name, channel)) for name, inner in value.items()}
    # A bot's account has its agent's id.
    if value == old and (key == "agentId" or (key in ("accountId", "lastAccountId") and str(channel) in bots)):
        return new
    if isinstance(value, str) and re.fullmatch(r"(\w*S|s)essionKey|spawnedBy|sessionTarget", key):
        return re.sub(rf"^(session:)?agent:{re.escape(old)}:", rf"\1agent:{new}:", value)
    return value


def _statements(database: sqlite3.Connection) -> Iterator[str]:
    tables = database.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'").fetchall()
    for table in sorted({name for (name,) in tables} - _LEFT_ALONE):
        if table in _DROPPED:
            yield f"DELETE FROM {table} WHERE agent_id = :old AND {_DROPPED[table]}"
        for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall():
            update = f'UPDATE OR IGNORE "{table}" SET "{column}" ='
            if _ID_COLUMN.fullmatch(column):
                yield f'{update} :new WHERE "{column}" = :old'
            elif _KEY_COLUMN.fullmatch(column):
                rest = f'substr("{column}", length(:old_key) + 1)'
                yield f'{update} :new_key || {rest} WHERE instr("{column}", :old_key) = 1'
            elif (table, column) in _JSON_COLUMNS:
                yield f'{update} renamed("{column}") WHERE renamed("{column}") != "{column}"'


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    try:
        database = sqlite3.connect(path, timeout=30)
        with closing(database), database:
            yield database
    except sqlite3.Error as error:
        raise HostError(f"{path} was left as it was: {error}.") from error


def rename_in(path: str, old: str, new: str, bots: Collection[str]) -> None:
    """One transaction, which is harmless to repeat. `bots` are the channels on which the agent has one."""

    def in_json(text: str) -> str:
        before = json.loads(text)
        after = renamed(before, old, new, bots)
        return text if after == before else json.dumps(after, ensure_ascii=False, separators=(",", ":"))

    with _opened(path) as database:
        database.create_function("renamed", 1, in_json)
        for statement in list(_statements(database)):
            database.execute(
                statement, {"old": old, "new": new, "old_key": f"agent:{old}:", "new_key": f"agent:{new}:"}
            )
