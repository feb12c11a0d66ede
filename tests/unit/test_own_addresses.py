"""The addresses that a gateway's proxies refuse as its own."""

import json
import subprocess

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import own_addresses
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

pytestmark = pytest.mark.usefixtures("records")
CARD = [{"ifname": "eth0", "addr_info": [{"local": "10.0.0.5"}, {"local": "2001:db8::5"}]}]
OWN = "2001:db8::/64"


class BehindNat(Host):
    endpoints = None

    def has_program(self, _name):
        return True

    def run(self, *argv, **_options):
        # tailscale prints nothing there while its daemon is down.
        status = "" if self.endpoints is None else json.dumps({"Self": {"Addrs": self.endpoints or None}})
        return subprocess.CompletedProcess(argv, 0, json.dumps(CARD) if argv[0] == "ip" else status, "")


def look(endpoints, given=(), *, check=False, with_nat=True):
    host = BehindNat(check_mode=check)
    host.endpoints = endpoints
    return own_addresses.own_ranges(host, given, with_nat=with_nat), bool(host.changes)


def test_what_the_host_or_the_inventory_knows_is_not_recorded():
    endpoints = ["10.0.0.5:41641", "[2001:db8::77]:41641", "203.0.113.9:1"]
    assert look(endpoints, ["203.0.113.9"]) == ([OWN, "203.0.113.9/32"], False)


@pytest.mark.parametrize("later", [["203.0.113.9:2"], [], None])
def test_the_address_behind_nat_outlasts_an_outage(later):
    assert look(["203.0.113.9:1"]) == ([OWN, "203.0.113.9/32"], True)
    assert look(later) == ([OWN, "203.0.113.9/32"], False)


def test_a_check_shows_the_address_and_keeps_nothing():
    assert look(["203.0.113.9:1"], check=True) == ([OWN, "203.0.113.9/32"], True)
    assert look([]) == ([OWN], False)


def test_an_owner_can_leave_it_open_and_it_is_then_forgotten():
    look(["203.0.113.9:1"])
    assert [look(["203.0.113.9:1"], with_nat=False) for _run in range(2)] == [([OWN], True), ([OWN], False)]
    assert look([]) == ([OWN], False)


def test_the_oldest_of_many_addresses_is_forgotten():
    for number in range(own_addresses.MOST_REMEMBERED + 1):
        found, _changed = look([f"203.0.113.{number}:1"])
    assert set(found) == {OWN, *(f"203.0.113.{number + 1}/32" for number in range(own_addresses.MOST_REMEMBERED))}
