"""Saving and restoring hostile folders and live databases, on real files."""

from __future__ import annotations

import gzip
import io
import json
import os
import sqlite3
import stat
import subprocess
import tarfile
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import reader as archives
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import writer as archive_writer
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.state_folder import StateFolder
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.unpacker import unpack
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import acl
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host

from .support import needs_root

pytestmark = needs_root
HEIR = Account("heir", 4242, 4243, "/")
ACL = {"SCHILY.acl.access": "user::rw-,user:daemon:r--,group::---,group:mail:rw-,mask::rw-,other::---"}
DEFAULT_ACL = {"SCHILY.acl.default": "user::rwx,group::rwx,other::---"}


@pytest.fixture
def top(tmp_path: Path) -> Path:
    (tmp_path / "top").mkdir()
    return tmp_path / "top"


def save(top: Path, host: Host | None = None) -> Path:
    archive = top.with_name("saved.tar.gz")
    archive_writer.write(host or Host(), str(archive), [str(top)], {}, StateFolder(str(top)))
    return archive


def restore(archive: Path, top: Path, host: Host | None = None) -> list[str]:
    roots = [str(top)]
    return unpack(host or Host(), str(archive), roots, heir=lambda _: HEIR, make_way=lambda: None, keep_old=roots)


def names(archive: Path, top: Path) -> list[str]:
    with tarfile.open(archive) as tar:
        return [name.removeprefix(f"files{top}/") for name in tar.getnames()[2:-1]]


def picture(top: Path) -> dict[str, object]:
    found: dict[str, object] = {}
    for path in [top, *top.rglob("*")]:
        facts = path.lstat()
        content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        attributes = {
            name: os.getxattr(path, name, follow_symlinks=False) for name in os.listxattr(path, follow_symlinks=False)
        }
        access = (facts.st_mode, facts.st_uid, facts.st_gid, attributes)
        found[str(path.relative_to(top))] = (access, facts.st_nlink, int(facts.st_mtime), content)
    return found


def test_everything_comes_back_as_it_was_and_the_old_is_kept(top: Path) -> None:
    (top / "deep" / ("long" * 60)).mkdir(parents=True)
    for name in ("plain", "new\nline", "📦", os.fsdecode(b"latin-\xe9"), "-rf", "deep/inner"):
        (top / name).write_bytes(os.fsencode(name) * 3)
    (top / "large").write_bytes(os.urandom(2**21 + 5))
    (top / "link").symlink_to("../nowhere/")
    os.link(top / "plain", top / "deep/twin")
    os.chown(top / "plain", 1, 8)
    os.utime(top / "-rf", (-5, -5))
    acl.write(str(top / "large"), ACL)
    acl.write(str(top), DEFAULT_ACL)
    top.chmod(0o2770)
    before, archive = picture(top), save(top)
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600

    (top / "later").write_text("made after the backup")
    (old,) = restore(archive, top)
    assert picture(top) == before
    assert Path(old, "later").read_text() == "made after the backup"
    assert stat.S_IMODE(Path(old).parent.stat().st_mode) == 0o700


def test_a_mounted_volume_is_filled_from_within(top: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(top))
    (top / "early").write_text("words")
    acl.write(str(top), DEFAULT_ACL)
    os.chown(top, 1, 1)
    top.chmod(0o2770)
    archive, inode = save(top), top.stat().st_ino
    early = picture(top)["early"]
    (top / "later").touch()
    (old,) = restore(archive, top)
    assert (picture(top)["early"], sorted(os.listdir(old))) == (early, ["early", "later"])
    assert sorted(top.iterdir()) == [Path(old).parent, top / "early"]

    archive.write_bytes(archive.read_bytes()[:-9])
    with pytest.raises(HostError, match="is damaged"):
        restore(archive, top)
    assert (top.stat().st_ino, top.stat().st_uid, stat.S_IMODE(top.stat().st_mode)) == (inode, 1, 0o2770)


