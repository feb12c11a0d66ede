"""What stands between a new release and the gateway's data: its schemas, its migrations, and the proofs."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import openclaw_rename
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.lock_files import packages_digest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import migration, release, upgrade
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.seal import seal
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import proof
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.checks import Check

from .support import nested, snapshot

CONFIG = {
    "gateway": {"port": 1, "auth": {"token": "t"}},
    **nested("plugins.entries.clawfleet.config.guards", {"scout": {}}),
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setattr(release, "PREFIX", str(tmp_path))

    def install(version, state, agent):
        (folder := tmp_path / f"openclaw-{version}/node_modules/openclaw").mkdir(parents=True)
        (folder / "package.json").write_text(
            json.dumps({"openclaw": {"schemaVersions": {"state": state, "agent": agent}}})
        )
        return folder

    return install


def database(path, schema):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as opened:
        opened.execute(f"PRAGMA user_version = {schema}")


def test_a_higher_number_with_older_databases_is_refused(installed):
    installed("2026.9.8", 19, 24)
    installed("2026.9.33", 19, 23)
    upgrade.refuse_older_databases("2026.9.33", "2026.9.8")
    with pytest.raises(HostError, match=r"whose databases 2026\.9\.33 cannot read"):
        upgrade.refuse_older_databases("2026.9.8", "2026.9.33")


def test_an_install_from_another_lock_is_drift(installed):
    folder = installed("2026.9.9-1", 1, 1).parents[1]
    (folder / "package-lock.json").write_text('{\n  "a": 1\n}')
    seal(Host(), str(folder))
    for text, found in (('{ "a": 1 }\r\n', []), ('{ "a": 2 }', ["installed from another lock"])):
        release.ensure_openclaw(
            host := Host(check_mode=True), "2026.9.9-1", "", release.Lock({}, packages_digest(text)), None
        )
        assert [change.before for change in host.changes] == found


@pytest.mark.usefixtures("records")
@pytest.mark.parametrize(("schema", "ours", "due"), [(18, True, True), (19, True, False), (18, False, False)])
def test_restored_state_of_an_earlier_release_is_migrated(tmp_path, monkeypatch, installed, schema, ours, due):
    (tmp_path / "command").write_text(f"exec {tmp_path}/node-24.1.0/bin/node {installed('2026.9.9-1', 19, 24)}/x")
    monkeypatch.setattr(migration, "COMMAND", str(tmp_path / "command"))
    monkeypatch.setattr(migration, "is_managed", lambda _path: ours)
    monkeypatch.setattr(systemd, "show_unit", lambda *_: SimpleNamespace(active=False))
    database(tmp_path / ".openclaw/state/openclaw.sqlite", schema)
    assert migration.is_due(Host(), Account("claw", 0, 0, str(tmp_path))) == due


@pytest.mark.parametrize(
    ("defaults", "heartbeat"), [({}, {"every": "0m"}), ({"heartbeat": {"target": "last"}}, {"target": "last"})]
)
def test_the_doctor_is_told_that_retired_heartbeats_are_off(defaults, heartbeat):
    given = migration.for_the_doctor({"agents": {"defaults": {"model": "a/b", **defaults}}})
    assert given["agents"]["defaults"] == {"model": "a/b", "heartbeat": heartbeat}
    assert given["security"]["installPolicy"]


@pytest.mark.parametrize(
    ("shared", "own", "refused"), [(18, 23, False), (17, 21, False), (18, 45, True), (30, 23, True)]
)
def test_a_rename_on_a_schema_that_we_do_not_know_is_refused(tmp_path, monkeypatch, shared, own, refused):
    database(tmp_path / ".openclaw/state/openclaw.sqlite", shared)
    database(tmp_path / ".openclaw/agents/old/agent/openclaw-agent.sqlite", own)
    monkeypatch.setattr(Host, "account", lambda *_: Account("claw", 0, 0, str(tmp_path)))
    monkeypatch.setattr(systemd, "show_unit", lambda *_: None)
    monkeypatch.setattr(systemd, "stop", lambda host, _unit: host.change("gateway", "running", "stopped"))
    agent = {"name": "new", "renamed_from": "old", "workspace": "/w", "old_workspace": "/w", "may_be_new": False}
    host, before = Host(check_mode=True), snapshot(tmp_path)
    with pytest.raises(HostError, match="a rename is known to work only on") if refused else contextlib.nullcontext():
        openclaw_rename.apply(host, {"user": "claw", "agents": [{**agent, "bots": []}]})
    assert (bool(host.changes), snapshot(tmp_path)) == (not refused, before)


@pytest.mark.parametrize(
    ("verdict", "answer", "echoes", "found"),
    [
        ("pass", b'{"faults": []}', True, None),
        ("note", b'{"faults": []}', True, None),
        ("fail", b'{"faults": []}', True, "scout: the cause"),
        ("unproven", b'{"faults": []}', True, "scout: the cause"),
        ("pass", b'{"faults": ["ask_agent does not work"]}', True, "ask_agent does not work"),
        ("pass", b"<html>", True, "our plugin does not answer"),
        ("pass", b'{"faults": []}', False, "a message to scout did not come back"),
    ],
)
def test_each_proof_can_fail(monkeypatch, verdict, answer, echoes, found):
    monkeypatch.setattr(proof, "tool_checks", lambda *_: [Check("tools", "", "ok", verdict, "the cause")])
    monkeypatch.setattr(proof, "ask_plugin", lambda *_, **_query: (200, answer))
    faults = proof.faults(CONFIG, lambda _agent, word: f"echo-{word}" if echoes else word, pytest.fail)
    assert [fault[: len(found)] for fault in faults] == ([found] if found else [])


def test_a_gateway_that_cannot_be_asked_gets_a_warning():
    assert proof.faults({}, pytest.fail, (warnings := []).append) == []
    assert "checked only for health" in warnings[0]
