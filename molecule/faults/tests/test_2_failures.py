"""Something fails under a run: a clear error, the gateway still answering, nothing lost, and the next run converges."""

import time
from contextlib import contextmanager

import pytest
from harness.faults import HOST, finish, our_files, read_until, start
from harness.fleet import WORKSPACES, gateway_pid, say, sh, turn, wait_for_gateway
from lab.settings import CONTROL_PORT, MIRROR_PORT, ROUTER

AGENTS = {"scout": {}, "clerk": {"vps": "vps"}, "newcomer": {"gateway_bridge": True}}
RENAMED = {**AGENTS, "scout": {"identity": {"name": "Other"}}}
NOWHERE = "192.0.2.99"
KEYS = "cat /etc/clawfleet/sshd/authorized_keys/faults-*"


@contextmanager
def meanwhile(harm, cure):
    sh(HOST, harm)
    try:
        yield
    finally:
        sh(HOST, cure)


def silent(port):
    """The worse way to be dead: no refusal comes back."""
    chain = "add chain inet dead {0} {{ type filter hook {0} priority 0; }}; add rule inet dead {0}"
    rules = "".join(f"{chain.format(hook)} ip daddr {ROUTER} tcp dport {port} drop; " for hook in ("output", "forward"))
    return meanwhile(f"nft 'add table inet dead; {rules}'", "nft delete table inet dead")


@pytest.fixture
def failing(run, record_property):
    """The time goes to the JUnit report, for the docs."""

    def failing(*arguments, **overrides):
        started = time.monotonic()
        done = run(*arguments, fails=True, **overrides)
        record_property("seconds", round(time.monotonic() - started))
        return done.text

    return failing


@pytest.fixture(autouse=True)
def _nothing_is_lost(run):
    run(AGENTS)
    sh(HOST, f"runuser -u openclaw -- sh -c 'echo kept > {WORKSPACES}/scout/notes'")
    files, keys, pid = our_files(), sh("vps", KEYS), gateway_pid(HOST)
    yield
    assert (gateway_pid(HOST), sh("vps", KEYS)) == (pid, keys)
    run(AGENTS, fleet_verify=False)
    assert our_files() == files
    assert sh(HOST, f"cat {WORKSPACES}/scout/notes") == "kept"
    assert "faults-spare-2-clerk" in turn(HOST, "clerk", "ssh vps whoami")


def test_a_full_disk(failing):
    with meanwhile("cat /dev/zero > /home/filler || true", "rm /home/filler"):
        assert "No space left on device" in failing(RENAMED)
        wait_for_gateway(HOST)


def test_a_dead_mirror(failing, run):
    with silent(MIRROR_PORT):
        assert run(AGENTS).quiet
        assert f"Failed to fetch http://{ROUTER}/debian" in failing(
            {**AGENTS, "scout": {"sandbox": {"packages": ["bc"]}}}
        )
        assert say(HOST, "scout", "hello") == "PONG"


def test_a_docker_that_does_not_start(failing):
    stop = "echo broken > /etc/docker/daemon.json; systemctl stop docker.socket docker"
    with meanwhile(f"mkdir -p /etc/docker; {stop}", "rm /etc/docker/daemon.json"):
        assert "docker.service did not start" in failing(RENAMED)
        wait_for_gateway(HOST)


def test_an_unreachable_vps(failing):
    text = failing(RENAMED, vps={"ansible_host": NOWHERE})
    assert "[vps]: UNREACHABLE" in text
    assert "Pending: vps was not in this run" in text
    assert "faults-spare-2-clerk" in turn(HOST, "clerk", "ssh vps whoami")


def test_an_unreachable_gateway_keeps_its_keys(failing):
    assert f"[{HOST}]: UNREACHABLE" in failing(AGENTS, ansible_host=NOWHERE, vps={"fleet_survey": False})


def test_two_runs_at_once(failing, tmp_path_factory):
    first = start(tmp_path_factory.mktemp("first"), RENAMED)
    read_until(first, "Check, join and prepare the host")
    assert f"Another run is changing this host: process {first.pid} " in failing({"scout": {}}, "--limit", HOST)
    assert finish(first).status == 0


def test_a_dead_control_server(failing, run):
    with silent(CONTROL_PORT):
        assert run(AGENTS).quiet
        sh(HOST, "tailscale down && systemctl restart tailscaled")
        assert "ailscale" in failing(RENAMED, tailscale_timeout=15)
        assert say(HOST, "scout", "hello") == "PONG"
