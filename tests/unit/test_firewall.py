"""Reading ufw and ss, and deciding on rules that lock nobody out."""

from __future__ import annotations

from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import ufw_policy as policy
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.connection import Session
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.network import Listener, parse_listeners
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.ufw import Firewall, Rule, parse_rules

from .support import Data

OURS = policy.comment("ours", "ssh")
PUBLIC, TAILNET = Session("198.51.100.7", 22, "eth0"), Session("100.64.0.2", 22, "tailscale0")
ADDRESSES = {"lo": ["127.0.0.1"], "br-lan": ["203.0.113.5"], "br-0123456789ab": ["172.18.0.1"]}


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        (
            f"allow tcp 22 0.0.0.0/0 any 0.0.0.0/0 in_eth0 comment={OURS.encode().hex()}",
            [Rule("eth0", "22", comment=OURS)],
        ),
        ("limit_log tcp 22 ::/0 any ::/0 OpenSSH - in", [Rule(None, "22", action="limit")]),
        (
            "deny any any 10.0.0.1 any 10.0.0.0/8 in_my_if",
            [Rule("my_if", "any", "any", "10.0.0.1", "10.0.0.0/8", "deny")],
        ),
        ("allow tcp 25 0.0.0.0/0 any 0.0.0.0/0 out", []),
        ("route:allow tcp 80 0.0.0.0/0 any 0.0.0.0/0 in_eth0!out_eth1", []),
    ],
)
def test_parse_rules(line: str, rules: list[Rule]) -> None:
    assert parse_rules(f"*filter\n### RULES ###\n\n### tuple ### {line}\n-A ufw-user-input -j ACCEPT\n") == rules


@pytest.mark.parametrize(
    ("local", "wanted"),
    [
        ('[::]:2222 [::]:* users:(("systemd",pid=1,fd=3),("sshd",pid=70,fd=3))', ("::", None, 2222, "sshd", 70)),
        ('127.0.0.53%lo:53 0.0.0.0:* users:(("my (dns)",pid=9,fd=1))', ("127.0.0.53", "lo", 53, "my (dns)", 9)),
        ("[fe80::1]%eth0:546 [::]:*", ("fe80::1", "eth0", 546, None, None)),
        ("[::ffff:127.0.0.1]:8080 *:*", ("127.0.0.1", None, 8080, None, None)),
        ("*:80 *:*", ("*", None, 80, None, None)),
    ],
)
def test_parse_listeners(local: str, wanted: tuple[Any, ...]) -> None:
    assert parse_listeners(f"tcp   LISTEN 0      128   {local}\n") == [Listener("tcp", *wanted)]


def test_a_port_without_a_protocol_means_both() -> None:
    assert policy.parse_service(53) == [Rule(None, "53", "tcp"), Rule(None, "53", "udp")]
    assert policy.parse_service(" 60000-61000/UDP") == [Rule(None, "60000:61000", "udp")]


@pytest.mark.parametrize("text", ["0", "65536", "90:80", "ssh", "80/icmp", "80 from any", "٨٠"])
def test_not_a_port(text: str) -> None:
    with pytest.raises(HostError, match="is not a port"):
        policy.parse_service(text)


def denying(*rules: Rule) -> Firewall:
    return Firewall(list(rules), enabled=True, default_incoming="deny", in_force=True)


