"""Which changes of version are let through, and what a run does with one that was cut off."""

from __future__ import annotations

from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import openclaw_upgrade as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import release as openclaw_release
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import upgrade as upgrades
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import versions
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.files import write_record
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

from .support import needs_root

OLD, NEW = "2026.9.5", "2026.9.6"
pytestmark = [needs_root, pytest.mark.usefixtures("records")]


def gateway_on(version: str, phase: str | None = None) -> None:
    write_record(Host(), "gateway", {"config": "/config"})
    write_record(Host(), "openclaw", {"version": version})
    if phase:
        write_record(Host(), "upgrade", {"from": OLD, "to": NEW, "phase": phase, "was_running": False})


@pytest.mark.parametrize(
    ("running", "phase", "wanted", "said"),
    [
        (OLD, None, NEW, "needs a backup"),
        (OLD, "saving", NEW, "unfinished upgrade"),
        (OLD, "undoing", NEW, "unfinished upgrade"),
        (OLD, "switching", OLD, "unfinished upgrade"),
        (NEW, None, OLD, "cannot read"),
        (NEW, None, "2026.10.1", "needs a backup"),
        (NEW, None, "2026.9.4", f"to {OLD} or a later release"),
    ],
)
def test_no_switch_outside_the_transaction(running: str, phase: str | None, wanted: str, said: str) -> None:
    gateway_on(running, phase)
    with pytest.raises(HostError, match=said):
        upgrades.refuse_unguarded_switch(Host(), wanted)


def test_a_first_install_the_same_version_and_a_begun_upgrade_pass() -> None:
    host = Host()
    upgrades.refuse_unguarded_switch(host, NEW)
    gateway_on(OLD)
    upgrades.refuse_unguarded_switch(host, OLD)
    gateway_on(OLD, "switching")
    upgrades.refuse_unguarded_switch(host, NEW)
    assert host.changes == []


def test_a_check_run_shows_the_switch_as_a_change() -> None:
    gateway_on(OLD)
    upgrades.refuse_unguarded_switch(host := Host(check_mode=True), NEW)
    assert [(change.before, change.after) for change in host.changes] == [(OLD, NEW)]


@pytest.mark.parametrize(
    ("phase", "wanted", "put_back", "goes_on"),
    [
        ("saving", NEW, False, False),
        ("saving", OLD, False, False),
        ("switching", NEW, False, True),
        ("switching", OLD, True, False),
        ("undoing", NEW, True, False),
        ("undoing", OLD, True, False),
    ],
)
def test_after_a_killed_run(
    monkeypatch: pytest.MonkeyPatch, phase: str, wanted: str, *, put_back: bool, goes_on: bool
) -> None:
    undone = []
    monkeypatch.setattr(backend, "put_back", lambda _host, _user, upgrade: undone.append(upgrade) or [])
    gateway_on(OLD, phase)
    assert backend.prepare(Host(), {"version": wanted, "user": "root"}) == {"needed": wanted == NEW}
    assert (bool(undone), bool(versions.under_way())) == (put_back, goes_on)
    if phase == "switching":
        assert (undone[0] if undone else versions.under_way())["keep_new_state"]


def test_pruning_keeps_what_the_two_commands_use(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(openclaw_release, "PREFIX", str(tmp_path))
    used = ["node-24.16.0", "openclaw-2026.9.50", "openclaw-2026.9.6"]
    for name in [*used, "plugin", "node-22.1.0", "openclaw-2026.9.5", ".build-x"]:
        (tmp_path / name).mkdir()
    openclaw_release.prune(Host(), " ".join(f"{tmp_path}/{name}/program" for name in used))
    assert sorted(path.name for path in tmp_path.iterdir()) == [*used, "plugin"]
