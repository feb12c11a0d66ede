"""The files that openclaw_workspace keeps in a folder where an agent may have left anything, or be at work."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import pwd
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import openclaw_workspace as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.marked_block import block_of
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.workspace_files import MAX_FILE_BYTES, MAX_FILES
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import release
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import image_programs
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.deployment import KEPT, LIST
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.hostile import Tree
from ansible_collections.clawfleet.sandbox.plugins.modules import openclaw_workspace

from .support import SECRET, converge, needs_root, snapshot

USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
PERSONA = {"SOUL.md": b"Be brief.\r\n", "skills/draw/draw.sh": b"#!/bin/sh\n", "docs/logo.png": bytes(range(256))}


def sha(content):
    return hashlib.sha256(content).hexdigest()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def visible(folder):
    found = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in found.items() if name[0] != "." and name != "AGENTS.md"}


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home/scout").mkdir(parents=True)
    write(tmp_path / "home/outside/logo.png", SECRET.encode())
    return tmp_path / "home"


@pytest.fixture
def scout(home, run_module, monkeypatch):
    warnings, folder = [], home / "scout"
    monkeypatch.setattr("ansible.module_utils.basic.AnsibleModule.warn", lambda _self, text: warnings.append(text))

    def options(files, **more):
        listed = [
            {"path": name, "sha256": sha(data), "executable": name.endswith(".sh")} for name, data in files.items()
        ]
        contents = {sha(data): base64.b64encode(data).decode() for data in files.values()}
        usual = {"name": str(folder), "user": USER.pw_name, "soul": "Be kind.", "block": "No network."}
        return {**usual, "files": listed, "contents": contents, **more}

    return SimpleNamespace(
        folder=folder,
        warnings=warnings,
        run=lambda files, **more: run_module(openclaw_workspace, **options(files, **more)),
        deploy=lambda files, **more: converge(run_module, openclaw_workspace, home, **options(files, **more)),
        kept=lambda: {name.partition("/")[2]: content for name, content in visible(folder / KEPT).items()},
    )


def test_files_are_deployed_edited_and_removed_around_the_agents_own(scout):
    scout.deploy({})
    own = {"MEMORY.md": b"m", "memory/day.md": b"d", "docs/mine.txt": b"t"}
    for name, content in own.items():
        write(scout.folder / name, content)
    scout.deploy(PERSONA)
    assert visible(scout.folder) == PERSONA | own
    found = [(scout.folder / name).stat() for name in (*PERSONA, "skills/draw")]
    assert [(one.st_uid, one.st_mode & 0o777) for one in found] == [
        (USER.pw_uid, mode) for mode in (0o644, 0o755, 0o644, 0o755)
    ]

    edited = PERSONA | {"SOUL.md": b"Be thorough.", "empty": b""}
    assert "Be thorough" not in repr(scout.deploy(edited))
    assert visible(scout.folder) == edited | own

    scout.deploy({})
    assert visible(scout.folder) == {"SOUL.md": b"Be kind.\n", **own}
    # A sandbox has the folder of skills mounted.
    assert (os.listdir(scout.folder / "skills"), (scout.folder / ".clawfleet").exists()) == ([], False)
    assert scout.warnings == []


def test_without_the_option_the_files_are_left_alone(scout, run_module):
    scout.deploy(PERSONA)
    assert not run_module(openclaw_workspace, name=str(scout.folder), user=USER.pw_name)["changed"]


def test_a_file_and_a_folder_can_change_places(scout):
    for files in ({"a": b"1"}, {"a/b": b"2"}, {"a": b"3"}):
        scout.deploy(files, soul=None)
        assert (visible(scout.folder), scout.kept()) == (files, {})


def test_what_the_agent_wrote_at_our_names_is_kept_and_named(scout):
    scout.deploy(PERSONA)
    theirs = {"SOUL.md": SECRET.encode(), "docs/logo.png": b"painted over", "TODO.md": b"my list"}
    for name, content in theirs.items():
        write(scout.folder / name, content)
    wanted = {"SOUL.md": PERSONA["SOUL.md"], "TODO.md": b"your list"}
    assert SECRET not in repr(scout.deploy(wanted))
    assert (visible(scout.folder), scout.kept()) == (wanted, theirs)
    said = "\n".join(scout.warnings)
    assert f"SOUL.md was changed on the gateway. That version is to be kept in {KEPT}." in said
    assert f"logo.png was changed on the gateway. That version is now {scout.folder}/{KEPT}/" in said
    assert "TODO.md was there already, and is not the inventory's. That version is now" in said


def test_a_second_edit_does_not_replace_the_first_one_kept(scout):
    for text in (b"one", b"two"):
        write(scout.folder / "SOUL.md", text)
        scout.run(PERSONA)
    assert sorted(visible(scout.folder / KEPT).values()) == [b"one", b"two"]


def test_contents_are_needed_only_for_what_differs(scout):
    assert scout.run(PERSONA, contents={}, check=True)["needed"] == sorted(map(sha, PERSONA.values()))
    scout.deploy(PERSONA)
    (scout.folder / "docs/logo.png").unlink()
    (scout.folder / "skills/draw/draw.sh").chmod(0o644)
    assert scout.run(PERSONA, contents={}, check=True)["needed"] == [sha(PERSONA["docs/logo.png"])]
    assert scout.run(PERSONA, contents={})["changes"] == [f"{scout.folder}/skills/draw/draw.sh"]
    assert scout.warnings == [f"{scout.folder}/docs/logo.png changed during the run, or its source did. Run again."]


def test_instructions_and_the_block_change_apart_from_each_other(scout):
    notes = scout.folder / "AGENTS.md"
    scout.deploy({})
    scout.deploy({"AGENTS.md": b"Rule one.\n"})
    scout.deploy({"AGENTS.md": b"Rule one.\n"}, block="A VPS.", contents={})
    assert (block_of(notes.read_text()), notes.read_text().endswith("-->\n\nRule one.\n")) == ("A VPS.", True)
    scout.deploy({})
    assert (block_of(notes.read_text()), "Rule" in notes.read_text(), scout.warnings) == ("No network.", False, [])


OBSTACLES = {
    "symlink": lambda path, outside: path.symlink_to(outside / "logo.png"),
    "link to a folder": lambda path, outside: path.symlink_to(outside),
    "hard link": lambda path, outside: path.hardlink_to(outside / "logo.png"),
    "fifo": lambda path, _: os.mkfifo(path),
    "folder": lambda path, _: write(path / "inner", b"x"),
    "huge": lambda path, _: path.write_bytes(bytes(MAX_FILE_BYTES + 1)),
}


@pytest.mark.parametrize("kind", OBSTACLES)
@pytest.mark.parametrize("name", ["docs/logo.png", "docs", "skills", ".clawfleet", KEPT, LIST])
def test_nothing_in_the_way_is_followed_or_lost(scout, home, kind, name):
    write(scout.folder / "SOUL.md", b"mine")
    (scout.folder / name).parent.mkdir(exist_ok=True)
    OBSTACLES[kind](scout.folder / name, home / "outside")
    inode, before = (scout.folder / name).lstat().st_ino, snapshot(home / "outside")
    scout.deploy(PERSONA)
    assert visible(scout.folder).items() >= PERSONA.items()
    assert inode in {path.lstat().st_ino for path in scout.folder.rglob("*")}
    assert snapshot(home / "outside") == before


def test_a_file_is_not_removed_through_a_link(scout, home):
    scout.deploy({"docs/logo.png": SECRET.encode()})
    (scout.folder / "docs").rename(scout.folder / "moved")
    (scout.folder / "docs").symlink_to(home / "outside")
    scout.deploy({})
    assert (home / "outside/logo.png").exists()


@pytest.mark.parametrize("name", ["../outside/logo.png", "MEMORY.md", "memory/day.md", ".git/config", "docs"])
def test_a_forged_list_removes_no_memory_and_nothing_elsewhere(scout, name):
    target = scout.folder / name / "inner" if name == "docs" else scout.folder / name
    write(target, SECRET.encode())
    write(scout.folder / LIST, json.dumps({"format": 1, "files": {name: sha(SECRET.encode())}}).encode())
    assert "msg" not in scout.run({})
    assert target.read_text() == SECRET


@pytest.mark.parametrize(
    "text", ["[" * 100_000, '{"format": 1, "files": [1]}', '{"format": 1, "files": {"\\ud800": "x", "a": []}}', "\xff"]
)
def test_a_damaged_list_fails_no_run(scout, text):
    write(scout.folder / LIST, text.encode("latin-1"))
    scout.deploy(PERSONA)
    assert visible(scout.folder) == PERSONA


def race(monkeypatch, method, act, *, after):
    """The agent acts just before or after root's first call of this."""
    real = getattr(Tree, method)

    def racing(tree, *given):
        monkeypatch.setattr(Tree, method, real)
        for step in (lambda: real(tree, *given), act)[:: 1 if after else -1]:
            step()

    monkeypatch.setattr(Tree, method, racing)


