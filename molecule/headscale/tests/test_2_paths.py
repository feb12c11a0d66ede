"""The declared paths work, and the policy alone closes all others."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import demo, fleet
from harness.fleet import sh, succeeds
from harness.on_headscale import (
    INVENTORY,
    MEMBERS,
    OUTSIDER,
    POLICY,
    TESTS,
    address_of,
    as_file,
    status_of,
    tag_of,
)
from lab import headscale, hosts
from lab.settings import HOSTS
from lab.util import LabError, wait_for

A, B = "gateway-a", "gateway-b"
LINK, AGENTS_SSHD = 18790, 22022
DECLARED = {(A, B, "tcp", LINK), (A, "vps", "tcp", AGENTS_SSHD), (B, "vps", "tcp", AGENTS_SSHD)}
PORTS = (1, 22, 53, 80, 443, 2222, 13128, 18789, LINK, LINK + 1, AGENTS_SSHD - 1, AGENTS_SSHD, 65535)
EVERYTHING = {
    (*pair, protocol, port)
    for pair in itertools.permutations(MEMBERS, 2)
    for protocol in ("tcp", "udp")
    for port in PORTS
}
SCRIPT = (Path(__file__).parent / "files/ports.py").read_text()


def site():
    return fleet.playbook("site.yml", "--limit", ",".join(HOSTS), inventory=INVENTORY)


def open_ports():
    addresses = {address_of(host): host for host in MEMBERS}

    def seen_from(host):
        others = ",".join(address for address, other in addresses.items() if other != host)
        found = json.loads(sh(host, f"python3 /run/ports.py knock {others} {' '.join(map(str, PORTS))}"))
        return {(host, addresses[address], protocol, port) for address, protocol, port in found}

    with ThreadPoolExecutor(len(MEMBERS)) as pool:
        return set().union(*pool.map(seen_from, MEMBERS))


def admitted(host):
    """By the whole filter that Headscale has sent to the host, which covers every port and protocol."""
    owners = {address: name for name in MEMBERS for address in status_of(name)["TailscaleIPs"]}
    return {
        (owners.get(source.partition("/")[0], source), host, tuple(rule["IPProto"]), *target["Ports"].values())
        for rule in json.loads(sh(host, "tailscale debug netmap"))["PacketFilter"]
        for source in rule["Srcs"]
        for target in rule["Dsts"]
    }


def use(policy, peers_of_the_outsider):
    headscale.run("policy", "set", "--file", policy)
    wait_for("the new policy", lambda: len(status_of(OUTSIDER)["Peer"] or {}) == peers_of_the_outsider, pause=1)


def has_our_firewalls(host):
    return succeeds(host, "nft list tables | grep clawfleet || ufw status | grep -x 'Status: active'")


def test_one_run_builds_and_verifies_the_fleet_and_the_next_is_idle():
    for host in (A, B):
        fleet.SCENARIO_VARS[host]["tailscale_auth_key"] = headscale.new_key("--tags", tag_of(host))
    run = site()
    assert [host for host in (A, B) if not run.outcome[host].endswith(" checks passed")] == []
    assert site().idle


def test_the_demos_exchange_works():
    assert demo.share_a_file()
    assert demo.talk()


def test_it_also_works_through_headscales_relay_which_is_the_only_one():
    assert list(json.loads(sh(A, "tailscale debug derp-map"))["Regions"]) == ["999"]
    chain = "chain out { type filter hook output priority 0; udp sport 41641 drop; }"
    sh(A, f"echo 'table inet relayed {{ {chain}; }}' | nft -f -")
    try:
        fleet.wait_for(A, f"tailscale ping -c 1 {address_of(B)} | grep 'via DERP({headscale.RELAY})'", 120)
        assert "I AM archivist" in fleet.ask(A, "scout", "archivist@gateway-b", "WHO ARE YOU")
    finally:
        sh(A, "nft delete table inet relayed")


def test_the_policys_tests_pass_now_and_fail_beside_a_grant_of_everything():
    policy = json.loads(POLICY.read_text()) | json.loads(TESTS.read_text())
    assert "Policy is valid" in headscale.run("policy", "check", "--file", as_file(policy))
    policy["grants"].append({"src": ["*"], "dst": ["*"], "ip": ["*"]})
    with pytest.raises(LabError, match="expected DENIED, got ALLOWED"):
        headscale.run("policy", "check", "--file", as_file(policy))


@pytest.fixture(scope="module")
def _unguarded():
    """Our nftables table and ufw are off, and something listens on each port."""
    assert all(map(has_our_firewalls, HOSTS))
    for host in HOSTS:
        sh(host, "ufw disable" if host == "vps" else "ufw disable && nft delete table inet clawfleet")
    for host in MEMBERS:
        hosts.run(host, "cat > /run/ports.py", stdin=SCRIPT)
        listen = f"python3 /run/ports.py listen {address_of(host)} {' '.join(map(str, PORTS))}"
        sh(host, f"systemd-run --unit=listeners {listen}")
    yield
    for host in MEMBERS:
        sh(host, "systemctl stop listeners")
    assert not any(map(has_our_firewalls, HOSTS))


@pytest.mark.usefixtures("_unguarded")
def test_under_a_policy_that_allows_all_every_port_answers():
    ours = json.loads(POLICY.read_text())
    use(as_file(ours | {"grants": [{"src": ["*"], "dst": ["*"], "ip": ["*"]}]}), len(MEMBERS))
    wait_for("every port to answer", lambda: open_ports() == EVERYTHING, 120)
    assert "OpenSSH" in sh(OUTSIDER, f"head -1 </dev/tcp/{address_of('vps')}/{AGENTS_SSHD}")
    assert "haproxy" in sh(B, f"ss -Hltnp sport = {LINK}")


@pytest.mark.usefixtures("_unguarded")
def test_under_ours_only_the_declared_ports_do_and_none_to_an_undeclared_gateway():
    use(POLICY, 0)
    assert open_ports() == DECLARED


def test_each_hosts_whole_filter_admits_only_the_declared_paths():
    between_hosts = {rule for host in MEMBERS for rule in admitted(host) if rule[0] in MEMBERS}
    assert between_hosts == {(source, target, (6,), port, port) for source, target, _tcp, port in DECLARED}