def test_a_file_that_looks_like_a_mount_point_is_replaced(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (key := tmp_path / "key").write_text("saved")
    archive = save(key)
    key.write_text("later")
    monkeypatch.setattr(os.path, "ismount", lambda _: True)
    restore(archive, key)
    assert key.read_text() == "saved"


def test_a_folder_of_many_files_comes_back_whole(top: Path) -> None:
    for number in range(600):
        (top / f"{number % 3}").mkdir(exist_ok=True)
        (top / f"note-{number}").write_text(str(number))
        os.link(top / f"note-{number}", top / f"{number % 3}/twin-{number}")
    acl.write(str(top / "1"), DEFAULT_ACL)
    os.utime(top / "1", (5, 5))
    before = picture(top)
    restore(save(top), top)
    assert picture(top) == before


def test_owners_and_acls_follow_names_not_numbers(top: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name, uid in (("known", 1), ("orphan", 54321)):
        (top / name).touch()
        os.chown(top / name, uid, uid)
    (top / "orphan").chmod(0o6755)
    acl.write(str(top / "known"), ACL)
    archive, host = save(top), Host()
    with monkeypatch.context() as other_host:
        other_host.setattr(acl, "number_of", lambda _, name: {"root": 0, "daemon": 2}.get(name))
        restore(archive, top, host)
    known, orphan = (top / "known").stat(), (top / "orphan").stat()
    assert (known.st_uid, orphan.st_uid, orphan.st_gid, stat.S_IMODE(orphan.st_mode)) == (2, 4242, 4243, 0o755)
    with (top / "known").open() as file:
        assert list(acl.read(file.fileno()).values()) == ["user::rw-,user:bin:r--,group::---,mask::rw-,other::---"]
    assert "uid 54321" in host.warnings[0]


def test_no_link_is_followed_either_way(top: Path, tmp_path: Path) -> None:
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret").write_text("planted-secret")
    (top / "to-folder").symlink_to(outside)
    (top / "to-file").symlink_to(outside / "secret")
    os.chown(top / "to-file", 1, 1, follow_symlinks=False)
    (top / "folder").mkdir()
    (top / "folder/secret").write_text("harmless")
    os.mkfifo(top / "pipe")
    before, archive = picture(outside), save(top)
    assert b"planted-secret" not in gzip.decompress(archive.read_bytes())

    (top / "folder").rename(top / "moved")
    (top / "folder").symlink_to(outside)
    restore(archive, top)
    assert picture(outside) == before
    assert (top / "folder/secret").read_text() == "harmless"


def test_a_file_that_becomes_a_link_after_the_look_is_not_followed(
    top: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "secret").write_text("planted-secret")
    (top / "bait").write_text("harmless words")
    os.chown(top / "bait", 1, 0)

    def swap(_kind: str, number: int) -> str:
        if number == 1:
            (top / "bait").unlink()
            (top / "bait").symlink_to(tmp_path / "secret")
        return "root"

    monkeypatch.setattr(acl, "name_of", swap)
    assert b"harmless words" in gzip.decompress(save(top).read_bytes())
    assert (top / "bait").is_symlink()


def test_holes_and_depth_cannot_stop_a_backup(top: Path) -> None:
    for name, size in (("huge", 2**40), ("small", 2**16)):
        (top / name).touch()
        os.truncate(top / name, size)
    top.joinpath(*["d"] * 210).mkdir(parents=True)
    host = Host()
    saved = names(save(top, host), top)
    assert ("small" in saved, "huge" in saved, len(saved)) == (True, False, 201)
    assert [warning.partition(":")[0] for warning in host.warnings] == [
        "Left out, as nested too deeply",
        "Left out, as mostly holes",
    ]


def test_a_database_in_use_is_saved_with_what_was_committed(top: Path) -> None:
    with closing(sqlite3.connect(top / "live.sqlite", isolation_level=None)) as live:
        live.executescript("PRAGMA journal_mode=WAL; CREATE TABLE said(text); INSERT INTO said VALUES ('committed')")
        live.executescript("BEGIN; INSERT INTO said VALUES ('not yet')")
        assert b"committed" not in (top / "live.sqlite").read_bytes()
        archive = save(top)
    assert names(archive, top) == ["live.sqlite"]
    restore(archive, top)
    with closing(sqlite3.connect(top / "live.sqlite")) as restored:
        assert restored.execute("SELECT text FROM said").fetchall() == [("committed",)]


def test_the_running_gateways_leases_have_run_out_in_the_copy_alone(top: Path) -> None:
    ends = "SELECT expires_at FROM state_leases"
    with closing(sqlite3.connect(top / "live.sqlite", isolation_level=None)) as live:
        live.executescript("PRAGMA journal_mode=WAL; CREATE TABLE state_leases(expires_at)")
        live.execute("INSERT INTO state_leases VALUES (1900000000000), (NULL)")
        archive = save(top)
        assert live.execute(ends).fetchall() == [(1900000000000,), (None,)]
    restore(archive, top)
    with closing(sqlite3.connect(top / "live.sqlite")) as restored:
        assert restored.execute(ends).fetchall() == [(0,), (None,)]


@pytest.mark.parametrize(
    ("path", "trusted"),
    [
        ("/s/state/openclaw.sqlite", True),
        ("/s/agents/sandbox/agent/openclaw-agent.sqlite", True),
        ("/s/agents/main/workspace/x.sqlite", False),
        ("/s/workspace-scout/x.sqlite", False),
        ("/s/sandboxes/scout/x.sqlite", False),
        ("/s/named/x.sqlite", False),
        ("/s2/x.sqlite", False),
    ],
)
def test_sqlite_opens_nothing_that_an_agent_can_write(path: str, *, trusted: bool) -> None:
    assert StateFolder("/s", ["/s/named"]).is_out_of_agents_reach(path) == trusted


def test_locks_stay_behind_and_an_agents_database_is_only_bytes(top: Path) -> None:
    for name in ("tmp/gateway.lock", "workspace/tmp/notes", "workspace/bait.sqlite", "workspace/bait.sqlite-wal"):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(b"SQLite format 3\0, but broken")
    saved = [name for name in names(save(top), top) if (top / name).is_file()]
    assert saved == ["workspace/bait.sqlite", "workspace/bait.sqlite-wal", "workspace/tmp/notes"]


def test_a_database_that_cannot_be_copied_leaves_no_archive(top: Path) -> None:
    (top / "broken.sqlite").write_bytes(b"SQLite format 3\0, but broken" * 50)
    with pytest.raises(HostError, match=r"No consistent copy of .*broken\.sqlite"):
        save(top)
    assert list(top.parent.iterdir()) == [top]


def test_any_flipped_byte_or_cut_is_refused_with_nothing_touched(top: Path) -> None:
    (top / "file").write_bytes(os.urandom(300))
    archive = save(top)
    sound, before = archive.read_bytes(), picture(top)
    # gzip's own header has ten bytes that say nothing about the content.
    for at in range(10, len(sound), 7):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 0xFF]) + sound[at + 1 :]):
            # Within a run of zeros, another distance to copy from gives the same bytes.
            with suppress(OSError, EOFError, zlib.error):
                if gzip.decompress(damaged) == gzip.decompress(sound):
                    continue
            archive.write_bytes(damaged)
            with pytest.raises(HostError, match="is damaged"):
                restore(archive, top)
    assert picture(top) == before
    assert sorted(top.parent.iterdir()) == [archive, top]