@pytest.mark.parametrize("files", [{"USER.md": b"new"}, {}])
def test_an_edit_between_the_look_and_the_write_is_kept(scout, monkeypatch, files):
    scout.deploy({"USER.md": b"old"})
    race(monkeypatch, "move", lambda: write(scout.folder / "USER.md", b"just now"), after=False)
    scout.run(files)
    assert scout.kept() == {"USER.md": b"just now"}


def test_a_file_that_appears_during_the_write_stays_and_the_rest_is_deployed(scout, monkeypatch):
    scout.deploy({"USER.md": b"old"})
    race(monkeypatch, "move", lambda: write(scout.folder / "USER.md", b"just now"), after=True)
    assert "msg" not in scout.run({"USER.md": b"new", "later.md": b"later"})
    assert visible(scout.folder).items() >= {"USER.md": b"just now", "later.md": b"later"}.items()
    assert scout.warnings == [f"{scout.folder}/USER.md changed during the run (File exists). Run again."]
    assert list(scout.folder.glob(".clawfleet-*")) == []


def test_a_folder_swapped_for_a_link_during_the_write_is_not_followed(scout, home, monkeypatch):
    def swap():
        (scout.folder / "docs").rename(scout.folder / "moved")
        (scout.folder / "docs").symlink_to(home / "outside")

    scout.deploy({"docs/logo.png": b"old"})
    before = snapshot(home / "outside")
    race(monkeypatch, "move", swap, after=False)
    assert "msg" not in scout.run({"docs/logo.png": b"new"})
    assert snapshot(home / "outside") == before


