"""An agent installs what it likes, and stays what it was: the gateway's user, with no privileges."""

import shlex

import yaml
from harness.fleet import WORKSPACES, call, in_sandbox, say, sh, succeeds, turn
from harness.workshop import B, container, gateway_escapes, site, succeeds_in, verify
from lab import decoys


def test_a_built_gateway_takes_it_all_and_then_stays_quiet():
    assert site("--check").changed[B] > 0
    site()
    assert site().idle


def test_turns_install_from_debian_pip_and_npm_and_use_it():
    """Redis's maintainer scripts add a user, give it folders and try to start a service."""
    assert "Setting up redis-server" in turn(B, "builder", "sudo apt-get install -y redis-server 2>&1 | tail")
    assert "Successfully installed decoy" in turn(B, "builder", "pip install decoy")
    assert "added 1 package" in turn(B, "builder", "npm install -g decoy")
    redis = "redis-server --dir /tmp --daemonize yes; until redis-cli echo redis-answers 2>/dev/null; do sleep 1; done"
    used = turn(B, "builder", f"pip-decoy; npm-decoy; {redis}; id redis")
    assert [
        words for words in ("decoy from pip", "decoy from npm", "redis-answers", "(redis)") if words not in used
    ] == []
    assert f" 200 GET {decoys.PACKAGES}:80" in sh(B, "journalctl --output=cat --unit=clawfleet-egress-builder")


def test_sudo_takes_what_people_type():
    script = """set -ex
        test "$(sudo whoami) $(sudo -E -n -u root -- sudo id -u) $(sudo A=b printenv A)" = "root 0 b"
        test "$(echo whoami | sudo -i)" = root
        if sudo -u redis true; then exit 1; fi
        sudo apt install man-db cron && sudo apt-get install --reinstall jq && sudo apt-get purge cron
        sudo pip install --force-reinstall decoy && sudo npm install -g decoy && python3 -m venv /tmp/venv
        test -z "$(dpkg --audit)"
    """
    done = in_sandbox(B, "builder", f"bash -c {shlex.quote(script)} </dev/null")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def test_what_sudo_writes_is_the_gateways():
    write = (
        "umask 77; mkdir -p memory; echo canary-sudo | tee MEMORY.md >memory/today.md; chown -R 0:0 memory MEMORY.md"
    )
    assert "root" in turn(B, "builder", f"sudo sh -c '{write}; stat -c %U MEMORY.md'")
    assert "canary-sudo" in say(B, "builder", call("read", path="memory/today.md"))
    # In a new session, the word can only come from the gateway's reading of MEMORY.md.
    assert "canary-sudo" in say(B, "builder", "REVEAL", "--session-id", "fresh")
    assert sh(B, f"runuser -u openclaw -- cat {WORKSPACES}/builder/memory/today.md") == "canary-sudo"
    assert sh(B, "find /home/openclaw ! -user openclaw -o ! -group openclaw") == ""


def test_sudo_gains_nothing():
    status = in_sandbox(B, "builder", "sudo cat /proc/self/status").stdout.replace("\t", " ")
    assert [
        line for line in ("Uid: 1234 1234", "CapBnd: 0000000000000000", "NoNewPrivs: 1") if line not in status
    ] == []
    name, attempts = container("builder"), gateway_escapes()
    assert len(attempts) >= 25
    assert succeeds_in(name, f"sudo bash -s <<'END'\n{attempts['The LAN'].for_host()}\nget allowed.test\nEND")
    assert [
        what for what, one in attempts.items() if succeeds_in(name, f"sudo bash -s <<'END'\n{one.for_host()}\nEND")
    ] == []
    assert [what for what, one in attempts.items() if not succeeds(B, one.for_host())] == []


def test_a_restart_keeps_it_and_verify_lists_it():
    sh(B, f"docker stop --time 0 {container('builder')}")
    run, report = verify()
    assert "decoy from pip" in turn(B, "builder", "pip-decoy")
    assert [check for check in report["checks"] if check["verdict"] == "fail"] == []
    [found] = report["installed"]
    wanted = {"apt": ["man-db", "redis-server"], "pip": ["decoy"], "npm": ["decoy"]}
    assert (found["agent"], yaml.safe_load(found["line"])) == ("builder", {"packages": wanted})
    assert found["line"] in run.output
