"""The fleet needs no Ansible run to come back, and does not come back without its fence."""

import pytest
from harness.fleet import GATEWAY_UNIT, ask, in_sandbox, sh, succeeds, wait_for, wait_for_gateway, work_together
from lab import hosts

RULES = "/etc/clawfleet/fence.nft"


def test_nothing_starts_without_the_fence():
    units = ["clawfleet-link", "socat-bridge-archivist-vps", GATEWAY_UNIT, "docker"]
    try:
        sh("gateway-b", f"mv {RULES} {RULES}.away")
        for unit in units:
            assert succeeds("gateway-b", f"systemctl is-active {unit}")
            assert not succeeds("gateway-b", f"systemctl restart {unit}"), unit
    finally:
        sh("gateway-b", f"systemctl stop {' '.join(units)}; mv {RULES}.away {RULES}")


def test_the_turn_works_after_all_hosts_restart():
    hosts.restart()
    for host in ("gateway-a", "gateway-b"):
        wait_for_gateway(host)
    assert "written by lab-gateway-a-scout" in work_together("restarted.txt")[1]
    assert "PONG" in ask("gateway-a", "scout", "archivist@gateway-b", "hello")
    assert [sh(host, "systemctl --failed --quiet") for host in hosts.ADDRESSES] == ["", "", ""]


@pytest.mark.parametrize(
    "event", ["ufw reload", "systemctl restart tailscaled", "systemctl restart docker", "systemctl restart nftables"]
)
def test_the_fence_is_there_throughout(event):
    """Docker's restart ends the sandbox, so the probe runs from a namespace of its own on the same bridge."""
    probe = """
        bridge=$(ip -o -4 address | awk '$2 ~ /^claw-/ {print $2; exit}')
        ip netns add probe; trap 'ip netns del probe; ip link del probe0' EXIT
        ip link add probe0 master $bridge up type veth peer eth0 netns probe
        own=$(ip -o -4 address show dev $bridge | sed 's|.* inet \\([0-9.]*\\)/.*|\\1|')
        ip -n probe address add ${own%.*}.14/28 dev eth0; ip -n probe link set eth0 up
        try() { nsenter --net=/run/netns/probe timeout 0.2 bash -c "</dev/tcp/$own/$1" 2>/dev/null; }
        for _ in $(seq 100); do try 22022 && echo bridge && break; sleep 0.2; done
        EVENT >/dev/null 2>&1 &
        while kill -0 $! 2>/dev/null; do try 2222 && echo leak; done
        try 2222 && echo leak
        nft list table inet clawfleet >/dev/null && echo fenced
    """
    assert hosts.run("gateway-b", probe.replace("EVENT", event), check=False).stdout.split() == ["bridge", "fenced"]


def test_the_bridge_works_after_those_events():
    # Debian's nftables.service has flushed Docker's, ufw's and Tailscale's rules too.
    sh("gateway-b", "ufw reload; systemctl restart tailscaled docker")
    wait_for("gateway-b", "tailscale status >/dev/null")
    assert in_sandbox("gateway-b", "archivist", "ssh -n vps whoami").stdout.strip() == "lab-gateway-b-archivist"
