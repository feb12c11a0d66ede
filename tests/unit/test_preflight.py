"""Why a host cannot be used."""

from __future__ import annotations

from dataclasses import replace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.preflight import System, objections

from .support import Data

FIT = System("debian", "12", "x86_64", systemd=True, root=True, snap_docker=False, memory_mb=1800, cpus=2)


def objections_to(change: Data, *, docker: bool = True) -> list[str]:
    found: list[str] = objections(
        replace(FIT, **change), docker=docker, minimum_memory_mb=1800, minimum_cpus=2, ufw=True, fleet="ours"
    )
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
        ({"fleet": "old"}, "built with fleet_name old"),
        ({"cpus": 1}, "sandbox.cpus"),
    ],
)
def test_unfit(change: Data, words: str) -> None:
    [objection] = objections_to(change)
    assert words in objection


def test_a_vps_may_keep_its_snap_docker() -> None:
    assert objections_to({"snap_docker": True}, docker=False) == []
