"""Root's work in the home of a user who plants links, before a run or during it."""

import os
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import files, hostile
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.pinned import ForeignLinkError, pinned

from .support import SECRET, needs_root

pytestmark = needs_root
USER = Account("claw", 1234, 1234, "")
WORK = {
    "write": lambda folder: files.write_file(f"{folder}/file", "new", 0o600, USER),
    "parents": lambda folder: files.make_parents(f"{folder}/new/file"),
    "stage": lambda folder: stage(f"{folder}/file"),
    "access": lambda folder: files.ensure_access(Host(), f"{folder}/file", 0o666, USER),
    "folder": lambda folder: files.ensure_folder(Host(), f"{folder}/new", 0o700, USER),
    "remove": lambda folder: files.remove(Host(), f"{folder}/inner"),
    "read": lambda folder: hostile.read_small_file(f"{folder}/file"),
    "replace": lambda folder: hostile.replace_file(f"{folder}/file", "new", USER),
    "move": lambda folder: hostile.move_aside(f"{folder}/file", ".aside"),
    "owners": lambda folder: hostile.mend_owners(Host(), f"{folder}/inner", USER),
    "tree": lambda folder: hostile.Tree(Host(), f"{folder}/inner", USER).make_folder("new"),
}


def stage(path):
    with files.staged(path, "new", 0o600, USER) as draft:
        assert Path(draft).read_text() == "new"


def filled(folder, uid):
    (folder / "inner").mkdir(parents=True)
    for name in ("file", "inner/file"):
        (folder / name).write_text(SECRET)
    for path in (folder, *folder.rglob("*")):
        os.chown(path, uid, uid)
    return folder


def link(path, target, uid=USER.uid):
    path.symlink_to(target)
    os.lchown(path, uid, uid)
    return path


def state(folder):
    return {path: (path.stat()[:7], path.is_file() and path.read_text()) for path in (folder, *folder.rglob("*"))}


@pytest.fixture
def home(tmp_path):
    return filled(tmp_path / "home", USER.uid)


@pytest.fixture
def roots(tmp_path):
    return filled(tmp_path / "roots", 0)


@pytest.mark.parametrize("work", WORK)
def test_a_users_link_does_not_lead_root_to_what_is_roots(home, roots, work):
    before = state(roots)
    with pytest.raises(ForeignLinkError, match=f"{home}/link.* uid 1234.*chown"):
        WORK[work](link(home / "link", roots))
    assert state(roots) == before


@pytest.mark.parametrize("work", WORK)
@pytest.mark.parametrize("made_by", [USER.uid, 0])
def test_a_link_to_the_users_own_folder_and_roots_link_still_work(home, tmp_path, work, made_by):
    linked, plain = (filled(tmp_path / name, made_by) for name in ("linked", "plain"))
    assert WORK[work](link(home / "link", "../linked", made_by)) == WORK[work](plain)
    linked_state, plain_state = (
        {str(path.relative_to(top)): (path.stat().st_uid, path.stat().st_mode) for path in top.rglob("*")}
        for top in (linked, plain)
    )
    assert linked_state == plain_state


def test_a_link_that_only_root_could_have_placed_is_followed_whoever_owns_it(tmp_path, roots):
    assert files.read_text(f"{link(tmp_path / 'link', roots)}/file") == SECRET


@pytest.mark.parametrize("way", ["inner/../../roots/file", "by-root", "../to-home"])
def test_no_detour_hides_the_users_link(home, roots, tmp_path, way):
    link(home / "by-root", roots / "file", 0)
    link(tmp_path / "to-home", home / "by-root", 0)
    assert files.read_text(str(link(home / "link", way))) is None
    assert files.read_text(str(link(tmp_path / "first", home / "link", 0))) is None
    assert (home / "link").read_text() == SECRET


def test_a_fifo_counts_as_no_file_and_a_loop_is_an_error(home):
    os.mkfifo(home / "fifo")
    assert files.read_text(f"{home}/fifo") is None
    with pytest.raises(OSError, match=f"Too many levels.*{home}/loop"):
        files.read_text(str(link(home / "loop", "loop")))


@pytest.mark.parametrize(
    ("call", "swapped", "work"),
    [("chown", "file", "access"), ("chown", ".", "access"), ("fchmod", ".", "write"), ("fchown", "new", "folder")],
)
def test_a_swap_in_the_middle_of_the_work_changes_nothing_of_roots(home, roots, monkeypatch, call, swapped, work):
    before, real = state(roots), getattr(os, call)

    def after_a_swap(*arguments):
        monkeypatch.setattr(os, call, real)
        (path := home / swapped).rename(home.parent / "aside")
        link(path, roots / "file" if swapped == "file" else roots)
        real(*arguments)

    monkeypatch.setattr(os, call, after_a_swap)
    WORK[work](home)
    assert (state(roots), (home.parent / "aside").stat().st_uid) == (before, USER.uid)


def test_a_link_in_place_of_a_new_folder_is_not_given_away(home, roots, monkeypatch):
    before = state(roots)
    monkeypatch.setattr(os, "mkdir", lambda name, _mode: link(Path(name), roots))
    with pytest.raises(NotADirectoryError):
        WORK["folder"](home)
    assert state(roots) == before


def test_an_error_names_the_path_as_it_was_given(home):
    with pytest.raises(FileNotFoundError, match=f"'{home}/absent'"), pinned(str(home)) as held:
        os.unlink(f"{held}/absent")
