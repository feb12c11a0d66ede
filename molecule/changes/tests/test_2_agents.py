"""Changing one agent leaves the others alone."""

import json

from harness.fleet import (
    CONFIG,
    WORKSPACES,
    container_of,
    gateway_pid,
    in_sandbox,
    say,
    sh,
    site,
    succeeds,
    turn,
    wait_for,
)

HOST = "gateway-a"


def run(agents, *options, **variables):
    return site(*options, host_vars={HOST: {"openclaw_agents": agents, **variables}})


def scout():
    in_sandbox(HOST, "scout", "true")
    facts = "systemctl show -p MainPID socat-bridge-scout-vps; docker network ls -qf name=clawfleet-scout"
    return container_of(HOST, "scout"), gateway_pid(HOST), sh(HOST, facts)


def test_an_agent_comes_and_goes(agents):
    before = scout()
    binding = {"agentId": "able", "match": {"channel": "telegram"}}
    run({**agents, "able": {"vps": "vps"}}, openclaw_config={"bindings": [binding]})
    assert "lab-gateway-a-able" in turn(HOST, "able", "echo kept > /workspace/note; ssh vps 'echo kept > note; whoami'")
    sh(HOST, f"docker exec --detach {container_of(HOST, 'able')} ssh vps sleep 600")
    wait_for("vps", "pgrep -u lab-gateway-a-able -x sleep")

    run(agents)
    config = json.loads(sh(HOST, f"cat {CONFIG}"))
    assert "able" not in config["agents"]["entries"]
    assert "bindings" not in config
    traces = "docker network ls; ufw status; ls /etc/systemd/system /var/lib/clawfleet/ssh; systemctl list-units"
    assert "able-vps" not in sh(HOST, traces)
    assert not succeeds(HOST, "docker network inspect clawfleet-able || test -e /var/lib/clawfleet/ssh/able")
    assert container_of(HOST, "able") is None
    assert not succeeds("vps", "id lab-gateway-a-able || pgrep -x sleep || ls /etc/clawfleet/sshd/*/*-able")
    assert sh(HOST, f"cat {WORKSPACES}/able/note") == "kept"
    assert sh("vps", "stat -c '%U %a' /home/clawfleet/lab-gateway-a-able") == "root 700"
    assert scout() == before
    assert run(agents).quiet


def test_only_the_sandbox_whose_image_changed_is_recreated(agents):
    before = scout()
    in_sandbox(HOST, "clerk", "true")
    old = container_of(HOST, "clerk")
    image = sh(HOST, f"docker inspect --format '{{{{.Config.Image}}}}' {old}")
    sh(HOST, f"docker run --detach --name my-sandbox-db --network none {image}")
    agents["clerk"]["sandbox"] = {"packages": "bc"}
    run(agents, "--limit", HOST)
    assert "42" in turn(HOST, "clerk", "echo '6 * 7' | bc")
    assert container_of(HOST, "clerk") != old
    assert scout() == before
    assert succeeds(HOST, "docker exec my-sandbox-db true && docker rm --force my-sandbox-db")


def test_a_workspace_is_mended_without_following_its_links(agents):
    folder = f"{WORKSPACES}/scout"
    sh(HOST, f"install -m 600 /etc/hostname {folder}/roots; ln -sf /etc/shadow {folder}/link; ln -sf /etc {folder}/dir")
    sh(HOST, f"ln -sf /etc/shadow {folder}/AGENTS.md; echo 'I have changed.' > {folder}/SOUL.md")
    shadow = sh(HOST, "stat -c '%U %G %a %Y' /etc/shadow /etc")
    assert "root:" not in run(agents, "--limit", HOST, "--diff").output
    assert sh(HOST, f"stat -c '%U %a' {folder}/roots") == "openclaw 600"
    assert sh(HOST, "stat -c '%U %G %a %Y' /etc/shadow /etc") == shadow
    assert "ssh vps" in sh(HOST, f"cat {folder}/AGENTS.md")
    assert sh(HOST, f"cat {folder}/SOUL.md") == "I have changed."


def test_every_mode_scope_and_access_works(agents):
    sh(HOST, "mkdir -p /srv/data && echo mounted > /srv/data/file")
    agents |= {
        "reader": {"sandbox": {"workspace_access": "ro", "scope": "session", "mounts": "/srv/data:/data"}},
        "one": {"sandbox": {"scope": "shared"}},
        "two": {"sandbox": {"scope": "shared"}},
        "partial": {"sandbox": {"mode": "non-main", "workspace_access": "none"}},
        "研究员": {"tools": {"deny": "group:runtime"}},
    }
    run(agents, "--limit", HOST)
    answer = turn(HOST, "reader", "cat /data/file /agent/SOUL.md; touch /agent/x /data/x")
    assert "mounted" in answer
    assert "You are reader" in answer
    assert answer.count("Read-only file system") == 2
    turn(HOST, "one", "echo from one > /tmp/shared")
    assert "from one" in turn(HOST, "two", "cat /tmp/shared")
    assert "openclaw" in turn(HOST, "partial", "whoami")
    assert "sandbox" in turn(HOST, "partial", "whoami", "--session-key", "agent:partial:side")
    entries = json.loads(sh(HOST, f"cat {CONFIG}"))["agents"]["entries"]
    researcher = next(name for name, entry in entries.items() if entry.get("identity") == {"name": "研究员"})
    assert say(HOST, researcher, "hello") == "PONG"
    assert "42" not in turn(HOST, researcher, "expr 6 '*' 7")
    again = run(agents, "--limit", HOST, "--diff", "-vvv")
    assert again.idle, again
    assert 0 < again.module_calls[HOST] <= 15
    site("--limit", HOST)
    assert sh(HOST, "docker ps --all --format '{{.Label \"openclaw.sessionKey\"}}' | grep -v :scout: || true") == ""
