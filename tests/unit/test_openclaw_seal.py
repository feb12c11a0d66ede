"""Damage to an install, as the survey sees it and as verification does."""

from __future__ import annotations

import subprocess
import time
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import openclaw_gateway
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import seal as seals
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.cli import NoVerdictError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.running import install_check


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "dep/lib").mkdir(parents=True)
    for name in ("main.js", "dep/lib/a b.js", "dep/lib/c.js"):
        (tmp_path / name).write_text("one")
    (tmp_path / "link").symlink_to("main.js")
    seals.seal(Host(), str(tmp_path))
    # File times move in steps of a few milliseconds.
    time.sleep(0.02)
    return str(tmp_path)


def do(folder, script):
    subprocess.run(script, shell=True, cwd=folder, check=True)


@pytest.mark.parametrize(
    ("damage", "flaw", "verdict"),
    [
        ("true", None, "pass"),
        ("touch main.js; cp -p dep/lib/c.js x; mv x dep/lib/c.js", None, "pass"),
        ("cp -p main.js x; printf two > main.js; touch -r x main.js; rm x", "main.js was changed", "fail"),
        ("rm -r dep", "dep is missing", "fail"),
        ("mkdir dep/new; touch dep/new/a", "dep/new was added", "fail"),
        ("touch a b c d e", "a was added, b was added, c was added, and 2 more", "fail"),
        ("chmod 666 main.js", "main.js was changed", "pass"),
        ("ln -sf dep/lib/c.js link", "link was changed", "pass"),
        (f"rm {seals.SUMS}", seals.UNSEALED, "unproven"),
        ('rm -r "$PWD"', "absent", "fail"),
    ],
)
def test_damage(folder, damage, flaw, verdict):
    do(folder, damage)
    assert seals.flaw(Host(check_mode=True), folder) == flaw
    assert install_check(Host(), folder).verdict == verdict


def test_only_files_whose_time_moved_are_read_and_a_real_run_notes_their_new_time(folder, monkeypatch):
    read, sum_line = [], seals._sum_line
    monkeypatch.setattr(seals, "_sum_line", lambda *place: read.append(place[1]) or sum_line(*place))
    do(folder, "touch main.js")
    hosts = (Host(check_mode=True), Host(), Host(check_mode=True))
    assert [seals.flaw(host, folder) for host in hosts] == [None] * 3
    assert [host.has_chores for host in hosts] == [True, False, False]
    assert read == ["main.js"] * 2


@pytest.mark.parametrize(
    ("damage", "error", "check_mode", "stops"),
    [
        ("rm -r dep", HostError, True, False),
        ("rm -r dep", NoVerdictError, False, True),
        ("true", NoVerdictError, True, True),
        (f"rm {seals.SUMS}", NoVerdictError, True, False),
        (f"rm {seals.SUMS}", HostError, True, True),
    ],
)
def test_a_damaged_install_does_not_stop_the_run_that_mends_it(folder, monkeypatch, damage, error, check_mode, stops):
    def refuse(**_):
        raise error

    do(folder, damage)
    monkeypatch.setattr(openclaw_gateway, "folders_in", lambda _: [folder])
    files = SimpleNamespace(validate=refuse, user=None)
    try:
        openclaw_gateway.validate(Host(check_mode=check_mode), files, [], plugins_missing=False)
    except HostError:
        assert stops
    else:
        assert not stops
