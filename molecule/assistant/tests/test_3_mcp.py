"""Each agent's MCP servers, in real turns. The tests follow one another on one gateway."""

import json
from typing import Any

import pytest
from harness import fleet, mcp, solo
from harness.fleet import call, say, sh, succeeds
from harness.planted import holders
from lab.settings import EVERY_HOST

HOST = solo.GATEWAY
NOTES, DIARY, DOCS = "lab-planted-notes ${HOME} 'a\" #", "lab-planted-diary", "Bearer lab-planted-docs"
WORDS = ["two words", "%i $HOME `id` ;", ""]
SECRETS = {"notes": NOTES, "diary": DIARY, "docs": DOCS}


def command(secret: str, **more: Any) -> dict[str, Any]:
    return {"command": "python3", "args": [mcp.PATH, *WORDS], "env": {"NOTES_TOKEN": {"from_secret": secret}}, **more}


AGENTS = {
    "assistant": {
        "sandbox": {"steps": [mcp.STEP], "egress": ["allowed.test"], "memory": "256m", "env": {"OWN": "1"}},
        "mcp": {
            "notes": command("notes"),
            "docs": {"url": mcp.URL, "headers": {"Authorization": {"from_secret": "docs"}}},
        },
    },
    "writer": {
        "sandbox": {"steps": [mcp.STEP]},
        "tools": {"also_allow": ["bundle-mcp"]},
        "mcp": {"notes": command("diary", sessions=2)},
    },
    "main": {"sandbox": "off"},
}
FLEET = {"openclaw_agents": AGENTS, "openclaw_secrets": SECRETS}
# The writer has another name and image, and the assistant's secret is new.
LATER = {
    "openclaw_agents": {
        "assistant": AGENTS["assistant"],
        "2nd__author": {**AGENTS["writer"], "sandbox": {"steps": [mcp.STEP, "true"]}, "renamed_from": "writer"},
    },
    "openclaw_secrets": {**SECRETS, "notes": "lab-planted-new"},
}


def containers(server: str = "") -> list[str]:
    return sh(HOST, f"docker ps --all --quiet --filter label=clawfleet.mcp{server and '='}{server}").split()


def traces(name: str = "") -> list[str]:
    places = f"/etc/systemd/system/clawfleet-mcp-{name}* /etc/clawfleet/mcp/{name}* /run/clawfleet-mcp/{name}*"
    return sh(HOST, f"ls -d {places} 2>/dev/null; true").split()


@pytest.fixture(scope="module", autouse=True)
def docs_server():
    with mcp.on_host(HOST):
        yield


def test_a_run_offers_the_servers_and_shows_no_secret():
    run = solo.site(FLEET, "-vvv", "--diff")
    assert "lab-planted" not in run.output
    assert run.text.count("its MCP server assistant_notes is contained") > 0
    assert "It ended, was silent" not in run.text
    # Verification has connected to each, and the server takes no notice when its input ends.
    fleet.wait_for(HOST, '[ -z "$(docker ps --all --quiet --filter label=clawfleet.mcp)" ]', 20)


@pytest.mark.parametrize("agent", ["main", "writer"])
def test_another_agent_neither_has_a_server_nor_starts_it(agent):
    said = say(HOST, agent, f"{call('assistant_notes__about')} AND {call('assistant_docs__about')}")
    assert mcp.digest(NOTES) not in said
    assert mcp.digest(DOCS) not in said
    assert "Unknown tool" in said or "not found" in said
    assert containers("assistant_notes") == []
    assert len(containers("writer_notes")) == (agent == "writer")


def test_each_agent_has_its_own_server_with_its_own_secret():
    own, other = mcp.about(HOST, "assistant", "assistant_notes"), mcp.about(HOST, "writer", "writer_notes")
    assert (own["token"], other["token"]) == (mcp.digest(NOTES), mcp.digest(DIARY))
    assert (own["args"], own["uid"], own["workspace"]) == (WORDS, 65534, False)
    assert "OWN" not in own["variables"]
    assert mcp.about(HOST, "assistant", "assistant_docs")["token"] == mcp.digest(DOCS)
    assert mcp.digest(DIARY) not in say(HOST, "assistant", call("writer_notes__about"))
    assert len(containers("writer_notes")) == 1


