"""The order of ufw's rules: SSH is open on any card and closed to containers, after each step and at the end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.ufw import Firewall, Rule
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.ufw_steps import Step, outcome, steps
from hypothesis import example, given
from hypothesis import strategies as st

MARK = "clawfleet:ours:"
SSH, RANGE = Rule(None, "22", comment=f"{MARK}ssh"), Rule(None, "2000:3000", comment=f"{MARK}allow")
BRIDGE = Rule("docker0", "2222", address="172.17.0.1", comment=f"{MARK}vps")
CONTAINERS = ("docker0", "docker_gwbridge", "br-0123456789ab", "claw-0123456789", "podman0")
Families = list[list[Rule]]


def plan(families: Families, wanted: Sequence[Rule], uplink: str = "eth0") -> list[Step]:
    rules = list(dict.fromkeys(rule for family in families for rule in family))
    firewall = Firewall(rules, enabled=True, default_incoming="deny", in_force=True, by_family=families)
    return steps(firewall, wanted, mark=MARK, uplinks=[uplink], bridges=["docker0", "podman0", "br0"])


def states(families: Families, planned: list[Step]) -> Iterator[Families]:
    """As ufw 0.36 does it: a rule that differs only in action or comment takes the other's place."""
    for verb, rule in planned:
        after = []
        for version, family in zip((4, 6), families, strict=True):
            if verb == "delete":
                after.append([one for one in family if (one.match, one.action) != (rule.match, rule.action)])
            elif rule.match in [one.match for one in family]:
                after.append([rule if one.match == rule.match else one for one in family])
            else:
                after.append(family if rule.address and version == 6 else [*family, rule])
        yield (families := after)


def built(wanted: Sequence[Rule], start: Sequence[Rule] = (), uplink: str = "eth0") -> Families:
    families = [list(start), [rule for rule in start if not rule.address]]
    families = [families, *states(families, plan(families, wanted, uplink))][-1]
    assert plan(families, wanted, uplink) == []
    return families


def admits(rules: list[Rule], interface: str, port: int) -> bool:
    matching = (one for one in rules if fnmatch(interface, (one.interface or "+").replace("+", "*")))
    return next((one.action == "allow" for one in matching if one.covers(port, "tcp")), False)


def test_any_card_is_admitted_and_no_container() -> None:
    for family in built([SSH, RANGE]):
        assert all(admits(family, card, port) for card in ("eth0", "ens3", "wan0") for port in (22, 2500))
        assert not any(admits(family, bridge, port) for bridge in CONTAINERS for port in (22, 2500))
        assert "eth0" not in [rule.interface for rule in family]


def test_a_host_with_rules_for_its_card_only_gains_rules() -> None:
    released = [replace(SSH, interface="eth0"), replace(RANGE, interface="eth0")]
    assert {verb for verb, _ in plan([released, released], [released[0], SSH, RANGE])} == {"add"}
    mended = built([released[0], SSH, RANGE], released)
    assert admits(mended[0], "ens3", 22)
    assert plan(mended, [released[0], SSH, RANGE], uplink="ens3") == []


def test_a_service_that_is_no_longer_public_loses_every_rule() -> None:
    start = built([SSH, RANGE], [replace(RANGE, interface="eth0")])[0]
    assert built([SSH], start) == built([SSH])


@pytest.mark.parametrize("uplink", ["br-lan", "br0"])
def test_an_uplink_that_is_a_bridge_is_admitted(uplink: str) -> None:
    rules = built([SSH], built([SSH])[0], uplink)[0]
    assert [admits(rules, name, 22) for name in (uplink, "br-0123456789ab")] == [True, False]


@pytest.mark.parametrize("way_in", ["docker0", "podman0"])
def test_an_operator_who_comes_from_a_container_is_admitted(way_in: str) -> None:
    rules = built([SSH, replace(SSH, interface=way_in)], built([SSH])[0])[0]
    assert [name for name in CONTAINERS if admits(rules, name, 22)] == [way_in]


def test_a_later_bridge_inside_a_public_range_gets_ahead_of_its_denials() -> None:
    rules = built([SSH, RANGE, BRIDGE], built([SSH, RANGE])[0])[0]
    assert [admits(rules, "docker0", port) for port in (2222, 2223)] == [True, False]


@pytest.mark.parametrize("action", ["allow", "limit"])
def test_an_owners_rule_is_not_rewritten_and_ssh_does_not_depend_on_it(action: str) -> None:
    theirs = Rule(None, "22", action=action)
    assert built([SSH], [theirs])[0] == [theirs, replace(SSH, interface="eth0")]


def test_the_outcome_has_the_order_that_ufw_would() -> None:
    start = [SSH, Rule(None, "any", "any", action="deny")]
    assert outcome(start, plan([start, start], [SSH])) == built([SSH], start)[0]


WHOLE = built([SSH, RANGE, BRIDGE])[0]
TAMPERED = [replace(rule, action="deny" if rule.admits else "allow") for rule in WHOLE]
MOVED_BEHIND = [SSH, replace(SSH, interface="br-+", action="deny")]
DRIFTED = st.lists(st.sampled_from(WHOLE + TAMPERED), unique_by=lambda rule: rule.match)


@example([], MOVED_BEHIND, "br-lan")
@example([replace(SSH, interface="br-+"), replace(SSH, action="deny")], MOVED_BEHIND, "br-lan")
@given(DRIFTED, DRIFTED, st.sampled_from(["eth0", "br-lan"]))
def test_no_step_locks_out_and_any_drift_is_mended(four: list[Rule], six: list[Rule], uplink: str) -> None:
    wanted, start = [SSH, RANGE, BRIDGE], [four, [rule for rule in six if not rule.address]]
    history = [start, *states(start, plan(start, wanted, uplink))]
    for version in (0, 1):
        open_now = [admits(families[version], uplink, 22) for families in history]
        assert open_now == sorted(open_now)
        assert open_now[-1]
        assert not any(admits(history[-1][version], name, port) for name in CONTAINERS for port in (22, 2500))
    assert admits(history[-1][0], "docker0", 2222)
    assert plan(history[-1], wanted, uplink) == []


@pytest.mark.parametrize(("before", "after"), [([], [SSH]), ([SSH, RANGE], []), ([RANGE], [RANGE, BRIDGE])])
def test_no_step_lets_a_container_in(before: list[Rule], after: list[Rule]) -> None:
    start = built(before)
    history = list(states(start, plan(start, after)))
    assert history
    assert not any(admits(one[0], name, port) for one in history for name in CONTAINERS for port in (22, 2500))
