"""The gateway's git, run for real."""

import subprocess

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.git_guard import git_guard, sandboxed_folders

from .support import config_of


def test_the_folders_are_those_that_a_sandbox_can_write():
    agents = {"main": {"sandbox": False}, "scout": {"sandbox": {"mounts": ["/srv/a:/a:rw", "/srv/b:/b"]}}}
    folders = sandboxed_folders(config_of({"openclaw_agents": agents}), "/home/openclaw")
    assert folders == ["/home/openclaw/.openclaw/sandboxes", "/home/openclaw/workspaces/scout", "/srv/a"]
    assert sandboxed_folders({"agents": {"entries": {"main": {"workspace": "/w"}}}}, "/home/openclaw") == []


@pytest.mark.parametrize(
    ("cwd", "words", "runs"),
    [
        (".", [], True),
        (".", ["-C", "it's *2"], True),
        ("it's *", [], False),
        (".", ["-C", "it's */inner"], False),
        (".", ["-C", "link"], False),
        (".", ["-C", "{}/it's */out"], False),
        (".", ["--git-dir=link/.git"], False),
        (".", ["--work-tree", "link"], False),
    ],
)
def test_git_runs_everywhere_else(tmp_path, cwd, words, runs):
    (tmp_path / "it's */inner").mkdir(parents=True)
    (tmp_path / "it's *2").mkdir()
    (tmp_path / "link").symlink_to("it's */inner")
    (tmp_path / "it's */out").symlink_to(tmp_path)
    (tmp_path / "git").write_text(git_guard([f"{tmp_path}/it's *", "/nowhere"]))
    command = ["sh", tmp_path / "git", *(word.format(tmp_path) for word in words), "--version"]
    done = subprocess.run(command, cwd=tmp_path / cwd, capture_output=True, text=True, check=False)
    assert (done.stdout.startswith("git version"), "a sandboxed agent can write" in done.stderr) == (runs, not runs)
