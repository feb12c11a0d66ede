"""Revoking cuts one agent off at once, holds through later runs, and can be undone."""

import json
import time

from harness.fleet import (
    ARCHIVIST_BOT,
    CONFIG,
    MAIN_BOT,
    SCOUT_BOT,
    WORKSPACES,
    ask,
    container_of,
    gateway_pid,
    in_sandbox,
    playbook,
    sh,
    site,
    succeeds,
    turn,
    wait_for,
)
from lab import hosts
from lab.discord import client as discord

A, B = "gateway-a", "gateway-b"
MARKS = "/var/lib/clawfleet/records/revoked.json"


def revoke(agent, *options, **keys):
    return playbook("playbooks/revoke.yml", "-e", f"agent={agent}", *options, **keys)


def entries(host):
    return json.loads(sh(host, f"cat {CONFIG}"))["agents"]["entries"]


def open_session(host, agent):
    in_sandbox(host, agent, "echo kept > /workspace/note; ssh -n vps 'echo kept > note'")
    sh(host, f"docker exec --detach {container_of(host, agent)} ssh vps sleep 900")
    wait_for("vps", f"pgrep -u lab-{host}-{agent} -x sleep")


def others():
    in_sandbox(A, "clerk", "true")
    proxy = sh(A, "systemctl show --property=MainPID clawfleet-egress-clerk")
    session = sh("vps", "pgrep -u lab-gateway-b-archivist -x sleep")
    return gateway_pid(A), gateway_pid(B), container_of(A, "clerk"), proxy, session


def test_revoking_ends_all_that_one_agent_has_and_disturbs_no_other(record_property):
    discord.wait_until_connected(MAIN_BOT, SCOUT_BOT, ARCHIVIST_BOT)
    open_session(A, "scout")
    open_session(B, "archivist")
    before = others()
    assert "Did you mean scout@gateway-a?" in revoke("scuot@gateway-a", fails=True).text
    assert not revoke(f"scout@{A}", "--check").quiet
    assert succeeds("vps", "pgrep -u lab-gateway-a-scout")

    watch = "while pgrep -u lab-gateway-a-scout; do sleep 0.1; done; date +%s.%N > /run/ended"
    sh("vps", f"systemd-run sh -c '{watch}'")
    began = time.time()
    revoke(f"scout@{A}")
    record_property("seconds_to_end_the_session", float(sh("vps", "cat /run/ended")) - began)
    assert not succeeds("vps", "pgrep -u lab-gateway-a-scout")
    assert container_of(A, "scout") is None
    assert not succeeds(A, "openclaw agent --agent scout --message hello")
    assert not succeeds(A, "systemctl is-active clawfleet-egress-scout socat-bridge-scout-vps")
    assert "PONG" not in ask(A, "main", "scout", "hello")
    assert "scout." not in str(json.loads(sh(B, f"cat {CONFIG}"))["channels"]["a2a"]["peers"])
    discord.wait_until_connected(MAIN_BOT)
    assert SCOUT_BOT not in discord.control("state")["connected"]
    assert others() == before
    assert revoke(f"scout@{A}").quiet


def test_the_vpss_mark_alone_holds_through_a_run():
    for host in (A, B):
        sh(host, f"rm {MARKS}")
    assert "scout@gateway-a is revoked" in site().text
    assert "scout" not in entries(A)
    assert not succeeds("vps", "id lab-gateway-a-scout")
    assert sh(A, f"stat -c %U {MARKS}") == "root"
    assert (again := site("--limit", A)).idle, again


def test_undo_brings_it_back_with_its_files():
    revoke("scout", "-e", "undo=true")
    site()
    assert sh(A, f"cat {WORKSPACES}/scout/note") == "kept"
    assert turn(A, "scout", "ssh vps cat note") == "RESULT kept"


def test_with_its_gateway_down_the_rest_is_done_and_the_next_run_finishes():
    hosts.stop(B)
    try:
        run = revoke(f"archivist@{B}", fails=True)
    finally:
        hosts.start(B)
    assert "entry, sandbox, bot and paths on this gateway may still work" in run.text
    assert not succeeds("vps", "test -e /etc/clawfleet/sshd/authorized_keys/lab-gateway-b-archivist")
    site("--limit", f"{B},vps")
    assert "archivist" not in sh(B, f"cat {CONFIG}")
    revoke("archivist", "-e", "undo=true")
    site()
