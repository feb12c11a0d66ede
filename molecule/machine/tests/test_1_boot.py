"""A fleet that was built in containers comes up on kernels of its own, with no run of Ansible."""

import json
from collections import Counter

import pytest
from harness import machine
from harness.fleet import assert_nothing_is_left, playbook, sh, succeeds, wait_for
from harness.machine import CALLER, GATEWAY, MACHINES, VPS
from lab import hosts, machines
from lab.util import in_parallel

NEED_THE_GATEWAY = (
    "the gateway can gain no privileges",
    "the gateway listens on loopback alone",
    "the gateway runs with our command line",
    "the gateway says which tools it has",
    "the gateway's bridge",
)
NEW_NAME = r"printf '[Match]\nDriver=virtio_net\n[Link]\nName=wan0\n' > /etc/systemd/network/10-lab.link"


def card(host):
    return sh(host, f"ip -brief address show to {hosts.ADDRESSES[host]}").split()[0]


def moment(unit, which):
    return int(sh(GATEWAY, f"systemctl show --value --property={which}TimestampMonotonic {unit}"))


def assert_the_link_answers():
    link = sh(GATEWAY, "systemctl show --value --property=Listen clawfleet-link.socket").split()[0]
    wait_for(CALLER, rf"printf 'GET / HTTP/1.0\r\n\r\n' | socat -t 10 - TCP:{link} | grep ^HTTP/", 120)


def assert_all_came_back():
    assert [sh(host, "systemctl --failed --quiet") for host in MACHINES] == ["", ""]
    later = [moment(unit, "InactiveExit") for unit in ("systemd-networkd", "docker")]
    assert 0 < moment("clawfleet-fence", "ActiveEnter") < min(later)
    machine.assert_scout_has_its_ways_out()
    assert_the_link_answers()


@pytest.mark.parametrize("host", MACHINES)
def test_it_has_what_a_container_lacks(host):
    assert sh(host, "systemd-detect-virt") == "qemu"
    assert sh(host, "stat --file-system --format=%T /sys/fs/cgroup") == "cgroup2fs"
    assert succeeds(host, "aa-enabled")
    assert sh(host, "systemctl is-active systemd-udevd systemd-resolved").split() == ["active", "active"]
    assert sh(host, "realpath /etc/resolv.conf") == "/run/systemd/resolve/stub-resolv.conf"


def test_the_fleet_is_back_although_udev_has_renamed_the_cards():
    assert [card(host) for host in MACHINES] == ["ens2", "ens2"]
    assert_all_came_back()


def test_the_fleet_is_back_after_a_reboot_that_renames_them_again():
    for host in MACHINES:
        sh(host, NEW_NAME)
    assert machine.inside("scout", "echo kept > /workspace/note").returncode == 0
    in_parallel(machines.reboot, MACHINES)
    assert [card(host) for host in MACHINES] == ["wan0", "wan0"]
    assert_all_came_back()
    assert machine.inside("scout", "cat /workspace/note").stdout == "kept\n"


@pytest.mark.parametrize("host", MACHINES)
def test_no_unit_held_up_the_shutdown_or_was_dropped_from_the_boot(host):
    log = sh(host, "journalctl --boot=-1 --output=cat _PID=1; journalctl --boot --output=cat _PID=1")
    assert "Reached target reboot.target" in log
    assert [line for line in log.splitlines() if "timed out" in line or "ordering cycle" in line] == []


def test_a_run_finds_nothing_to_do_on_the_vps():
    assert_nothing_is_left("--limit", VPS)


def test_the_programs_are_whole_on_their_new_disk():
    assert machine.install_programs() == []


def test_status_finds_no_drift_but_the_gateway():
    drift = {name: host["drift"] for name, host in machine.status().items()}
    assert drift == {GATEWAY: machine.GATEWAY_IS_OFF, CALLER: [], VPS: []}


def test_verify_passes_all_that_needs_no_running_gateway(tmp_path, record_property):
    playbook("playbooks/verify.yml", "-e", f"report_dir={tmp_path}", "-e", "verify_audit=false", fails=True)
    checks = json.loads((tmp_path / "report.json").read_text())["checks"]
    failed = {(check["host"], check["attempt"]) for check in checks if check["verdict"] in ("fail", "unproven")}
    assert failed == {(GATEWAY, attempt) for attempt in NEED_THE_GATEWAY}
    passed = Counter(check["host"] for check in checks if check["verdict"] == "pass")
    assert passed[GATEWAY] >= 80
    assert passed[VPS] > 0
    record_property("checks passed", dict(passed))