@pytest.mark.parametrize(
    ("files", "more", "words"),
    [
        *(({name: b""}, {}, "cannot be deployed") for name in ("../x", "/x", "a/../../x", "memory/x", LIST, "a\n")),
        ({str(number): b"" for number in range(MAX_FILES + 1)}, {}, "more than 1000 files"),
        ({"a": b"1"}, {"contents": {sha(b"1"): "Mg=="}}, "under its own SHA-256"),
        ({"a": b"1"}, {"contents": {sha(b"1"): "%%%%"}}, "in base64"),
    ],
)
def test_bad_options_change_nothing(scout, files, more, words):
    assert words in scout.run(files, **more)["msg"]
    assert os.listdir(scout.folder) == []


def skill(requires):
    return f'---\nname: x\nmetadata: {{"openclaw": {{"requires": {json.dumps(requires)}}}}}\n---\nText.\n'.encode()


BUNDLED = {
    "github": {"bins": ["gh"]},
    "trello": {"bins": ["curl"], "env": ["TRELLO_TOKEN"]},
    "notion": {"anyBins": ["ntn", "curl"]},
    "tmux": {"bins": ["tmux"], "env": ["TRELLO_TOKEN"]},
    "weather": {},
}
SANDBOX = {"images": ["image"], "version": "2026.9.6"}


@pytest.fixture
def engine(tmp_path, monkeypatch):
    """In place of Docker, which the lab's test of files has."""
    engine = SimpleNamespace(images={"image": "curl gh"}, asked=[], containers=[])
    engine.remove_container = lambda _id, force: engine.containers.pop(0)
    monkeypatch.setattr(release, "PREFIX", str(tmp_path / "opt"))
    for name, requires in BUNDLED.items():
        write(tmp_path / f"opt/openclaw-2026.9.6/node_modules/openclaw/skills/{name}/SKILL.md", skill(requires))
    for module in (backend, image_programs):
        monkeypatch.setattr(module, "connect", lambda _host, **_options: engine)
    monkeypatch.setattr(backend, "our_containers", lambda _engine: list(engine.containers))
    monkeypatch.setattr(
        image_programs, "find_image", lambda _, tag: tag in engine.images and {"Id": engine.images[tag]}
    )
    monkeypatch.setattr(image_programs, "_ask", lambda _host, image: engine.asked.append(image) or image)
    return engine