@pytest.mark.parametrize(
    ("situation", "opened"),
    [
        ({}, {"any 22"}),
        ({"ports": [2222], "session": None}, {"any 2222"}),
        # Under socket activation no listener is called sshd.
        ({"ports": [], "session": Session("10.0.0.2", 2222, "eth1")}, {"any 2222", "eth1 2222"}),
        ({"ports": [], "session": None, "firewall": denying(Rule("eth0", "22", comment=OURS))}, {"eth0 22", "any 22"}),
        # Enabled but flushed: a reload would put the owner's rule for another address back in force.
        ({"firewall": Firewall([Rule(None, "22", source="192.0.2.1")], True, "deny", False)}, {"any 22"}),
        ({"firewall": Firewall([Rule(None, "22", source="198.51.100.7")], True, "deny", False)}, set()),
        ({"tailnet_only": True}, {"tailscale0 22", "any 22"}),
        ({"tailnet_only": True, "session": Session("10.8.0.2", 22, "wg0")}, {"tailscale0 22", "wg0 22"}),
        ({"tailnet_only": True, "session": TAILNET}, {"tailscale0 22"}),
        (
            {"tailnet_only": True, "session": TAILNET, "firewall": denying(Rule("eth0", "22", comment=OURS))},
            {"tailscale0 22"},
        ),
        (
            {"firewall": denying(Rule("wg0", "22", comment=OURS), Rule("eth0", "99", comment=OURS))},
            {"wg0 22", "any 22"},
        ),
        ({"firewall": denying(Rule(None, "22", source="198.51.100.7"))}, set()),
        ({"firewall": denying(Rule(None, "22")), "ports": [22, 2222]}, {"any 2222"}),
        ({"firewall": denying(Rule("eth0", "22", comment=policy.comment("other", "ssh")))}, {"any 22"}),
        ({"firewall": denying(Rule("tailscale0", "22", comment=policy.comment("other", "ssh")))}, set()),
        ({"firewall": denying(Rule(None, "22", action="deny"), Rule("docker0", "any"))}, {"any 22"}),
        ({"firewall": Firewall([Rule(None, "22", source="192.0.2.1")], False, "deny", False)}, {"any 22"}),
    ],
)
def test_ssh_rules(situation: Data, opened: set[str]) -> None:
    off = Firewall([], enabled=False, default_incoming="deny", in_force=False)
    usual: Data = {"firewall": off, "ports": [22], "session": PUBLIC, "tailnet_only": False}
    rules = policy.ssh_rules(fleet="ours", uplinks=["eth0"], **usual | situation)
    assert {f"{rule.interface or 'any'} {rule.ports}" for rule in rules} == opened
    assert all(rule.comment == OURS for rule in rules)


@pytest.mark.parametrize(
    ("rules", "locks_out"),
    [
        ([Rule(None, "22", action="deny")], True),
        ([Rule("eth+", "22", action="deny")], True),
        ([Rule("br-+", "22", action="deny")], False),
        ([Rule("eth0", "80,20:30", "any", source="198.51.100.0/24", action="reject")], True),
        ([Rule(None, "22", source="2001:db8::/32"), Rule(None, "any", action="deny")], True),
        ([Rule(None, "22", action="limit"), Rule(None, "any", action="deny")], False),
        ([Rule("eth1", "22", action="deny"), Rule(None, "22", "udp", action="deny")], False),
        ([Rule(None, "22", source="192.0.2.0/24", action="deny")], False),
    ],
)
def test_an_owners_rule_that_would_lock_them_out_is_found(rules: list[Rule], locks_out: bool) -> None:
    assert policy.rule_that_locks_out(rules, PUBLIC) == (rules[-1] if locks_out else None)


@pytest.mark.parametrize(
    ("protocol", "local", "program", "rules", "cut_off"),
    [
        ("tcp", "*:443", "nginx", [], True),
        ("tcp", "203.0.113.5:443", "nginx", [], True),
        ("tcp", "*:443", "nginx", [Rule("tailscale0", "any", "any")], True),
        ("tcp", "*:443", "nginx", [Rule(None, "any", "any", source="192.0.2.1")], True),
        ("tcp", "*:40000", "game", [], True),
        ("udp", "*:51820", None, [], True),
        ("udp", "*:51820", "wireguard-go", [], True),
        ("tcp", "203.0.113.5:443", "nginx", [Rule("eth9", "443")], True),
        ("tcp", "203.0.113.5:443", "nginx", [Rule("br-lan", "443")], False),
        ("tcp", "*:443", "nginx", [Rule(None, "80,443")], False),
        ("tcp", "*:5432", "postgres", [Rule(None, "5432", source="192.0.2.1")], False),
        ("tcp", "127.0.0.1:5432", "postgres", [], False),
        ("tcp", "172.18.0.1:2222", "socat", [], False),
        ("udp", "0.0.0.0%docker0:67", "dnsmasq", [], False),
        ("tcp", "*:8080", "docker-proxy", [], False),
        ("udp", "*:68", "dhclient", [], False),
        ("udp", "*:40000", "chronyd", [], False),
    ],
)
def test_services_cut_off(protocol: str, local: str, program: str | None, rules: list[Rule], cut_off: bool) -> None:
    live = parse_listeners(f"{protocol} LISTEN 0 0 {local} *:* " + (f'users:(("{program}",pid=9))' if program else ""))
    assert policy.services_cut_off(live, rules, ADDRESSES) == (live if cut_off else [])


def test_others_rules_that_keep_ssh_public_are_found() -> None:
    rules = [Rule(None, "22"), Rule("tailscale0", "22"), Rule("eth0", "22", comment=OURS), Rule(None, "80")]
    assert policy.others_admitting(rules, [22], "ours") == rules[:1]


def test_networks_that_get_no_rule_are_found() -> None:
    assert policy.side_interfaces({**ADDRESSES, "wg0": ["10.8.0.1"], "down0": []}, ["br-lan"]) == ["wg0"]
