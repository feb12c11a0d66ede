"""An agent's id in OpenClaw's databases. OpenClaw has no rename of its own, so this follows its 2026.9 schemas."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from .._core.account_names import with_accounts_renamed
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


def renamed(value: Any, old: str, new: str, key: str = "") -> Any:
    """Only ids and session keys change. What people and agents wrote stays as it is."""
    if isinstance(value, dict):
        return {name: renamed(inner, old, new, name) for name, inner in value.items()}
    if value == old and key == "agentId":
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
def rewriting(path: str, change: Callable[[Any], Any]) -> Iterator[sqlite3.Connection]:
    """One transaction, in which the SQL function `renamed` makes that change to a column of JSON."""

    def in_json(text: str) -> str:
        after = change(before := json.loads(text))
        return text if after == before else json.dumps(after, ensure_ascii=False, separators=(",", ":"))

    try:
        database = sqlite3.connect(path, timeout=30)
        with closing(database), database:
            database.create_function("renamed", 1, in_json)
            yield database
    except sqlite3.Error as error:
        raise HostError(f"{path} was left as it was: {error}.") from error


def rename_in(path: str, old: str, new: str, bots: Collection[str]) -> None:
    """It is harmless to repeat. `bots` are the channels on which the agent has an account, which has its id."""
    accounts = {channel: {old: new} for channel in bots}
    with rewriting(path, lambda value: with_accounts_renamed(renamed(value, old, new), accounts)) as database:
        for statement in list(_statements(database)):
            database.execute(
                statement, {"old": old, "new": new, "old_key": f"agent:{old}:", "new_key": f"agent:{new}:"}
            )