def copied(scout):
    return sorted(path.parent.name for path in scout.folder.glob(".agents/skills/bundled/*/SKILL.md"))


@needs_root
def test_a_skill_follows_the_image_with_no_contents_sent(scout, engine, records, run_module):
    files, path = {"skills/x/SKILL.md": skill({"bins": ["gh"]})}, scout.folder / "skills/x/SKILL.md"
    scout.run(files, sandbox=SANDBOX)
    assert (path.read_bytes(), copied(scout)) == (skill({"binsInSandbox": ["gh"]}), ["github"])
    assert not scout.run(files, sandbox=SANDBOX, check=True)["changed"]
    assert engine.asked == ["curl gh"]

    engine.images = {}
    assert not scout.run(files, sandbox=SANDBOX, check=True)["changed"]

    engine.images = {"image": "curl"}
    scout.deploy(files, sandbox=SANDBOX, contents={})
    assert (path.read_bytes(), copied(scout), scout.warnings) == (skill({"bins": ["gh"]}), [], [])
    assert (scout.folder / ".agents/skills").is_dir()

    assert not run_module(openclaw_workspace, workspaces=[], user="long-gone")["changed"]
    assert not (records / "programs.json").exists()


@needs_root
@pytest.mark.parametrize(
    ("more", "own", "expected"),
    [
        ({"env": ["TRELLO_TOKEN"]}, "other", ["github", "trello"]),
        ({"env": ["TRELLO_TOKEN"], "bundled": ["trello"]}, "other", ["trello"]),
        ({}, "github", []),
    ],
)
def test_which_bundled_skills_are_copied(scout, engine, home, monkeypatch, more, own, expected):
    monkeypatch.setattr(Host, "account", lambda _self, name: Account(name, USER.pw_uid, USER.pw_gid, str(home)))
    (home / ".openclaw/skills" / own).mkdir(parents=True)
    scout.deploy({}, sandbox=SANDBOX | more)
    assert copied(scout) == expected


@pytest.mark.parametrize("brokered", [False, True])
def test_only_the_first_folder_of_skills_costs_the_sandbox_that_mounts_the_workspace(scout, engine, brokered):
    def container(source, writable):
        pinned = {"clawfleet.sources": json.dumps({"/workspace": str(source)})} if brokered else {}
        labels = {"Labels": {"openclaw.sessionKey": "agent:scout:x", **pinned}}
        mounts = [{"Source": "/run/pin" if brokered else str(source), "Destination": "/workspace", "RW": writable}]
        return {"Id": "x", "Config": labels, "HostConfig": {"ReadonlyRootfs": True}, "Mounts": mounts}

    others = [container(scout.folder, False), container("/elsewhere", True)]
    engine.containers = [container(scout.folder, True), *others]
    assert "sandbox of scout" in scout.deploy({"USER.md": b""}, sandbox={})["changes"]
    assert engine.containers == others
    engine.containers.append(container(scout.folder, True))
    assert "sandbox of scout" not in scout.deploy(PERSONA, sandbox={})["changes"]


@needs_root
@pytest.mark.parametrize(("image", "waits"), [("image", True), ("an older image", False)])
def test_a_bundled_skill_waits_while_it_would_cost_what_the_agent_installed(scout, engine, image, waits):
    config = {"Labels": {"openclaw.sessionKey": "agent:scout:x"}, "Image": image}
    mounts = [{"Source": str(scout.folder), "Destination": "/workspace", "RW": True}]
    engine.containers = [{"Id": "abc", "Config": config, "HostConfig": {"ReadonlyRootfs": False}, "Mounts": mounts}]
    engine.diff = lambda _id: []
    scout.deploy({}, sandbox=SANDBOX)
    assert (bool(engine.containers), (scout.folder / ".agents").exists()) == (waits, not waits)
    assert ("`docker rm --force abc`" in "".join(scout.warnings)) == waits
    engine.containers = []
    scout.run({}, sandbox=SANDBOX)
    assert copied(scout) == ["github"]
