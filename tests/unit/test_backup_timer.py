"""The timer's module, and what the timer runs."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import database, reader, writer
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.rclone import Remote
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import backup_job as job
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import resident
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.files import read_record, write_record
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.modules import backup_timer, host_backup

from .backup_support import CANARY, SERIES, needs_programs, server_in
from .support import SECRET, snapshot

pytestmark = needs_programs


@pytest.fixture
def bare(tmp_path, monkeypatch, records):
    return server_in(tmp_path, monkeypatch)


@pytest.fixture
def server(bare, run_module):
    bare.signers.keep(run_module(backup_timer, **bare.options(keep=2))["signing_key"])
    return bare


def names(folder):
    return sorted(os.listdir(folder)) if folder.exists() else []


def error():
    return read_record("backup-timer")["error"]


def during_the_archive(monkeypatch, action):
    add_root = writer._Writer.add_root
    monkeypatch.setattr(writer._Writer, "add_root", lambda self, root: (add_root(self, root), action()))


def test_the_timer_is_set_up_once_and_shows_no_secret(bare, run_module):
    options, before = bare.options({"pass": SECRET}), snapshot(bare.root)
    assert run_module(backup_timer, check=True, **options)["changed"]
    assert snapshot(bare.root) == before
    first = run_module(backup_timer, **options)
    assert SECRET not in str(first)
    assert [path.name for path in bare.root.rglob("*.*") if path.is_file() and SECRET in path.read_text()] == [
        "upload.json"
    ]
    assert (bare.root / "etc/upload.json").stat().st_mode & 0o777 == 0o600
    assert read_record("backup-timer") | {"since": None} == {"since": None, "made": None, "error": None}
    assert not run_module(backup_timer, **options, trusted=[first["signing_key"]])["changed"]
    assert run_module(backup_timer, **options)["changes"] == ["the controller's copy of the key that signs backups"]


def test_the_program_needs_only_the_standard_library(server):
    folder = resident.command("backup").split()[-1]
    script = f"import sys; sys.path.insert(0, {folder!r}); import clawfleet._gateway.backup_job"
    subprocess.run([sys.executable, "-ISB", "-c", script], check=True)


def test_removing_it_leaves_the_archives_and_no_secret(server, run_module):
    job.run()
    before = names(server.archives)
    assert not run_module(backup_timer, name="gw", state="absent", fleet="theirs")["changed"]
    assert "Fleet fleet already backs" in run_module(backup_timer, **server.options(fleet="theirs"))["msg"]
    assert run_module(backup_timer, name="gw", state="absent")["changed"]
    assert [names(server.root / name) for name in ("etc", "units", "programs", "state/records")] == [
        [],
        [],
        [],
        ["backup.json"],
    ]
    assert names(server.archives) == before != []
    assert not run_module(backup_timer, name="gw", state="absent")["changed"]


def test_without_an_upload_the_remotes_secrets_go(server, run_module):
    run_module(backup_timer, **server.options(uploads=False))
    assert (job.run(), names(server.remote), "upload.json" in names(server.root / "etc")) == (0, [], False)


def test_the_newest_stay_and_the_remote_keeps_all(server):
    assert [job.run() for _ in range(3)] == [0, 0, 0]
    assert (len(names(server.remote)), names(server.archives)) == (6, names(server.remote)[2:])
    newest = SERIES.within(server.remote)[-1]
    server.signers.verify(newest)
    made = reader.read(str(newest), identities=server.owner.identity)["made"]
    assert read_record("backup") == {"made": made, "archive": newest.name}
    assert read_record("backup-timer")["made"] >= made


def test_an_archive_from_a_clock_that_was_ahead_does_not_push_the_new_one_out(server):
    server.archives.mkdir()
    for year in (2098, 2099):
        (server.archives / f"fleet.gw.{year}0101T000000Z.tar.gz.age").touch()
    job.make(Host())
    assert [path.name[9:13] for path in SERIES.within(server.archives)] == ["2027", "2099"]


def test_nothing_in_the_clear_is_ever_in_the_archives_folder(server, monkeypatch):
    with closing(sqlite3.connect(server.root / "home/.openclaw/history.sqlite")) as history:
        history.executescript(f"CREATE TABLE said(text); INSERT INTO said VALUES ('{CANARY}')")
    seen, expire = [], database._expire_leases

    def look():
        seen.extend(path.read_bytes() for path in server.archives.rglob("*") if path.is_file())

    monkeypatch.setattr(database, "_expire_leases", lambda copy: (look(), expire(copy)))
    during_the_archive(monkeypatch, look)
    assert job.run() == 0
    assert len(seen) > 1
    assert [content[:20] for content in seen if content and not content.startswith(b"age-encryption.org/")] == []


def test_a_database_too_large_for_memory_is_saved_too(server, monkeypatch):
    with closing(sqlite3.connect(server.root / "home/.openclaw/history.sqlite")) as history:
        history.execute("CREATE TABLE said(text)")
    places, expire = [], database._expire_leases
    monkeypatch.setattr(database, "MAX_MEMORY_BYTES", 100)
    monkeypatch.setattr(
        database, "_expire_leases", lambda copy: (places.extend(server.archives.rglob("copy")), expire(copy))
    )
    assert (job.run(), len(places), len(names(server.archives))) == (0, 1, 2)


def test_a_failed_upload_is_caught_up_and_nothing_goes_twice(server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    assert job.run() == 0
    succeeded, first = read_record("backup-timer")["made"], snapshot(server.remote)
    server.remote.rename(server.root / "away")
    server.remote.touch()
    assert job.run() == 1
    assert "was not uploaded" in error()
    assert read_record("backup-timer")["made"] == succeeded
    server.remote.unlink()
    (server.root / "away").rename(server.remote)
    sent, add = [], Remote.add
    monkeypatch.setattr(Remote, "add", lambda self, path: (sent.append(Path(path).name), add(self, path)))
    job.upload(Host())
    assert sent == names(server.archives)[:1:-1]
    assert snapshot(server.remote).items() > first.items()
    assert (job.run(), error()) == (0, None)


def test_what_arrived_unnoticed_on_a_remote_that_forbids_overwriting_counts(server, monkeypatch):
    job.run()
    run = Remote._run

    def only_looking(self, failure, command, *paths, **options):
        if command == "copyto":
            raise HostError("denied")
        return run(self, failure, command, *paths, **options)

    monkeypatch.setattr(Remote, "_run", only_looking)
    write_record(Host(), job.UPLOADS_RECORD, {})
    job.upload(Host())
    write_record(Host(), job.UPLOADS_RECORD, {})
    os.truncate(SERIES.within(server.remote)[0], 10)
    with pytest.raises(HostError, match="denied"):
        job.upload(Host())


def test_what_rclone_says_holds_no_secret(server):
    # This kind of remote repeats the option that it cannot use.
    with pytest.raises(HostError, match=r"could not be listed: .*\*{8}") as raised:
        Remote.of({"type": "local", "path": "/", "copy_links": SECRET}).names()
    assert SECRET not in str(raised.value)


def test_it_stops_before_the_disk_is_full_and_keeps_the_old_ones(server, monkeypatch):
    job.run()
    before, sizes = names(server.archives), []
    (server.workspaces / "large").write_bytes(os.urandom(20 * 2**20))

    def disk_usage(_path):
        sizes.append(sum(path.stat().st_size for path in server.archives.rglob("*")))
        return SimpleNamespace(total=100 * 2**20, free=15 * 2**20 - sizes[-1])

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    assert job.run() == 1
    assert "would leave less than 10 MB free" in error()
    assert (names(server.archives), max(sizes) < 7 * 2**20) == (before, True)


def test_what_a_power_cut_left_is_cleared(server):
    (server.archives / ".draft-old").mkdir(parents=True)
    (server.archives / "fleet.gw.20260101T000000Z.tar.gz.age.sig").touch()
    job.run()
    assert len(names(server.archives)) == 2


@pytest.mark.parametrize(
    ("record", "said"),
    [(("upgrade", {"to": "2027.1.1"}), "An upgrade"), (("restore", {"finished": False}), "A restore")],
)
def test_state_that_is_half_changed_is_not_saved(server, record, said):
    write_record(Host(), *record)
    assert (job.run(), error().startswith(said), names(server.archives)) == (1, True, [])


@pytest.mark.parametrize("lapsed", [False, True])
def test_it_waits_for_a_run_of_any_fleet_but_not_for_a_dead_one(server, monkeypatch, lapsed):
    monkeypatch.setattr(job, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(job, "QUIET_SECONDS", 0)
    (claim := server.root / "run/clawfleet-theirs.run").write_text("a run")
    if lapsed:
        os.utime(claim, (1, 1))
        with claim.open() as long_step:
            fcntl.flock(long_step, fcntl.LOCK_EX)
            assert job.run() == 1
    assert (job.run(), len(names(server.archives))) == ((0, 2) if lapsed else (1, 0))


def test_it_starts_again_when_a_run_came_between(server, monkeypatch):
    monkeypatch.setattr(job, "QUIET_SECONDS", 0)
    claim, saved = server.root / "run/clawfleet-fleet.run", []

    def a_run():
        if not claim.exists():
            claim.touch()
            (server.root / "home/.openclaw/from-the-run").touch()

    during_the_archive(monkeypatch, a_run)
    assert job.run() == 0
    (archive,) = SERIES.within(server.archives)
    reader.read(str(archive), lambda _root, entry, _: saved.append(entry.name), identities=server.owner.identity)
    assert any(name.endswith("/from-the-run") for name in saved)


def test_being_stopped_is_noted_and_leaves_no_draft(server, monkeypatch):
    during_the_archive(monkeypatch, job._stop)
    with pytest.raises(SystemExit):
        job.run()
    assert ("cut off" in error(), names(server.archives)) == (True, [])


def test_a_key_that_age_refuses_is_named_as_the_cause(server):
    settings = Path(job.SETTINGS_PATH)
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"encrypt_to": ["age1" + "q" * 58]}))
    (server.workspaces / "large").write_bytes(os.urandom(2**21))
    assert (job.run(), names(server.archives)) == (1, [])
    assert "could not be encrypted" in error()


def test_the_playbooks_module_signs_only_with_the_timers_key(bare, run_module):
    dest = bare.root / "fleet.gw.20270101T000000Z.tar.gz.age"
    options = {
        key: value for key, value in bare.options(dest=str(dest)).items() if key not in ("uploads", "host_secrets")
    }
    assert "Run site.yml" in run_module(host_backup, **options)["msg"]
    run_module(backup_timer, **bare.options())
    made = run_module(host_backup, **options)
    bare.signers.keep(made["signing_key"])
    bare.signers.verify(dest)
    run_module(host_backup, **options, state="copied", made=made["made"])
    assert (read_record("backup")["made"], list(bare.root.glob("*.age*"))) == (made["made"], [])