def test_a_server_has_its_agents_egress_and_cannot_reach_the_host():
    bridge = sh(HOST, "docker network inspect clawfleet-assistant --format '{{(index .IPAM.Config 0).Gateway}}'")
    addresses = (bridge, EVERY_HOST[HOST].address, "127.0.0.1")
    assert all(succeeds(HOST, f"true < /dev/tcp/{address}/{mcp.PORT}") for address in addresses)
    calls = [call("assistant_notes__dial", address=address, port=mcp.PORT) for address in addresses]
    said = say(HOST, "assistant", " AND ".join([*calls, call("assistant_notes__fetch", url="http://other.test/")]))
    assert "connected" not in said
    assert said.count("unreachable") >= len(addresses)
    assert "other.test:80 is not in this agent's sandbox.egress" in said
    shown = json.loads(sh(HOST, f"docker inspect {containers('assistant_notes')[0]} {containers('writer_notes')[0]}"))
    limits = [(one["HostConfig"]["NetworkMode"], one["HostConfig"]["Memory"] >> 20) for one in shown]
    assert limits == [("clawfleet-assistant", 256), ("none", 1024)]


def test_a_servers_secret_is_for_root_alone():
    seen = fleet.in_sandbox(HOST, "assistant", "env; cat /proc/*/environ; ls /run/clawfleet-mcp /etc/clawfleet").stdout
    assert "OWN=1" in seen
    assert "lab-planted" not in seen
    assert ".sock" not in seen
    places = "/etc/clawfleet /etc/systemd/system /home/openclaw /proc/[0-9]*/cmdline /proc/[0-9]*/environ"
    assert "/etc/clawfleet/mcp/assistant_notes.env" in holders(HOST, "lab-planted-notes", places)
    assert not holders(HOST, "lab-planted-notes", places, user="openclaw")
    assert not succeeds(
        HOST, "runuser -u nobody -- socat -u /dev/null UNIX-CONNECT:/run/clawfleet-mcp/writer_notes.sock"
    )


def test_a_server_runs_no_more_often_than_its_sessions():
    hold = "(sleep 6 | socat STDIO UNIX-CONNECT:/run/clawfleet-mcp/writer_notes.sock) >/dev/null 2>&1 &"
    count = "docker ps --quiet --filter label=clawfleet.mcp=writer_notes | wc -l"
    assert sh(HOST, f"{hold} {hold} {hold} sleep 5; {count}; wait") == "2"
    fleet.wait_for(HOST, f"[ $({count}) = 1 ]", 20)


def test_running_servers_are_no_drift_and_pass_verification():
    assert containers("assistant_notes")
    assert solo.site(FLEET).idle
    solo.playbook("playbooks/verify.yml", FLEET)


def test_drift_fails_verification_and_is_mended():
    sh(HOST, "sed -i 's/--read-only/--volume=\\/srv:\\/srv/' /etc/clawfleet/mcp/assistant_notes.sh")
    sh(HOST, "systemctl stop clawfleet-mcp-writer_notes.socket")
    said = solo.playbook("playbooks/verify.yml", FLEET, fails=True).text
    assert "differs in: read-only root, mounts" in said
    assert "Nothing listens on /run/clawfleet-mcp/writer_notes.sock" in said
    pid = fleet.gateway_pid(HOST)
    assert mcp.about(HOST, "assistant", "assistant_notes")["token"] == mcp.digest(NOTES)
    solo.site({**FLEET, "openclaw_secrets": LATER["openclaw_secrets"]})
    # The session had the server running with the old secret. OpenClaw reconnects in the background of its next turn.
    say(HOST, "assistant", "ECHO again AFTER 5")
    assert mcp.about(HOST, "assistant", "assistant_notes")["token"] == mcp.digest("lab-planted-new")
    assert fleet.gateway_pid(HOST) == pid


def test_a_renamed_agent_keeps_its_server_and_the_old_one_goes():
    solo.site(LATER)
    assert traces("writer") == containers("writer_notes") == []
    name = sh(HOST, "basename /run/clawfleet-mcp/notes-* .sock")
    assert mcp.about(HOST, "2nd__author", name)["token"] == mcp.digest(DIARY)
    assert len(sh(HOST, "docker images --quiet clawfleet-sandbox").split()) == 2
    assert solo.site(LATER).idle


def test_revoking_ends_an_agents_servers_and_no_others():
    mcp.about(HOST, "assistant", "assistant_notes")
    others = set(containers()) - set(containers("assistant_notes"))
    run = solo.playbook("playbooks/revoke.yml", LATER, "--diff", "-e", "agent=assistant")
    assert "lab-planted" not in run.output
    assert traces("assistant") == []
    assert set(containers()) == others != set()
    assert not succeeds(HOST, f"grep -q lab-planted-docs {fleet.CONFIG}")
    solo.playbook("playbooks/revoke.yml", LATER, "-e", "agent=assistant", "-e", "undo=true")


def test_servers_go_with_their_key():
    solo.site({"openclaw_agents": {"assistant": {}}})
    assert traces() == containers() == []
    assert len(sh(HOST, "docker images --quiet clawfleet-sandbox").split()) == 1
    assert not succeeds(HOST, "test -e /etc/clawfleet/mcp")
