"""Upgrades of the gateway's packages. The mirror has one version of each, so a reinstall runs the same scripts."""

from pathlib import Path

import pytest
from harness import machine
from harness.fleet import sh, wait_for
from harness.machine import GATEWAY
from lab import hosts

PACKAGES = "apparmor docker.io haproxy nftables squid ufw"
UPGRADE = f"""set -e
apt-get update --quiet
DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --reinstall {PACKAGES}
# Debian leaves this to the owner.
systemctl restart docker
# The bridges start after that returns, and each loads the fence again.
while systemctl list-jobs --no-legend | grep -q .; do sleep 1; done
"""
ATTEMPTS = "/run/attempts"


@pytest.fixture(scope="module")
def upgraded():
    """What a neighbour of scout's sandbox reached meanwhile. Docker's restart would end a container."""
    hosts.run(GATEWAY, "cat > /run/knock.sh", stdin=(Path(__file__).parent / "files/knock.sh").read_text())
    sh(GATEWAY, f"systemd-run --collect --unit=knock --property=StandardOutput=append:{ATTEMPTS} bash /run/knock.sh")
    try:
        wait_for(GATEWAY, f"grep -q held {ATTEMPTS}", 60)
        hosts.run(GATEWAY, UPGRADE, timeout=900)
        yield sh(GATEWAY, f"cat {ATTEMPTS}").split()
    finally:
        sh(GATEWAY, "systemctl stop knock")


def test_the_fence_holds_throughout(upgraded):
    assert set(upgraded) == {"held"}
    assert len(upgraded) > 20
    try:
        sh(GATEWAY, "nft delete table inet clawfleet")
        wait_for(GATEWAY, f"grep -q reached {ATTEMPTS}", 30)
    finally:
        sh(GATEWAY, "systemctl reload clawfleet-fence")


@pytest.mark.usefixtures("upgraded")
@pytest.mark.parametrize("unit", ["squid", "haproxy", "nftables"])
def test_the_stock_service_stays_off(unit):
    assert sh(GATEWAY, f"systemctl is-enabled {unit}; systemctl is-active {unit}; true") == "disabled\ninactive"


@pytest.mark.usefixtures("upgraded")
def test_sandboxes_work_again_and_are_still_confined():
    machine.assert_scout_has_its_ways_out()
    assert machine.inside("scout", "cat /proc/self/attr/current").stdout == "docker-default (enforce)\n"
    assert sh(GATEWAY, "systemctl --failed --quiet") == ""
