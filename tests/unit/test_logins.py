"""Which providers still need a login, read from databases in OpenClaw's shape."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from dataclasses import replace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.logins import missing_logins
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host, own_account

TOKEN = {"type": "token", "provider": "acme", "token": "x"}
OAUTH = {"type": "oauth", "provider": "acme", "refresh": "r", "expires": 1}


@pytest.fixture
def missing(tmp_path):
    def find(host=None, **profiles):
        for owner, profile in profiles.items():
            is_shared = owner == "shared"
            name = "state/openclaw.sqlite" if is_shared else f"agents/{owner}/agent/openclaw-agent.sqlite"
            (path := tmp_path / ".openclaw" / name).parent.mkdir(parents=True)
            table = (
                "config_machine_state(state_key, value_json)" if is_shared else "auth_profile_store(key, store_json)"
            )
            with contextlib.closing(sqlite3.connect(path)) as database, database:
                database.execute(f"CREATE TABLE {table}")
                row = ("authProfiles.store", json.dumps({"profiles": {"p": profile}}))
                database.execute(f"INSERT INTO {table} VALUES (?, ?)", row)
        user = replace(own_account(), home=str(tmp_path))
        return missing_logins(host or Host(check_mode=True), user, {}, {"acme": ["one", "two"]})

    return find


@pytest.mark.parametrize(
    "stores", [{"shared": TOKEN}, {"shared": OAUTH}, {"main": TOKEN}, {"one": TOKEN, "two": OAUTH}]
)
def test_a_login_that_every_agent_reads_is_enough(missing, stores):
    assert missing(**stores) == []


@pytest.mark.parametrize(
    "stores",
    [
        {},
        {"one": TOKEN},
        {"shared": {**TOKEN, "provider": "other"}},
        {"shared": {**TOKEN, "expires": 1}},
        {"shared": {**OAUTH, "refresh": "openclaw-oauth-refresh-fence:v1:id:failed:refresh:digest"}},
    ],
)
def test_a_login_is_missing(missing, stores):
    assert missing(**stores) == ["acme"]


def test_a_database_that_cannot_be_read_gets_a_warning_and_stops_nothing(missing, tmp_path):
    (tmp_path / ".openclaw/state").mkdir(parents=True)
    (tmp_path / ".openclaw/state/openclaw.sqlite").write_text("not a database" * 99)
    assert missing(host := Host(check_mode=True)) == []
    assert "not a database" in host.warnings[0]


def test_a_gateway_without_logins_starts_nothing():
    assert missing_logins(None, None, {}, {}) == []
