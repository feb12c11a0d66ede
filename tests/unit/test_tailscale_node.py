"""What stops a new host only warns on one that we have built. The scenarios do the same with the real program."""

import json
import socket
import subprocess
import threading

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import tailscale_node
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import tailnet_faults
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.connection import Session
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.tailscale import Node

UNSET = dict.fromkeys(tailscale_node.ARGUMENT_SPEC)
SIGN = "tailscale lock sign nodekey:ab tlpub:cd"


class Scripted(Host):
    def __init__(self, output=""):
        super().__init__()
        self.output, self.commands = output, []

    def run(self, *argv, **_options):
        self.commands.append(" ".join(argv))
        return subprocess.CompletedProcess(argv, 0, self.output, "")


def mark_built(records):
    records.mkdir(parents=True)
    (records / "ufw.json").write_text("{}")


def test_a_key_of_headscales_is_not_sent_to_tailscale():
    params = UNSET | {"auth_key": "hskey-auth-x"}
    with pytest.raises(HostError, match="Set tailscale_login_server"):
        tailscale_node.joining_key(params, Node("NeedsLogin"), [])
    assert tailscale_node.joining_key(params, Node("NeedsLogin", prefs={"ControlURL": "https://hs.example"}), [])


def test_tailnet_lock(records):
    host = Scripted(f"Run the following command on a node with a trusted key:\n\t{SIGN}\n")
    node = Node("Running", health=["this node is locked out; it will not have connectivity until it is signed."])
    with pytest.raises(HostError, match=SIGN):
        tailscale_node.check_reach(host, UNSET, node)
    mark_built(records)
    tailscale_node.check_reach(host, UNSET, node)
    assert SIGN in host.warnings[0]


def change_ssh(monkeypatch, interface, port):
    monkeypatch.setattr(tailscale_node, "operator_session", lambda _host: Session("100.64.0.2", port, interface))
    node = Node("Running", prefs={"RunSSH": False, "Hostname": "old"})
    tailscale_node.correct(host := Scripted(), UNSET | {"ssh": True, "hostname": "new"}, node)
    return host


def test_ssh_is_not_changed_under_the_run(monkeypatch, records):
    with pytest.raises(HostError, match="--ssh=true --accept-risk=lose-ssh"):
        change_ssh(monkeypatch, "tailscale0", 22)
    mark_built(records)
    host = change_ssh(monkeypatch, "tailscale0", 22)
    assert (host.commands, len(host.warnings)) == (["tailscale set --hostname=new"], 1)


@pytest.mark.parametrize(("interface", "port"), [("eth0", 22), ("tailscale0", 2222)])
def test_ssh_is_changed_beside_the_run(monkeypatch, interface, port):
    assert "tailscale set --ssh=true --accept-risk=lose-ssh" in change_ssh(monkeypatch, interface, port).commands


@pytest.fixture
def resolver(monkeypatch):
    """127.0.0.1 stands for an address on the tailnet."""
    with socket.socket(type=socket.SOCK_DGRAM) as line:
        line.bind(("127.0.0.1", 0))
        line.settimeout(10)
        monkeypatch.setattr(tailnet_faults, "DNS_PORT", line.getsockname()[1])
        monkeypatch.setattr(tailnet_faults, "is_tailnet_address", "127.0.0.1".__eq__)
        monkeypatch.setattr(tailnet_faults, "_PATIENCE", 0)
        yield line


def fault_with(*resolvers):
    return tailnet_faults.silent_resolvers(Scripted(json.dumps({"Resolvers": [{"Addr": one} for one in resolvers]})))


def test_a_resolver_is_a_fault_only_while_it_is_silent(resolver):
    answering = threading.Thread(target=lambda: resolver.sendto(*resolver.recvfrom(512)))
    answering.start()
    assert fault_with("127.0.0.1") is None
    answering.join()
    assert 'tailscale_resolvers: ["127.0.0.1"]' in fault_with("127.0.0.1")


@pytest.mark.usefixtures("resolver")
def test_resolvers_beyond_the_tailnet_are_not_the_policys_concern():
    assert [fault_with(), fault_with("127.0.0.1", "https://dns.example/query")] == [None, None]
    assert tailnet_faults.silent_resolvers(Scripted("flag provided but not defined: -json")) is None
