"""The fleet's status, from what hosts answered."""

from __future__ import annotations

from datetime import UTC, datetime

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.status import (
    fleet_status,
    host_status,
    status_text,
)

from .support import sound, with_scout

GUILDS = "discord_guilds: {home: {id: 200000000000000001, users: [100000000000000001]}}"
PLAN = sound(with_scout("vps: vps, discord: {guilds: home}", GUILDS))["gw"]
LIVE = {
    "versions": {"openclaw": "2026.9.6", "docker": "26.1.5", "tailscale": "1.102.5"},
    "tailnet": {"state": "Running", "key_expiry": None},
    "last_backup": "2026-12-01T03:00:00+00:00",
    "timer_faults": [],
    "fault": None,
    "bots": {"scout": True},
    "channels": {"discord": {}},
    "sandboxes": [],
    "stuck_sandboxes": {},
    "bridges": ["scout-vps"],
}


def host(changes=(), error=None, **live):
    survey = {"steps": {"fence": {"changes": list(changes), "error": error}}}
    return host_status("gw", PLAN, [{"changed": False}, survey, LIVE | live])


def shown(**hosts):
    status = fleet_status(hosts, datetime(2026, 12, 25, tzinfo=UTC))
    return status["ok"], [" ".join(line.split()) for line in status_text(status).splitlines()]


def test_a_newer_release_is_a_note_and_no_fault():
    ok, lines = shown(gw=host(newer_openclaw="2026.10.1"))
    assert ok
    assert lines[-1].startswith("gw: OpenClaw 2026.10.1 is out.")
    assert lines[-1].endswith("clawfleet.sandbox.lock -e version=2026.10.1")


def test_a_host_in_order_is_one_row():
    ok, lines = shown(gw=host())
    assert ok
    assert lines[1:] == ["gw ok 2026.9.6 26.1.5 1.102.5 1/1 0/1 1/1 never 2026-12-01 none"]


@pytest.mark.parametrize(
    ("found", "line"),
    [
        (host(changes=["a\x1b[2Jfile"]), r"gw drifted: a\x1b[2Jfile"),
        (host(error="Docker does not answer"), "gw drifted: Docker does not answer"),
        (host(fault="it is not ready"), "gw: the gateway does not answer: it is not ready"),
        (host(timer_faults=["the last backup failed"]), "gw: the last backup failed"),
        (host(bots={}), "gw: the bot of scout is not connected"),
        (host(channels={"telegram": {"default": "Unauthorized"}}), "gw: telegram: Unauthorized"),
        (host(channels={"slack": {"team": "not running"}}), "gw: slack: not running (account team)"),
        (host(stuck_sandboxes={"a": "it is paused"}), "gw: the sandbox of a cannot start a process: it is paused"),
        (host(tailnet={"state": "Stopped", "key_expiry": None}), "gw: Tailscale is not running (Stopped)"),
        (host_status("gw", PLAN, [{"unreachable": True, "msg": "No route"}, {}, {}]), "gw: No route"),
        (host_status("gw", PLAN, [{"changed": False}, {"steps": {}}, LIVE]), "gw drifted: the gateway is not built"),
    ],
)
def test_trouble_is_named_and_fails(found, line):
    ok, lines = shown(gw=found)
    assert not ok
    assert line in lines


@pytest.mark.parametrize("discord", ["{accounts: {old: {enabled: false}}}", "{enabled: false, accounts: {old: {}}}"])
def test_a_bot_that_is_switched_off_is_no_fault(discord):
    plan = sound(with_scout(rest=f"openclaw_config: {{channels: {{discord: {discord}}}}}"))["gw"]
    found = host_status("gw", plan, [{"changed": False}, {"steps": {}}, LIVE | {"bots": {}}])
    assert (found["faults"], found["bots"]) == ([], {})


def test_a_raw_account_is_found_under_the_name_that_openclaw_gives_it():
    plan = sound(with_scout(rest="openclaw_config: {channels: {telegram: {accounts: {Work: {}}}}}"))["gw"]
    found = host_status("gw", plan, [{"changed": False}, {"steps": {}}, LIVE | {"bots": {"work": True}}])
    assert (found["faults"], found["bots"]) == ([], {"Work": True})


def test_a_key_that_expires_soon_is_only_noted():
    ok, lines = shown(gw=host(tailnet={"state": "Running", "key_expiry": "2027-01-02T10:00:00Z"}))
    assert ok
    assert "expires on 2027-01-02" in lines[-1]


def test_a_large_fleet_fits_with_its_trouble_first():
    _, lines = shown(**{f"gw{number:04}": host(changes=["x"] * (number > 900)) for number in range(1000)})
    assert len(lines) < 70
    assert lines[1].startswith("gw0901 ")