@pytest.mark.parametrize(
    "edit", [lambda tar: tar.replace(b"first words", b"other words"), lambda tar: tar[: tar.index(b"seal\0")]]
)
def test_damage_under_a_sound_gzip_is_refused(top: Path, edit: Callable[[bytes], bytes]) -> None:
    (top / "file").write_text("first words")
    archive = save(top)
    archive.write_bytes(gzip.compress(edit(gzip.decompress(archive.read_bytes()))))
    with pytest.raises(HostError, match="is damaged"):
        archives.read(str(archive))


def forged(path: Path, manifest: object, *entries: tuple[str, bytes, str]) -> str:
    """With a seal that matches."""
    seal = archives.Seal()
    with tarfile.open(path, "w:gz") as tar:

        def put(name: str, kind: bytes = tarfile.REGTYPE, target: str = "", content: bytes = b"") -> None:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.size = kind, target, len(content)
            seal.add(entry)
            seal.digest.update(content)
            tar.addfile(entry, io.BytesIO(content))

        put("manifest.json", content=json.dumps(manifest).encode())
        for entry in entries:
            put(*entry)
        put("seal", content=seal.digest.hexdigest().encode())
    return str(path)


@pytest.mark.parametrize(
    "entry",
    [
        ("files/top/link/through", tarfile.REGTYPE, ""),
        ("files/top/link", tarfile.REGTYPE, ""),
        ("files/top/..", tarfile.DIRTYPE, ""),
        ("files/top/../out", tarfile.REGTYPE, ""),
        ("files/elsewhere", tarfile.REGTYPE, ""),
        ("files/top/hard", tarfile.LNKTYPE, "files/top/link"),
        ("files/top/hard", tarfile.LNKTYPE, "/elsewhere"),
        ("files/top/device", tarfile.BLKTYPE, ""),
    ],
)
def test_an_entry_that_leads_out_is_refused(tmp_path: Path, entry: tuple[str, bytes, str]) -> None:
    manifest = {"format": 1, "roots": ["/top"]}
    sound = [("files/top", tarfile.DIRTYPE, ""), ("files/top/link", tarfile.SYMTYPE, "/elsewhere")]
    assert archives.read(forged(tmp_path / "sound", manifest, *sound))["roots"] == ["/top"]
    with pytest.raises(HostError, match="does not belong in it"):
        archives.read(forged(tmp_path / "forged", manifest, *sound, entry))


def test_a_later_format_is_refused_as_such(tmp_path: Path) -> None:
    with pytest.raises(HostError, match=r"has format 2.*Upgrade the collection"):
        archives.read(forged(tmp_path / "later", {"format": 2}))


def test_gnu_tar_opens_an_archive_without_us(top: Path) -> None:
    (top / "file").write_text("words")
    command = ["tar", "--extract", "--to-stdout", "--file", save(top), f"files{top}/file"]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b"words"
