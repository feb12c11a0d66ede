"""An agent's session on a VPS that has cgroup v2 and systemd-resolved."""

import pytest
from harness import machine
from harness.fleet import sh, site, wait_for
from harness.machine import ACCOUNT, VPS, on_vps
from lab import decoys

SLICE = "/sys/fs/cgroup/clawfleet_agents.slice"
OPEN_RESOLVER = "/run/systemd/system/clawfleet-sshd@.service.d"
LIMITS = {"shared_vps_memory_mb": 64, "shared_vps_processes": 32, "shared_vps_egress": "public"}


@pytest.fixture(scope="module", autouse=True)
def _sandbox():
    machine.start_sandbox("scout")


@pytest.fixture(scope="module")
def _limited():
    site("--limit", VPS, host_vars={VPS: LIMITS})
    yield
    site("--limit", VPS)


def name_gets_out(name):
    done = on_vps(f"getent hosts {name}.test; echo done")
    assert "done" in done.stdout, done.stderr
    return f"{name}.test" in decoys.QUERY_LOG.read_text()


def takes(megabytes):
    return on_vps(f"python3 -c 'b\"x\" * ({megabytes} << 20)'; echo $?").stdout.strip()


def test_no_name_gets_out_but_through_resolveds_socket_which_a_session_lacks():
    assert on_vps("find /run -type s; echo done").stdout == "done\n"
    assert not name_gets_out("hidden")
    try:
        bind = r"printf '[Service]\nBindReadOnlyPaths=/run/systemd/resolve\n'"
        sh(VPS, f"mkdir {OPEN_RESOLVER}; {bind} > {OPEN_RESOLVER}/lab.conf; systemctl daemon-reload")
        assert name_gets_out("shown")
    finally:
        sh(VPS, f"rm -r {OPEN_RESOLVER}; systemctl daemon-reload")


def test_all_sessions_together_leave_a_quarter_of_the_memory():
    assert on_vps("cat /proc/self/cgroup").stdout.startswith("0::/clawfleet_agents.slice/clawfleet-sshd@")
    total = int(sh(VPS, "grep MemTotal /proc/meminfo").split()[1]) * 1024
    assert int(sh(VPS, f"cat {SLICE}/memory.max")) == pytest.approx(total * 0.75, rel=0.001)
    assert sh(VPS, f"cat {SLICE}/cpu.weight") == "50"


@pytest.mark.usefixtures("_limited")
def test_a_process_that_wants_too_much_memory_is_ended_and_its_session_lives():
    assert [takes(10), takes(200)] == ["0", "137"]


@pytest.mark.usefixtures("_limited")
def test_processes_are_limited_and_end_with_their_session():
    forks = "sh -c 'for n in $(seq {}); do sleep 1000 >/dev/null 2>&1 & done'"
    assert ["Cannot fork" in on_vps(forks.format(count)).stderr for count in (5, 50)] == [False, True]
    wait_for(VPS, f"! pgrep --uid {ACCOUNT}", 30)


@pytest.mark.usefixtures("_limited")
def test_with_public_egress_names_resolve_through_the_stub_and_private_addresses_stay_closed():
    def dials(target):
        return on_vps(f"timeout 5 bash -c '</dev/tcp/{target}/{decoys.WEB_PORT}'").returncode == 0

    assert [dials("granted.test"), dials(decoys.LAN)] == [True, False]
    sh(VPS, f"</dev/tcp/{decoys.LAN}/{decoys.WEB_PORT}")
