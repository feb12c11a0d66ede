"""Our own files and records on a host."""

from __future__ import annotations

import os
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.files import (
    ensure_file,
    read_record,
    remove,
    write_record,
)
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host

from .support import SECRET, needs_root

ME = Account("me", os.geteuid(), os.getegid(), "")


@needs_root
def test_a_record_is_written_read_and_removed(records: Path) -> None:
    host = Host()
    for _ in range(2):
        write_record(host, "ufw", {"enabled": True})
    assert (read_record("ufw"), len(host.changes)) == ({"enabled": True}, 1)
    write_record(host, "ufw", {})
    assert (read_record("ufw"), (records / "ufw.json").exists()) == ({}, False)


@pytest.mark.parametrize(("text", "words"), [('{"format": 2}', "Upgrade the collection"), ('{"form', "is damaged")])
def test_a_newer_or_damaged_record_is_refused(records: Path, text: str, words: str) -> None:
    records.mkdir(parents=True)
    (records / "ufw.json").write_text(text)
    with pytest.raises(HostError, match=words):
        read_record("ufw")


def test_a_files_diff_shows_no_secret(tmp_path: Path) -> None:
    host, path, old = Host(check_mode=True), tmp_path / "file", f"Environment=A={SECRET}"
    path.write_text(old)
    assert ensure_file(host, str(path), "", owner=ME)
    assert SECRET not in repr(host.changes)
    assert path.read_text() == old


def test_a_link_is_replaced_and_its_target_kept(tmp_path: Path) -> None:
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("text")
    target.chmod(0o600)
    link.symlink_to(target)
    ensure_file(Host(), str(link), "text", 0o644, ME)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (False, 0o600)


@pytest.mark.parametrize("keep_parent", [True, False])
def test_a_folder_of_ours_goes_with_its_last_file_unless_it_is_still_needed(tmp_path: Path, keep_parent: bool) -> None:
    (folder := tmp_path / "clawfleet/keys").mkdir(parents=True)
    (folder / "last").touch()
    assert remove(Host(), str(folder / "last"), keep_parent=keep_parent)
    assert folder.exists() == keep_parent


def test_a_folder_of_ours_that_is_a_link_to_another_disk_stays(tmp_path: Path) -> None:
    (disk := tmp_path / "disk").mkdir()
    (folder := tmp_path / "clawfleet").symlink_to(disk)
    (folder / "last").touch()
    assert remove(Host(), str(folder / "last"))
    assert (folder.is_symlink(), list(disk.iterdir())) == (True, [])
