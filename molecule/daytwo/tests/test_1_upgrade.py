"""From one real release to the next: refused, failed, killed, and at last done."""

import json
import shlex
import subprocess

import pytest
import yaml
from harness.faults import kill
from harness.fleet import (
    CONFIG,
    GATEWAY_UNIT,
    PROJECT,
    SCOUT_BOT,
    ansible_environment,
    gateway_pid,
    playbook,
    sh,
    site,
    succeeds,
    turn,
    wait_for,
    wait_for_gateway,
)
from lab.discord import client as discord

A, OLD, NEW = "gateway-a", "2026.9.5", "2026.9.6"
STATE = "/home/openclaw/.openclaw"
SCOUTS_HISTORY = f"{STATE}/agents/scout/agent/openclaw-agent.sqlite"
RECORD = "/var/lib/clawfleet/records/upgrade.json"


def on(version, **more):
    return {A: {"openclaw_version": version, **more}}


def sql(path, statement):
    script = f"import sqlite3; print(*sqlite3.connect({path!r}, timeout=30).execute({statement!r}).fetchall())"
    return sh(A, f"runuser -u openclaw -- python3 -c {shlex.quote(script)}")


def standing():
    """All that has to move together."""
    asked = "import urllib.request as u; print(u.urlopen('http://127.0.0.1:18789/startupz').read().decode())"
    plugins = f"{STATE}/npm/projects/*/node_modules/@openclaw/discord/package.json"
    return {
        "running": json.loads(sh(A, f"python3 -c {shlex.quote(asked)}"))["version"],
        "command": sh(A, "openclaw --version").split()[1],
        "plugins": sh(A, f"grep -hm1 '\"version\"' {plugins} | cut -d'\"' -f4").split(),
        "schemas": [sql(path, "PRAGMA user_version") for path in (f"{STATE}/state/openclaw.sqlite", SCOUTS_HISTORY)],
        "config": sh(A, f"sha256sum {CONFIG} /etc/clawfleet/gateway.env"),
    }


def kill_an_upgrade_once(condition):
    command = ["ansible-playbook", "-i", "inventories/lab", "site.yml", "-l", A, "-e", "lab_bots=true"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, cwd=PROJECT, env=ansible_environment(), **quiet) as run:
        try:
            wait_for(A, condition, 900)
        finally:
            kill(run, on_hosts_too=False)
    assert succeeds(A, f"test -e {RECORD}")


def test_the_earlier_release_runs_the_fleet(tell):
    site(host_vars=on(OLD))
    tell("before")
    assert standing()["running"] == OLD
    assert turn(A, "scout", "ssh vps whoami").endswith("lab-gateway-a-scout")


def test_a_check_run_and_the_install_tasks_alone_switch_nothing(tmp_path):
    before = (standing(), gateway_pid(A))
    assert f"+{NEW}" in site("--check", "--diff", host_vars=on(NEW)).output
    assert "2026.9.7 has no lock" in site(host_vars=on("2026.9.7"), fails=True).text
    task = {"ansible.builtin.import_role": {"name": "clawfleet.sandbox.openclaw", "tasks_from": "install"}}
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": A, "gather_facts": False, "tasks": [task]}]))
    assert "needs a backup and a way back" in playbook(tmp_path / "play.yml", fails=True).text
    assert (standing(), gateway_pid(A)) == before


@pytest.fixture
def _a_history_that_cannot_be_migrated():
    """OpenClaw will not rebuild a table on which an unknown view depends."""
    sql(SCOUTS_HISTORY, "CREATE VIEW theirs AS SELECT seq FROM transcript_events")
    yield
    sql(SCOUTS_HISTORY, "DROP VIEW theirs")


@pytest.mark.usefixtures("_a_history_that_cannot_be_migrated")
def test_a_failed_upgrade_puts_all_back_and_stops_the_rollout(tmp_path, remembers):
    # The same machine under another name: it is next in line, and needs the upgrade too.
    connection = yaml.safe_load((PROJECT / "inventories/lab/hosts.yml").read_text())["openclaw_gateways"]["hosts"][A]
    next_one = {"openclaw_gateways": {"hosts": {"gateway-next": {**connection, "openclaw_agents": {}}}}}
    (tmp_path / "next.yml").write_text(json.dumps(next_one))
    before = standing()
    changes = on(NEW, openclaw_config={"logging": {"level": "debug"}})
    options = ("-i", str(tmp_path / "next.yml"), "--limit", f"{A},gateway-next")
    run = site(*options, host_vars=changes, fails=True)
    assert "cannot rebuild unknown indexes, views" in run.text
    assert f"back on {OLD}, and the gateway is ready" in run.text
    assert "[gateway-next]" not in run.output.partition("PLAY [Upgrade")[2]
    assert run.changed["gateway-next"] == 0
    assert standing() == before
    assert remembers("before") == {True}
    discord.wait_until_connected(SCOUT_BOT)


def test_a_killed_upgrade_is_undone_when_the_version_is_set_back(remembers):
    before = standing()
    started = f"grep -q openclaw-{NEW} /usr/local/bin/openclaw && systemctl is-active {GATEWAY_UNIT}"
    kill_an_upgrade_once(started)
    wait_for_gateway(A)
    assert set(standing()["schemas"]).isdisjoint(before["schemas"])
    assert "Let site.yml finish it" in playbook("playbooks/backup.yml", "--check", fails=True).text

    assert f"The state that {NEW} left is in" in site(host_vars=on(OLD)).text
    assert standing() == before
    assert remembers("before") == {True}
    assert succeeds(A, f"test -f {STATE}.before-restore-*/old/state/openclaw.sqlite")


def test_the_next_run_finishes_a_killed_upgrade_and_history_is_kept(remembers):
    sh(A, "mkdir /opt/clawfleet/openclaw-2026.9.4")
    kill_an_upgrade_once(f"grep -q switching {RECORD}")
    run = site("-vvv", "--diff")
    assert "lab-planted" not in run.output
    assert "What was checked matches the plan" in run.text
    now = standing()
    assert (now["running"], now["command"], NEW in now["plugins"]) == (NEW, NEW, True)
    assert remembers("before") == {True}
    discord.wait_until_connected(SCOUT_BOT)
    assert sh(A, "ls /opt/clawfleet | grep openclaw").split() == [f"openclaw-{OLD}", f"openclaw-{NEW}"]
    assert not succeeds(A, f"test -e {RECORD}")
    assert site().idle


def test_a_downgrade_is_refused():
    pid = gateway_pid(A)
    assert "restore a backup" in site(host_vars=on(OLD), fails=True).text
    assert gateway_pid(A) == pid
