"""What only a real kernel does to a sandbox: cgroup v2, AppArmor and the fence's log."""

import re

import pytest
from harness import machine
from harness.fleet import sh, wait_for
from harness.machine import GATEWAY, inside, sandbox
from lab import decoys

FORKS = "sh -c 'for n in $(seq 600); do sleep 1000 >/dev/null 2>&1 & done'"
# Of 256 MiB. With more, the kernel would end it and so mend the sandbox.
HOARD = 'import time; held = b"x" * (243 << 20); open("/dev/shm/held", "w"); time.sleep(3600)'


@pytest.fixture(autouse=True)
def _new_sandboxes():
    sh(GATEWAY, f"docker rm --force {sandbox('scout')} {sandbox('clerk')}")
    machine.start_sandbox("scout")


def stuck():
    return machine.module("host_status_info", user="openclaw")["stuck_sandboxes"]


def test_the_kernel_holds_the_planned_limits():
    limits = inside("scout", "cd /sys/fs/cgroup; cat memory.max memory.swap.max pids.max cpu.max").stdout
    assert limits.splitlines() == [str(256 << 20), "0", "512", "100000 100000"]


def test_a_process_that_wants_too_much_memory_is_ended_and_its_sandbox_lives():
    assert [inside("scout", f"python3 -c 'b\"x\" * ({size} << 20)'").returncode for size in (100, 300)] == [0, 137]
    assert "\noom_kill 1\n" in inside("scout", "cat /sys/fs/cgroup/memory.events").stdout


def test_scratch_space_fills_up_before_memory_does_and_cached_files_take_no_room():
    assert "No space left" in inside("scout", "head -c 300M /dev/zero > /tmp/fill").stderr
    try:
        used = inside("scout", "head -c 300M /dev/zero > /workspace/fill; cat /sys/fs/cgroup/memory.current").stdout
        assert int(used) > 245 << 20
        assert stuck() == {}
    finally:
        inside("scout", "rm /workspace/fill")


def test_sandboxes_that_cannot_start_a_process_are_named():
    machine.start_sandbox("clerk")
    assert "Cannot fork" in inside("clerk", FORKS).stderr
    sh(GATEWAY, f"docker exec --detach {sandbox('scout')} python3 -c '{HOARD}'")
    pid = sh(GATEWAY, f"docker inspect --format '{{{{.State.Pid}}}}' {sandbox('scout')}")
    wait_for(GATEWAY, f"test -e /proc/{pid}/root/dev/shm/held", 60)
    assert stuck() == {"clerk": "it has used up its 512 processes", "scout": "its 256 MiB of memory are full"}


def test_apparmor_confines_a_sandbox_and_the_commands_in_it():
    labels = inside("scout", "cat /proc/{1,self}/attr/current").stdout
    assert labels.splitlines() == ["docker-default (enforce)"] * 2


def test_the_fence_logs_what_it_allows_and_what_it_drops():
    cursor = sh(GATEWAY, "journalctl --lines=0 --show-cursor").rpartition(" ")[2]
    own = inside("scout", "echo $http_proxy").stdout.split("/")[2].split(":")[0]
    assert [inside("scout", f"timeout 2 bash -c '</dev/tcp/{own}/{to}'").returncode for to in (22022, 22)] == [0, 124]
    flood = f"for _ in $(seq 200); do echo > /dev/udp/{own}/{decoys.UDP_PORT}; done"
    assert inside("scout", flood).returncode == 0
    # The command of docs/egress.md.
    log = sh(GATEWAY, f"journalctl --sync; journalctl -k -g 'clawfleet (allowed|denied) scout' -c '{cursor}'")
    lines = re.findall(rf"clawfleet (\w+) scout IN=claw-.* DST={own} .* DPT=(\d+) ", log)
    assert {("allowed", "22022"), ("denied", "22")} <= set(lines)
    assert 0 < lines.count(("denied", str(decoys.UDP_PORT))) <= 25
