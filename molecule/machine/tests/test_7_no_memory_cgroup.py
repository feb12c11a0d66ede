"""A kernel that has no memory cgroup, which is how Raspberry Pi OS boots."""

import pytest
from harness import machine
from harness.fleet import playbook, sh
from harness.machine import GATEWAY
from lab import machines

ADVICE = "Its kernel has no memory cgroup"
BUILT = "/var/lib/clawfleet/records/ufw.json"


@pytest.fixture(scope="module", autouse=True)
def _booted():
    sh(GATEWAY, f"docker rm --force {machine.sandbox('scout')}; sync")
    machines.cut_power(GATEWAY)
    machine.boot(GATEWAY, "cgroup_disable=memory")


def test_a_built_host_is_warned_and_keeps_the_sandbox_whose_limit_docker_dropped():
    machine.start_sandbox("scout")
    assert sh(GATEWAY, f"docker inspect --format '{{{{.HostConfig.Memory}}}}' {machine.sandbox('scout')}") == "0"
    run = playbook("playbooks/status.yml", "--limit", GATEWAY, fails=True)
    assert f"{GATEWAY}: {ADVICE}" in run.text
    assert "sandbox of scout" not in run.text


def test_a_new_host_is_refused():
    sh(GATEWAY, f"rm {BUILT}")
    run = playbook("site.yml", "--limit", GATEWAY, fails=True)
    assert f"This host cannot be used: - {ADVICE}" in run.text
    assert run.changed[GATEWAY] == 0
