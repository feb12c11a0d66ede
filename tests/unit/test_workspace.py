"""The openclaw_workspace module, in a folder where an agent may have left anything."""

from __future__ import annotations

import os
import pwd
from collections.abc import Callable
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.marked_block import block_of
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.hostile import (
    MAX_DEPTH,
    MAX_READ_BYTES,
    mend_owners,
)
from ansible_collections.clawfleet.sandbox.plugins.modules import openclaw_workspace

from .support import SECRET, Data, RunModule, converge, needs_root, snapshot

USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
STRANGER = Account("stranger", os.geteuid() + 1, 1, "")


@pytest.fixture
def workspace(tmp_path: Path) -> Path:
    (tmp_path / "scout").mkdir()
    return tmp_path / "scout"


@pytest.fixture
def outside(tmp_path: Path) -> Path:
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private").write_text(SECRET)
    (tmp_path / "outside/private").chmod(0o600)
    return tmp_path / "outside"


def options(workspace: Path, **more: str) -> Data:
    return {"name": str(workspace), "user": USER.pw_name, "soul": "Be kind.", "block": "No network.", **more}


def test_the_soul_is_written_once_and_the_block_every_time(run_module: RunModule, tmp_path: Path) -> None:
    soul, notes = tmp_path / "new/SOUL.md", tmp_path / "new/AGENTS.md"
    converge(run_module, openclaw_workspace, tmp_path, **options(soul.parent))
    assert (soul.read_text(), soul.stat().st_uid) == ("Be kind.\n", USER.pw_uid)

    own = SECRET.encode() + b" \xff\r\n"
    notes.write_bytes(notes.read_bytes() + own)
    result = converge(run_module, openclaw_workspace, tmp_path, **options(soul.parent, soul="Other.", block="A VPS."))
    assert (soul.read_text(), block_of(notes.read_text(errors="replace"))) == ("Be kind.\n", "A VPS.")
    assert SECRET not in repr(result)

    converge(run_module, openclaw_workspace, tmp_path, **options(soul.parent, state="absent"))
    assert notes.read_bytes() == own


@needs_root
def test_owners_are_mended_but_not_through_links(run_module: RunModule, workspace: Path, outside: Path) -> None:
    (workspace / "deep").mkdir()
    (workspace / "deep/file").touch(0o600)
    (workspace / "to-file").symlink_to(outside / "private")
    (workspace / "to-folder").symlink_to(outside)
    (workspace / "SOUL.md").symlink_to(outside / "not-there")
    (workspace / "hard").hardlink_to(outside / "private")
    os.mkfifo(workspace / "fifo")
    before = snapshot(outside)

    converge(run_module, openclaw_workspace, workspace.parent, **options(workspace))
    mended = (workspace / "deep/file").stat()
    assert (mended.st_uid, mended.st_mode & 0o777) == (USER.pw_uid, 0o600)
    assert (snapshot(outside), outside.stat().st_uid, (workspace / "fifo").stat().st_uid) == (before, 0, 0)

    host = Host()
    mend_owners(host, str(workspace), host.account(USER.pw_name))
    assert ["hard link" in warning for warning in host.warnings] == [True]


UNUSABLE: dict[str, Callable[[Path, Path], object]] = {
    "symlink": lambda path, private: path.symlink_to(private),
    "hard link": lambda path, private: path.hardlink_to(private),
    "fifo": lambda path, _: os.mkfifo(path),
    "folder": lambda path, _: path.mkdir(),
    "huge": lambda path, _: path.write_bytes(b"x" * (MAX_READ_BYTES + 1)),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_agents_md_is_moved_aside(run_module: RunModule, workspace: Path, outside: Path, kind: str) -> None:
    UNUSABLE[kind](workspace / "AGENTS.md", outside / "private")
    before = snapshot(outside)
    converge(run_module, openclaw_workspace, workspace.parent, **options(workspace))
    assert SECRET not in (workspace / "AGENTS.md").read_text()
    assert len(list(workspace.glob("AGENTS.md.unusable-*"))) == 1
    assert snapshot(outside) == before


def test_a_workspace_that_is_a_link_is_refused(run_module: RunModule, tmp_path: Path, outside: Path) -> None:
    (tmp_path / "link").symlink_to(outside)
    before = snapshot(tmp_path)
    assert "is a link" in run_module(openclaw_workspace, **options(tmp_path / "link"))["msg"]
    assert snapshot(tmp_path) == before


def test_a_folder_of_credentials_is_refused(run_module: RunModule, tmp_path: Path) -> None:
    assert "cannot be a workspace" in run_module(openclaw_workspace, **options(tmp_path / ".ssh"))["msg"]


@pytest.mark.parametrize("uid", [0, 1000])
def test_mending_does_not_start_at_a_link(
    tmp_path: Path, outside: Path, monkeypatch: pytest.MonkeyPatch, uid: int
) -> None:
    monkeypatch.setattr(os, "geteuid", lambda: uid)
    (tmp_path / "link").symlink_to(outside)
    with pytest.raises(NotADirectoryError):
        mend_owners(Host(check_mode=True), str(tmp_path / "link"), STRANGER)


def test_mending_goes_only_so_deep(workspace: Path) -> None:
    workspace.joinpath(*"d" * (MAX_DEPTH + 10)).mkdir(parents=True)
    host = Host(check_mode=True)
    mend_owners(host, str(workspace), STRANGER)
    assert host.changes[0].before.startswith(f"{MAX_DEPTH + 1} not owned")


def test_mending_stays_on_one_file_system(workspace: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (workspace / "mounted").mkdir()
    host, inode, fstat = Host(check_mode=True), (workspace / "mounted").stat().st_ino, os.fstat

    def as_if_mounted(descriptor: int) -> os.stat_result:
        found = fstat(descriptor)
        return os.stat_result((*found[:2], found.st_dev + (found.st_ino == inode), *found[3:]))

    monkeypatch.setattr(os, "fstat", as_if_mounted)
    mend_owners(host, str(workspace), STRANGER)
    assert host.changes == []
