"""Ansible over the tailnet, with Tailscale SSH; and a resolver on the tailnet."""

import json

from harness.fleet import sh, wait_for
from harness.on_headscale import LAPTOP, MEMBERS, OUTSIDER, address_of, apply_our_policy, from_the_laptop, role
from lab import headscale, hosts

B = "gateway-b"
RESOLVER = """
import socket
line = socket.socket(type=socket.SOCK_DGRAM)
line.bind(("%s", 53))
while True:
    question, asker = line.recvfrom(512)
    line.sendto(question[:2] + bytes.fromhex("8183") + question[4:], asker)
"""


def runs_ssh(host):
    return json.loads(sh(host, "tailscale debug prefs"))["RunSSH"]


def log_in():
    command = f"timeout 10 ssh -o StrictHostKeyChecking=no root@{address_of('vps')} echo let in"
    return hosts.run(LAPTOP, command, check=False)


def test_a_person_who_comes_by_tailscale_ssh_is_sent_to_a_login_page():
    tried = log_in()
    assert (tried.stdout, headscale.URL in tried.stderr) == ("", True)


def test_ansible_is_not_once_the_inventory_says_that_it_comes_that_way():
    apply_our_policy({host: {"ansible_host": address_of(host)} for host in ("vps", B)})
    wait_for(LAPTOP, f"timeout 5 ssh root@{address_of('vps')} true", 60)
    assert role("vps", **from_the_laptop("vps")).quiet


def test_a_run_does_not_turn_off_the_ssh_that_it_came_by():
    run = role("vps", tailscale_ssh=False, **from_the_laptop("vps"))
    assert run.quiet
    assert "tailscale set --ssh=false --accept-risk=lose-ssh" in run.text
    assert runs_ssh("vps")


def test_a_run_on_another_port_of_the_tailnet_can_turn_it_on():
    assert "lose-ssh" in hosts.run(B, "SSH_CLIENT='100.64.0.1 1 2222' tailscale set --ssh", check=False).stdout
    role(B, tailscale_ssh=True, **from_the_laptop(B))
    assert runs_ssh(B)


def test_a_resolver_that_the_policy_closes_is_refused_on_a_new_host_and_named_on_a_built_one():
    resolver = address_of(LAPTOP)
    hosts.run(LAPTOP, "cat > /run/resolver.py; systemd-run python3 /run/resolver.py", stdin=RESOLVER % resolver)
    headscale.start([resolver])
    for host in ("vps", OUTSIDER):
        wait_for(host, f"tailscale dns status --json | grep -F '\"{resolver}\"'", 120)
    way_round = f'tailscale_resolvers: ["{resolver}"]'
    assert way_round in role(OUTSIDER, fails=True).text
    assert way_round in role("vps").text
    role(OUTSIDER, "--check", tailscale_accept_dns=False)


def test_the_variable_that_it_names_opens_the_way():
    apply_our_policy({host: {"tailscale_resolvers": [address_of(LAPTOP)]} for host in MEMBERS})
    for host in (OUTSIDER, "vps"):
        assert "tailscale_resolvers" not in role(host).text
    assert "RCodeNameError" in sh(OUTSIDER, "tailscale dns query nowhere.example")
