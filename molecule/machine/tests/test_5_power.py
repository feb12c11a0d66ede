"""Power cuts. QEMU is killed, so all that the host has not sent to its disk is lost."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import machine
from harness.fleet import assert_nothing_is_left, playbook, sh, site, succeeds
from harness.machine import GATEWAY, VPS
from lab import hosts, machines

NODE = "/opt/clawfleet/node-*"
HOST_KEY = "/etc/clawfleet/sshd/host_key"
SCOUTS_KEY = f"/etc/clawfleet/sshd/authorized_keys/{machine.ACCOUNT}"
ONLY_VPS = ("--limit", VPS)
PUBLIC = {VPS: {"shared_vps_egress": "public", "ufw_allow": ["8443/tcp"]}}


def power_cut(host):
    machines.cut_power(host)
    machine.boot(host)
    assert "Reached target shutdown.target" not in sh(host, "journalctl --boot=-1 --output=cat _PID=1 || true")


def slow_down_writing(host):
    """By itself the kernel writes after 5 to 30 s, which an emulated host may take to end a run."""
    sh(host, "mount -o remount,commit=600 /; echo 60000 > /proc/sys/vm/dirty_expire_centisecs; sync")


def test_a_gateway_comes_back_with_the_program_that_it_had_just_installed():
    machine.start_sandbox("scout")
    sh(GATEWAY, f"rm -r {NODE}")
    slow_down_writing(GATEWAY)
    assert machine.install_programs()
    power_cut(GATEWAY)
    assert sh(GATEWAY, f"{NODE}/bin/node --version").startswith("v")
    assert sh(GATEWAY, "systemctl --failed --quiet") == ""
    machine.assert_scout_has_its_ways_out()
    assert machine.status("--limit", GATEWAY)[GATEWAY]["drift"] == machine.GATEWAY_IS_OFF


def test_a_revoked_agent_stays_out():
    slow_down_writing(VPS)
    playbook("playbooks/revoke.yml", "-e", f"agent=scout@{GATEWAY}", *ONLY_VPS)
    power_cut(VPS)
    assert not succeeds(VPS, f"test -e {SCOUTS_KEY}")
    assert "Permission denied" in machine.inside("scout", "ssh -n vps true || ssh -n vps true").stderr


def test_what_a_run_has_reported_as_done_stays_done():
    sh(VPS, f"rm {HOST_KEY}; ufw disable; systemctl disable --now clawfleet-sshd.socket")
    slow_down_writing(VPS)
    assert not site(*ONLY_VPS).quiet
    power_cut(VPS)
    assert (again := site("--diff", *ONLY_VPS)).quiet, again


@pytest.mark.parametrize(
    "sign",
    ["grep -q half-installed /var/log/dpkg.log", "grep -q 8443 /etc/ufw/user.rules"],
    ids=["while dpkg unpacks", "while ufw gets its rules"],
)
def test_a_run_that_is_cut_off_is_finished_by_the_next(sign):
    sh(VPS, "apt-get purge --yes nftables; ufw delete allow 8443/tcp; : > /var/log/dpkg.log; sync")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(site, *ONLY_VPS, host_vars=PUBLIC, fails=True)
        hosts.run(VPS, f"until {sign}; do sleep 0.05; done", timeout=600)
        machines.cut_power(VPS)
        assert "UNREACHABLE" in run.result().output
    machine.boot(VPS)
    assert "Status: active" in sh(VPS, "ufw status")
    assert not site(*ONLY_VPS, host_vars=PUBLIC).quiet
    assert sh(VPS, "dpkg --audit; dpkg --verify nftables | grep -v /usr/share/ || true") == ""
    assert_nothing_is_left(*ONLY_VPS, host_vars=PUBLIC)
