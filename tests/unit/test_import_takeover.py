"""A takeover gives accounts their agents' names in the old gateway's state, and a failed one gives them back."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import account_state
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

from .support import Data, snapshot

RENAMES = {"whatsapp": {"default": "main"}}
JOBS = ("state/openclaw.sqlite", "cron_jobs", "job_json")
SESSIONS = ("agents/main/agent/openclaw-agent.sqlite", "session_nodes", "entry_json")


def job(channel: str, account: str) -> Data:
    return {"agentId": "default", "name": "default", "delivery": {"channel": channel, "accountId": account}}


def session(account: str) -> Data:
    return {
        "lastChannel": "whatsapp",
        "lastAccountId": account,
        "origin": {"provider": "whatsapp", "accountId": account},
    }


def rows(state: Path, place: tuple[str, str, str], *added: Data) -> list[Data]:
    name, table, column = place
    (state / name).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(state / name)) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({column})")
        database.executemany(f"INSERT INTO {table} VALUES (?)", [[json.dumps(row)] for row in added])
        return [json.loads(text) for (text,) in database.execute(f"SELECT {column} FROM {table}")]


def link(state: Path, account: str) -> None:
    (folder := state / "credentials/whatsapp" / account).mkdir(parents=True)
    (folder / "creds.json").write_text(account)


@pytest.fixture
def state(tmp_path: Path) -> Path:
    rows(tmp_path, JOBS, job("whatsapp", "default"), job("signal", "default"))
    rows(tmp_path, SESSIONS, session("default"))
    link(tmp_path, "default")
    return tmp_path


def test_the_link_jobs_and_conversations_follow_and_come_back(state: Path) -> None:
    for renames, account in [(RENAMES, "main"), (RENAMES, "main"), (account_state.reverse(RENAMES), "default")]:
        account_state.rename_accounts(Host(), str(state), renames)
        assert [path.parent.name for path in state.glob("credentials/whatsapp/*/creds.json")] == [account]
        assert rows(state, JOBS) == [job("whatsapp", account), job("signal", "default")]
        assert rows(state, SESSIONS) == [session(account)]


def test_a_check_changes_nothing(state: Path) -> None:
    before = snapshot(state)
    account_state.rename_accounts(Host(check_mode=True), str(state), RENAMES)
    assert snapshot(state) == before


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ({"default": "work"}, "which exists"),
        ({"default": "a", "a": "b"}, "has a twice"),
        ({"default": "../a"}, "Each account"),
    ],
)
def test_what_could_mix_two_links_up_is_refused(state: Path, names: Data, words: str) -> None:
    link(state, "work")
    before = snapshot(state)
    with pytest.raises(HostError, match=words):
        account_state.rename_accounts(Host(), str(state), {"whatsapp": names})
    assert snapshot(state) == before
