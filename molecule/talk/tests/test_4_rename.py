"""renamed_from, and closing every path."""

import json

import pytest
from harness.fleet import ARCHIVIST_BOT, CONFIG, WORKSPACES, ask, call, container_of, say, sh, site, succeeds, turn
from lab.discord import client as discord
from lab.discord.world import COMMONS, OWNER

A, B = "gateway-a", "gateway-b"


def run(agents, *options, **keys):
    return site(*options, host_vars={host: {"openclaw_agents": found} for host, found in agents.items()}, **keys)


@pytest.fixture
def renamed(agents):
    agents[B]["librarian"] = {**agents[B].pop("archivist"), "renamed_from": "archivist"}
    return agents


def test_a_rename_never_overwrites(renamed):
    sh(B, f"mkdir {WORKSPACES}/librarian")
    assert "these both exist" in run(renamed, "--limit", B, fails=True).text
    sh(B, f"rmdir {WORKSPACES}/librarian")


def test_a_mistyped_old_name_changes_nothing(agents):
    agents[B]["writer"] = {"renamed_from": "tpyist"}
    refused = run(agents, "--limit", B, fails=True)
    assert "renamed_from of writer is tpyist" in refused.text
    assert refused.changed == {B: 0}


def test_a_rename_keeps_workspace_history_vps_files_and_paths(renamed):
    turn(B, "archivist", "echo here > /workspace/note; ssh vps 'echo there > note; echo ours > /workspace/renamed'")
    say(B, "archivist", "remember canary-before")
    ask(A, "scout", f"archivist@{B}", "remember canary-asked")
    say(B, "archivist", "hello")
    job = f"--name nightly --every 24h --message hello --announce --channel discord --to channel:{COMMONS}"
    sh(B, f"openclaw cron add {job} --agent archivist --account archivist")
    assert f"moved to {WORKSPACES}/librarian" in run(renamed, "--check", "--diff", "--limit", f"{B},vps").text
    assert not succeeds(B, f"test -e {WORKSPACES}/librarian")

    run(renamed, "--limit", f"{B},vps")
    assert "canary-before" in say(B, "librarian", "REVEAL")
    answer = turn(B, "librarian", "cat /workspace/note; ssh vps 'whoami; cat note; stat -c %U /workspace/renamed'")
    assert answer.split() == ["RESULT", "here", "lab-gateway-b-librarian", "there", "lab-gateway-b-librarian"]
    assert "canary-asked" in ask(A, "scout", f"archivist@{B}", "REVEAL")
    assert "I AM typist" in ask(B, "librarian", "typist", "WHO ARE YOU")
    assert "PONG" in ask(B, "librarian", f"main@{A}", "hello")
    discord.wait_until_connected(ARCHIVIST_BOT)
    assert (
        discord.ask(discord.new_channel(COMMONS), OWNER, f"<@{ARCHIVIST_BOT}> WHO ARE YOU", ARCHIVIST_BOT)
        == "I AM librarian"
    )
    [job] = [job for job in json.loads(sh(B, "openclaw cron list --json"))["jobs"] if job["name"] == "nightly"]
    assert (job["agentId"], job["delivery"]["accountId"]) == ("librarian", "librarian")
    assert container_of(B, "archivist") is None
    assert not succeeds("vps", "id lab-gateway-b-archivist")

    assert "is now called librarian" in run(renamed).text
    assert "I AM librarian" in say(A, "scout", call("ask_agent", agent=f"librarian@{B}", message="WHO ARE YOU"))
    assert (again := run(renamed)).quiet, again


def test_with_no_paths_left_the_link_goes():
    agents = {A: {"main": {"sandbox": False}}, B: {"typist": {}}}
    run(agents)
    for host in (A, B):
        traces = "ls -d /var/lib/clawfleet/link /etc/*/link.cfg /etc/systemd/system/clawfleet-link*"
        assert sh(host, f"{traces} 2>/dev/null; ss -Hltn 'sport = :18790'; grep -E 'a2a|-front' {CONFIG}; true") == ""
    assert discord.control("state")["connected"] == []
    assert (again := run(agents)).quiet, again
