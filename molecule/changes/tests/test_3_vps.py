"""The VPS through outages, partial runs, guests and a second owner."""

import re

import yaml
from harness.fleet import in_sandbox, playbook, sh, site, succeeds, turn
from lab import hosts

KEYS = "cat /etc/clawfleet/sshd/authorized_keys/*"


def test_a_gateway_that_is_down_or_left_out_keeps_its_keys():
    before = sh("vps", KEYS)
    assert site("--limit", "vps").idle
    hosts.stop("gateway-b")
    try:
        assert "UNREACHABLE" in site(fails=True).output
    finally:
        hosts.start("gateway-b")
    assert sh("vps", KEYS) == before


def test_gateways_remember_a_vps_that_is_down(agents):
    hosts.stop("vps")
    try:
        run = site("--limit", "gateway-a,vps", host_vars={"gateway-a": {"openclaw_agents": agents}}, fails=True)
    finally:
        hosts.start("vps")
    assert run.changed["gateway-a"] == 0
    assert "Pending: vps" in run.text
    assert in_sandbox("gateway-a", "scout", "for _ in 1 2 3; do ssh -n vps true && exit; done; false").returncode == 0


def test_an_agent_is_a_guest_on_a_vps_that_its_fleet_does_not_manage():
    def gateway(vps):
        return site("--limit", "gateway-b", host_vars={"gateway-b": {"openclaw_agents": {"visitor": {"vps": vps}}}})

    # Each owner learns what to send from their own run.
    details = {
        "address": sh("vps", "tailscale ip -4"),
        "user": "lab-guest-visitor",
        "host_key": sh("vps", "ssh-keygen -yf /etc/clawfleet/sshd/host_key"),
    }
    key = re.search(r"visitor's public key: (ssh-ed25519 \S+)", gateway(details).text)[1]
    admitted = site("--limit", "vps", host_vars={"vps": {"shared_vps_guests": {"visitor": f"{key} a comment"}}})
    assert yaml.safe_load(re.search(r"vps: (\{address.*\})", admitted.output)[1]) == {**details, "port": 22022}
    assert "lab-guest-visitor" in turn("gateway-b", "visitor", "ssh vps 'touch /workspace/visit && whoami'")

    gateway({**details, "host_key": sh("gateway-a", "cat /etc/ssh/ssh_host_ed25519_key.pub")})
    assert "Host key verification failed" in in_sandbox("gateway-b", "visitor", "ssh -n vps true").stderr
    site()
    assert not succeeds("vps", "id lab-guest-visitor")


def test_two_owners_share_one_vps():
    key = sh("vps", "cat /etc/ssh/ssh_host_ed25519_key.pub")
    theirs = {
        "fleet_name": "theirs",
        "openclaw_agents": {},
        "shared_vps_guests": {"friend": key},
        "shared_vps_port": 22023,
    }
    other = dict.fromkeys(hosts.ADDRESSES, theirs)
    site("--limit", "vps", host_vars=other)
    assert site("--limit", "vps").idle
    assert succeeds("vps", "id theirs-guest-friend && id lab-gateway-a-scout && ss -Hltn | grep :22023")
    playbook("playbooks/teardown.yml", "--limit", "vps", "-e", "teardown_delete_data=true", host_vars=other)
    assert not succeeds("vps", "id theirs-guest-friend")
    assert site("--limit", "vps").idle
    assert in_sandbox("gateway-a", "scout", "ssh -n vps ls /workspace/visit").returncode == 0
