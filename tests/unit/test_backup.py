"""What a restore accepts, and which archive it takes."""

from __future__ import annotations

import os
import pwd
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import reader as archive
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import state_backup
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import unpacker as archive_unpacker
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import host_restore as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import revocations, versions
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.backup_scope import (
    identity,
    refuse_misfit,
    series_of,
)
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import acl
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.files import write_record
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import ROOT, Host
from ansible_collections.clawfleet.sandbox.plugins.modules import host_backup, host_restore
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import backup_store
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.backup_step import scope_of

from .support import Data, RunModule, needs_root, sound, with_scout

# Written by the first release that made backups. Never make it again: it stands for the archives that users have.
FORMAT_1 = str(Path(__file__).with_name("data") / "format-1.tar.gz")
VPS = {"name": "vps", "shared_folder": "/var/tmp/shared", "src": FORMAT_1}


@pytest.fixture
def shared(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The archive's folder, moved into the test's own, on a host whose accounts and units are left alone."""
    folder, place, is_occupied = tmp_path / "shared", archive_unpacker._Place, backend.is_occupied
    monkeypatch.setattr(archive_unpacker, "_Place", lambda _: place(str(folder)))
    monkeypatch.setattr(backend, "is_occupied", lambda _: is_occupied(str(folder)))
    exists = os.path.exists
    monkeypatch.setattr(os.path, "exists", lambda path: exists(folder if path == VPS["shared_folder"] else path))
    monkeypatch.setattr(backend, "prepare_vps", lambda *_: ROOT)
    monkeypatch.setattr(backend.systemd, "show_unit", lambda *_: SimpleNamespace(loaded=False))
    return folder


@needs_root
def test_an_archive_of_format_1_is_restored(run_module: RunModule, shared: Path) -> None:
    assert run_module(host_restore, check=True, **VPS)["changed"]
    assert not shared.exists()
    assert run_module(host_restore, **VPS)["moved_aside"] == []
    plan = shared / "notes/plan.txt"
    assert (shared / "link").read_text() == "Kept by format 1.\n"
    assert plan.samefile(shared / "twin")
    assert (plan.stat().st_uid, stat.S_IMODE(shared.stat().st_mode)) == (pwd.getpwnam("daemon").pw_uid, 0o2770)
    with plan.open() as file:
        assert "user:bin:r--" in acl.read(file.fileno())["SCHILY.acl.access"]
    assert os.listxattr(shared) == ["system.posix_acl_default"]


@needs_root
def test_a_second_restore_keeps_later_work_unless_told_to_replace_it(run_module: RunModule, shared: Path) -> None:
    run_module(host_restore, **VPS)
    (shared / "later").touch()
    assert not run_module(host_restore, **VPS)["changed"]
    (aside,) = run_module(host_restore, **VPS, replace=True)["moved_aside"]
    assert (Path(aside, "later").exists(), (shared / "later").exists()) == (True, False)


@needs_root
def test_an_archive_is_restored_again_once_its_data_is_gone(run_module: RunModule, shared: Path) -> None:
    run_module(host_restore, **VPS)
    shutil.rmtree(shared)
    run_module(host_restore, **VPS)
    assert (shared / "twin").exists()


@needs_root
@pytest.mark.usefixtures("records")
@pytest.mark.parametrize(("wanted", "stays"), [("2026.9.5", False), ("2026.9.6", True)])
def test_only_the_wanted_version_stays_to_start_on_restored_state(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, wanted: str, *, stays: bool
) -> None:
    (command := tmp_path / "openclaw").touch()
    monkeypatch.setattr(backend, "COMMAND", str(command))
    monkeypatch.setattr(backend, "halt", lambda _: None)
    monkeypatch.setattr(state_backup, "FOLDER", str(tmp_path))
    write_record(Host(), "gateway", {"config": "/config"})
    write_record(Host(), "openclaw", {"version": "2026.9.6"})
    backend.make_way(Host(), {"version": wanted}, {"user": "openclaw"})
    assert (command.exists(), versions.version_in_use() is not None) == (stays, stays)


@needs_root
def test_data_that_is_there_is_not_replaced_unasked(run_module: RunModule, shared: Path, records: Path) -> None:
    shared.mkdir()
    (shared / "theirs").touch()
    result = run_module(host_restore, **VPS)
    assert "restore_replace=true" in result["msg"]
    assert (result["changed"], os.listdir(shared), records.exists()) == (False, ["theirs"], False)


@needs_root
@pytest.mark.usefixtures("shared")
def test_marks_of_revocation_add_up(run_module: RunModule) -> None:
    revocations.set_marks(Host(), "fleet", {"since@gw"})
    run_module(host_restore, **VPS)
    assert revocations.all_marks() == {"fleet": ["since@gw", "spy@gw"]}


def gateway() -> Data:
    return scope_of("gw", sound(with_scout())["gw"]) | {"version": "2026.9.5"}


def test_an_archive_cannot_choose_where_it_is_written() -> None:
    host, state = Host(), "/home/openclaw/.openclaw"
    assert backend.chosen_roots(host, {"roots": ["/etc/cron.d", state]}, gateway()) == [state]
    assert "/etc/cron.d" in host.warnings[0]


@pytest.mark.parametrize(
    ("difference", "said"),
    [
        ({"name": "other"}, "a backup of other of fleet fleet, not of gw"),
        ({"fleet": "theirs"}, "of fleet theirs"),
        ({"home": "/srv/claw"}, "openclaw_home: /srv/claw"),
        ({"openclaw": "2026.10.1"}, "Set openclaw_version to 2026.10.1"),
    ],
)
def test_an_archive_that_does_not_fit_is_refused(difference: Data, said: str) -> None:
    manifest = identity(gateway()) | {"openclaw": "2026.9.5"}
    refuse_misfit("a.tar.gz", manifest, gateway())
    with pytest.raises(HostError, match=said):
        refuse_misfit("a.tar.gz", manifest | difference, gateway())


def test_the_newest_of_that_very_host_is_taken_and_only_its_own_are_pruned(tmp_path: Path) -> None:
    own = [tmp_path / f"fleet.gw.2026010{day}T000000Z.tar.gz" for day in (1, 2, 3)]
    others = [tmp_path / f"{name}.20270101T000000Z.tar.gz" for name in ("fleet.gw-2", "theirs.gw", "fleet.gw.copy")]
    for path in [*others, *reversed(own)]:
        path.touch()
    series = series_of(gateway())
    assert backup_store.choose(tmp_path, series) == own[-1]
    assert series.prune(tmp_path, 0) == []
    series.prune(tmp_path, 2)
    assert set(tmp_path.iterdir()) == {*others, *own[1:]}
    with pytest.raises(HostError, match="no backup of gw in"):
        backup_store.choose(tmp_path / "mistyped", series)


@needs_root
def test_a_backup_counts_only_once_it_is_copied(run_module: RunModule, tmp_path: Path, records: Path) -> None:
    dest, home = tmp_path / "saved.tar.gz", tmp_path / "home"
    options = {"name": "gw", "user": "claw", "home": str(home), "dest": str(dest)}
    assert "nothing to back up" in run_module(host_backup, **options)["msg"]
    folders = [home / name for name in (".openclaw", "shared", "workspaces")]
    for folder in folders:
        folder.mkdir(parents=True)
    assert run_module(host_backup, check=True, **options)["changed"]
    assert not dest.exists()
    made = run_module(host_backup, **options)["made"]
    assert (archive.read(str(dest))["made"], records.exists()) == (made, False)
    assert set(map(str, folders)) <= set(archive.read(str(dest))["roots"])
    assert "was left alone" in run_module(host_backup, **options)["msg"]
    run_module(host_backup, **options, state="copied")
    assert (made in (records / "backup.json").read_text(), dest.exists()) == (True, False)
