"""Why a host cannot be used."""

from __future__ import annotations

from dataclasses import replace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import cgroups
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.iptables import OtherRules, parse_other_rules
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.preflight import Needs, System, judge

from .support import Data

FIT = System("debian", "12", "x86_64", systemd=True, root=True, snap_docker=False, memory_mb=1800, cpus=2)
NEEDS = Needs(docker=True, minimum_memory_mb=1800, minimum_cpus=2, memory_limits=True, ufw=True, fleet="ours")
REJECT, UFW = "-A INPUT -j REJECT --reject-with icmp-host-prohibited", "-A INPUT -j ufw-before-input"
TO_ORACLE = "-A OUTPUT -d 169.254.0.0/16 -j InstanceServices"
ON_ORACLE = OtherRules(REJECT, oracle_saved=True, oracle_loaded=True)


def objections_to(change: Data, *, docker: bool = True) -> list[str]:
    found: list[str] = judge(replace(FIT, **change), replace(NEEDS, docker=docker)).refusals
    return found


@pytest.mark.parametrize(
    "change", [{}, {"version": None}, {"machine": "aarch64"}, {"distribution": "ubuntu", "version": "24.04"}]
)
def test_fit(change: Data) -> None:
    assert objections_to(change) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": "9"}, "debian 9"),
        ({"distribution": "ubuntu", "version": "22.04"}, "ubuntu 22.04"),
        ({"distribution": "alpine", "version": "3.21_alpha"}, "alpine"),
        ({"machine": "armv7l"}, "armv7l"),
        ({"systemd": False}, "systemd"),
        ({"root": False}, "become"),
        ({"snap_docker": True}, "snap remove docker"),
        ({"memory_mb": 960}, "openclaw_minimum_memory_mb"),
        ({"packages": frozenset({"iptables-persistent"})}, "beside iptables-persistent"),
        ({"packages": frozenset({"iptables-persistent"}), "rules": ON_ORACLE}, 'persistent. Follow "Oracle Cloud"'),
        ({"fleet": "old"}, "built with fleet_name old"),
        ({"cpus": 1}, "sandbox.cpus"),
    ],
)
def test_unfit(change: Data, words: str) -> None:
    [objection] = objections_to(change)
    assert words in objection
    assert objections_to({**change, "built": True}) == [objection]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"can_limit_memory": False}, "cgroup_enable=memory"),
        ({"rules": OtherRules(REJECT)}, "proxy. Delete it"),
        ({"rules": ON_ORACLE}, 'proxy. Follow "Oracle Cloud"'),
        ({"rules": OtherRules(oracle_saved=True)}, "are not loaded"),
    ],
)
def test_a_flaw_refuses_a_new_host_and_warns_on_a_built_one(change, words):
    new, built = (judge(replace(FIT, **change, built=built), NEEDS) for built in (False, True))
    [flaw] = new.refusals
    assert words in flaw
    assert (new.warnings, built.refusals, built.warnings) == ([], [], [flaw])
    assert judge(replace(FIT, **change), Needs()).refusals == []


@pytest.mark.parametrize(
    ("name", "text", "can"),
    [
        ("cgroup.controllers", "cpuset cpu io memory pids\n", True),
        ("cgroup.controllers", "cpuset cpu io pids\n", False),
        ("memory/memory.limit_in_bytes", "1\n", True),
        ("memory/left-by-an-unmount", "", False),
    ],
)
def test_the_memory_cgroup_is_found_in_either_version(tmp_path, monkeypatch, name, text, can):
    monkeypatch.setattr(cgroups, "CGROUPS", str(tmp_path))
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    assert cgroups.can_limit_memory() == can


@pytest.mark.parametrize(
    ("live", "found"),
    [
        ([REJECT], REJECT),
        ([REJECT, UFW], REJECT),
        ([UFW, REJECT], None),
        (['-A INPUT -m comment --comment "the rest" -j DROP'], '-A INPUT -m comment --comment "the rest" -j DROP'),
        (["-P INPUT DROP", "-A INPUT -s 192.0.2.7/32 -j DROP", "-A INPUT -j DROPLIST", "-A FORWARD -j REJECT"], None),
    ],
)
def test_only_a_rule_for_every_packet_in_front_of_ufw_is_in_the_way(live, found):
    assert parse_other_rules("\n".join(live), "").catch_all == found


def test_oracles_rules_count_where_they_are_hooked_in():
    assert parse_other_rules(f"{REJECT}\n{TO_ORACLE}\n", f"*filter\n{TO_ORACLE}\n") == ON_ORACLE
    assert parse_other_rules("-N InstanceServices\n", f"#{TO_ORACLE}\n") == OtherRules()


def test_a_vps_may_keep_its_snap_docker() -> None:
    assert objections_to({"snap_docker": True}, docker=False) == []
