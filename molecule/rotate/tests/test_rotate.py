"""rotate.yml on the lab's fleet. The tests build on each other."""

import json
import re
import shlex

import pytest
import yaml
from harness.fleet import CONFIG, PROJECT, ask, in_sandbox, playbook, sh, site
from lab import hosts

A, B = "gateway-a", "gateway-b"
ROTATE = PROJECT / "playbooks/rotate.yml"
KEYED = {A: "scout", B: "archivist"}
POST = """
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", 18789)
connection.request("POST", sys.argv[1], "{}", {"Authorization": "Bearer " + input()})
print(connection.getresponse().status)
"""


def rotate(*options, name=ROTATE, **given):
    run = playbook(name, "--diff", *options, **given)
    assert not re.search(r"lab-planted|PRIVATE KEY|\b[0-9a-f]{64}\b", run.output)
    return run


def with_step_before(tasks, start, step):
    for task in tasks:
        if task["name"].startswith(start):
            yield step
        yield {**task, "block": list(with_step_before(task["block"], start, step))} if "block" in task else task


@pytest.fixture
def cut_off(tmp_path):
    """rotate.yml, but that these hosts drop out before the task whose name starts so."""

    def run(task, lost, *options):
        text = re.sub(r"\b(vars|tasks)/\w+\.yml", rf"{ROTATE.parent}/\g<0>", ROTATE.read_text())
        plays = yaml.safe_load(text)
        lose = {"name": "Lose", "fail": {}, "when": f"inventory_hostname in {lost}"}
        plays[1]["tasks"] = list(with_step_before(plays[1]["tasks"], task, lose))
        (path := tmp_path / "cut.yml").write_text(json.dumps(plays))
        return rotate(*options, name=path, fails=True)

    return run


def credentials(host):
    peers = json.loads(sh(host, f"cat {CONFIG}"))["channels"]["a2a"]["peers"]
    return {
        "ssh": sh(host, f"cat /var/lib/clawfleet/ssh/{KEYED[host]}/id_ed25519"),
        "gateway": json.loads(sh(host, "cat /home/openclaw/.openclaw/clawfleet-secrets.json"))["gateway"],
        "peers": sorted(peer["token"] for peer in peers.values()),
    }


def takes(host, path, token):
    return hosts.run(host, shlex.join(["python3", "-c", POST, path]), stdin=token).stdout.strip() != "401"


def logs_in(host, key):
    """From the agent's own sandbox, with this key alone."""
    script = f"""umask 077; cat > /tmp/key <<'END'\n{key}\nEND
        grep -v IdentityFile /opt/agent-ssh/config > /tmp/config; ssh -n -F /tmp/config -i /tmp/key vps true"""
    done = in_sandbox(host, KEYED[host], script)
    assert done.returncode == 0 or "Permission denied" in done.stderr
    return done.returncode == 0


def accepted(host, held):
    peers = {takes(host, "/a2a/v1", token) for token in held["peers"]}
    return {"ssh": logs_in(host, held["ssh"]), "gateway": takes(host, "/tools/invoke", held["gateway"]), "peers": peers}


def reaches_the_vps(host):
    return in_sandbox(host, KEYED[host], "ssh -n vps true").returncode == 0


def link_works():
    return "I AM archivist" in ask(A, "scout", "archivist@gateway-b", "WHO ARE YOU")


@pytest.fixture(scope="module", autouse=True)
def first():
    found = {host: credentials(host) for host in KEYED}
    assert [accepted(host, found[host]) for host in KEYED] == [{"ssh": True, "gateway": True, "peers": {True}}] * 2
    assert link_works()
    return found


def test_a_wrong_kind_a_check_and_a_run_without_the_others_change_nothing(first):
    assert "ssh_keys, gateway_tokens, peer_tokens" in rotate("-e", "rotate=keys", fails=True).text
    assert "Would rotate: the link key" in rotate("--check").text
    alone = rotate("--limit", B)
    assert alone.quiet
    assert all(words in alone.text for words in ("vps was not in this run", f"includes {A}", "openclaw_gateway_token"))
    assert {host: credentials(host) for host in KEYED} == first


def test_every_path_works_after_runs_that_were_cut_off_and_a_site_run(cut_off, first):
    cut_off("Switch to it", [B, "vps"], "-e", "rotate=ssh_keys")
    assert [credentials(host)["ssh"] == first[host]["ssh"] for host in KEYED] == [False, True]
    assert all(map(reaches_the_vps, KEYED))
    # The sender is on the new tokens, and the receiver on the old.
    assert "Pending: the link key" in cut_off("Have receivers", [B], "-e", "rotate=peer_tokens").text
    assert credentials(B)["peers"] == first[B]["peers"]
    assert link_works()
    site("-e", "fleet_verify=false")
    assert all(map(reaches_the_vps, KEYED))
    assert link_works()


def test_after_a_whole_run_the_old_are_refused_and_every_path_works(first):
    before = {host: credentials(host) for host in KEYED}
    done = rotate("-vvv")
    assert "Pending:" not in done.output
    for host in KEYED:
        # gateway-b's token is in the inventory.
        refused = {"ssh": False, "gateway": host == B, "peers": {False}}
        assert [accepted(host, old[host]) for old in (first, before)] == [refused] * 2
        assert accepted(host, credentials(host)) == {"ssh": True, "gateway": True, "peers": {True}}
        assert sh(host, f"ls /var/lib/clawfleet/link; grep -c spareCredentials {CONFIG} || true").split() == [
            "key.pem",
            "0",
        ]
        assert reaches_the_vps(host)
    assert link_works()
    assert "I AM scout" in ask(A, "main", "scout", "WHO ARE YOU")
    assert "I AM main-front" in ask(A, "scout", "main", "WHO ARE YOU")
    assert site().idle
