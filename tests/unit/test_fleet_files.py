"""An agent's `files`, from a folder as people keep it to what a run sends."""

from __future__ import annotations

import base64
import hashlib
import os
from dataclasses import replace

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.marked_block import with_block
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.discovered import SURVEY
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.step import Scene, value_of
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import WORKSPACES

from .support import SECRET, plan, refusals, sound
from .test_plan_playbook import SOLO, run

FILES = "openclaw_agents.scout.files"
SKILL = b"---\nname: draw\ndescription: Draws.\n---\n"
VAULTED = VaultLib().encrypt(SECRET, VaultSecret(b"sesame"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inventory/personas/scout").mkdir(parents=True)
    return tmp_path / "inventory/personas/scout"


def given(folder, files, scout=None, **others):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    agents = {"scout": {"files": "personas/scout", **(scout or {})}, **others}
    return {"inventory_dir": str(folder.parents[1]), "openclaw_agents": agents}


def workspace(variables):
    return sound(variables)["gw"]["gateway"]["workspaces"][-1]


def digests(variables):
    return {file["path"]: file["sha256"] for file in workspace(variables)["files"]}


def sha(content):
    return hashlib.sha256(content).hexdigest()


def test_the_plan_has_names_and_digests_and_the_agent_and_the_report_are_told(folder):
    variables = given(folder, {"SOUL.md": SECRET.encode(), "skills/draw/SKILL.md": SKILL, "skills/draw/go": b"\xff"})
    for path in (folder / "SOUL.md", folder / "skills/draw/go"):
        path.chmod(0o777)
    found = workspace(variables)
    assert [tuple(file.values()) for file in found["files"]] == [
        ("SOUL.md", sha(SECRET.encode()), False),
        ("skills/draw/SKILL.md", sha(SKILL), False),
        ("skills/draw/go", sha(b"\xff"), True),
    ]
    assert "Your owner keeps files in your workspace: `SOUL.md`, `skills/`." in found["block"]
    facts = sound(variables)["gw"]["gateway"]["reach"][0]["facts"]
    assert (facts["Files"], facts["Skills in its files"]) == (["3 files from personas/scout"], ["draw"])
    assert SECRET not in repr(sound(variables))


def test_litter_is_passed_over_in_silence(folder):
    litter = [
        ".git/HEAD",
        ".env",
        ".DS_Store",
        "a/.SOUL.md.swp",
        "SOUL.md~",
        "#SOUL.md#",
        "a/__pycache__/x",
        "Thumbs.db",
    ]
    variables = given(folder, dict.fromkeys([*litter, "SOUL.md:Zone.Identifier", "{{ é }} x.md"], b""))
    (folder / ".#SOUL.md").symlink_to("me@laptop.123")
    assert (list(digests(variables)), plan(variables)[1].warnings) == (["{{ é }} x.md"], [])


@pytest.mark.parametrize("saved", ["\ufeffRule.\n", "\n\nRule.\n", with_block("Rule.\n", "An old block.")])
def test_instructions_are_the_same_with_a_mark_or_a_copied_block(folder, saved):
    assert digests(given(folder, {"AGENTS.md": saved.encode()})) == {"AGENTS.md": sha(b"Rule.\n")}


@pytest.mark.parametrize(
    ("name", "content", "words", "is_deployed"),
    [
        ("MEMORY.md", b"", "the agent's to write and is not deployed", False),
        ("memory/day.md", b"", "the agent's to write and is not deployed", False),
        ("BOOTSTRAP.md", b"", "the agent's to write and is not deployed", False),
        (".hidden", b"", "holds nothing to deploy", False),
        ("soul.md", b"", "Did you mean SOUL.md?", True),
        ("USER.md.txt", b"", "Did you mean USER.md?", True),
        ("skills/a/skill.md", b"", "Did you mean SKILL.md?", True),
        ("skills/a/run.sh", b"#!/bin/sh\r\n", "Windows line endings", True),
    ],
)
def test_what_would_not_work_as_meant_is_warned_of(folder, name, content, words, is_deployed):
    variables = given(folder, {name: content})
    assert words in " ".join(f"{found.what}. {found.fix}" for found in plan(variables)[1].warnings)
    assert list(digests(variables)) == [name] * is_deployed


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"SOUL.md": "Hello".encode("utf-16")}, "not in UTF-8"),
        ({"SOUL.md": "Hello".encode("utf-16-le")}, "not in UTF-8"),
        ({"skills/a/SKILL.md": "Grüße".encode("cp1252")}, "not in UTF-8"),
        ({"AGENTS.md": b"x" * 256_001}, "larger than 256,000 bytes"),
        ({"film": bytes(5 * 2**20 + 1)}, "larger than 5 MiB"),
        (dict.fromkeys("abcde", bytes(5 * 2**20)), "more than 20 MiB"),
        (dict.fromkeys(map(str, range(1001)), b""), "more than 1000 files"),
        ({"d/" * 12 + "x": b""}, "nested more than 12 deep"),
        ({"a\nb": b""}, "not printable"),
        ({os.fsdecode(b"\xff"): b""}, "not printable"),
    ],
)
def test_what_is_past_a_limit_or_unreadable_is_refused(folder, files, words):
    assert words in refusals(given(folder, files))[FILES]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path.symlink_to("../../hosts.yml"), "leads out of the folder"),
        (lambda path: path.symlink_to(".."), "leads out of the folder"),
        (lambda path: path.symlink_to("."), "nested more than"),
        (lambda path: path.symlink_to("gone"), "broken link"),
        (lambda path: path.symlink_to(path.name), "broken link"),
        (os.mkfifo, "no plain file"),
    ],
)
def test_a_link_must_stay_in_the_folder(folder, make, words):
    variables = given(folder, {"AGENTS.md": b"x", "../../hosts.yml": b""})
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")
    assert digests(variables) == dict.fromkeys(("AGENTS.md", "CLAUDE.md"), sha(b"x"))
    make(folder / "odd")
    assert words in refusals(variables)[FILES]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("personas/scuot", "which is no folder"),
        ("personas/scout/SOUL.md", "which is no folder"),
        ("a\0b", "which is no folder"),
        (".", "the inventory and its secrets"),
        ("..", "the inventory and its secrets"),
        ("group_vars", "the inventory and its secrets"),
        ("group_vars/all", "the inventory and its secrets"),
        (["personas/scout"], "must be text"),
    ],
)
def test_the_key_names_a_folder_of_its_own(folder, value, words):
    files = {"SOUL.md": b"", "../../group_vars/all/vault.yml": b""}
    assert words in refusals(given(folder, files, {"files": value}))[FILES]


def test_soul_goes_only_with_a_folder_that_has_none(folder):
    assert workspace(given(folder, {"USER.md": b""}, {"soul": "Be kind."}))["soul"] == "Be kind."
    assert "Keep one" in refusals(given(folder, {"SOUL.md": b""}, {"soul": "Be kind."}))["openclaw_agents.scout.soul"]


def test_agents_that_share_a_workspace_share_one_folder(folder):
    shared, files = {"workspace": "/srv/team"}, {"SOUL.md": b"", "../other/SOUL.md": b""}
    assert list(digests(given(folder, files, shared, twin=shared))) == ["SOUL.md"]
    assert list(digests(given(folder, files, shared, twin=shared | {"files": "./personas/scout/"}))) == ["SOUL.md"]
    assert (
        "differs from that of twin"
        in refusals(given(folder, files, shared, twin=shared | {"files": "personas/other"}))[FILES]
    )


@pytest.mark.parametrize(
    ("files", "entry", "images"),
    [
        ({}, {"files": None}, None),
        ({"skills/a/SKILL.md": SKILL}, {"sandbox": False}, None),
        ({"SOUL.md": b""}, {}, 0),
        ({"skills/a/SKILL.md": SKILL}, {}, 1),
        ({}, {"files": None, "sandbox": {"packages": ["gh"]}}, 1),
        ({}, {"files": None, "config": {"sandbox": {"docker": {"env": {"TRELLO_BOARD": "x"}}}}}, 1),
    ],
)
def test_an_image_is_looked_into_only_if_a_skill_may_depend_on_it(folder, files, entry, images):
    sandbox = workspace(given(folder, files, entry))["sandbox"]
    assert (sandbox and len(sandbox["images"])) == images


def test_only_the_contents_that_the_survey_asked_for_are_sent(folder):
    planned = sound(given(folder, {"a": b"1", "b": b"2"}))["gw"]

    def sent(surveyed, **how):
        steps = {"steps": {WORKSPACES.register: surveyed}}
        scene = Scene(planned, "gw", lambda _host, name: steps if name == SURVEY else {})
        found = value_of(WORKSPACES.options["contents"], replace(scene, **how))
        return sorted(map(base64.b64decode, found.values()))

    assert sent({}) == [b"1", b"2"]
    assert sent({}, in_survey=True) == sent({}, check_mode=True) == sent({"needed": []}) == []
    assert sent({"needed": [sha(b"2"), "unknown"]}) == [b"2"]
    (folder / "a").write_text("changed since the plan")
    (folder / "b").unlink()
    assert sent({}) == []


def test_a_vaulted_file_needs_its_password_only_to_be_deployed(folder, tmp_path):
    given(folder, {"USER.md": VAULTED})
    (tmp_path / "password").write_text("sesame")
    hosts = {"east": "openclaw_agents: {scout: {files: personas/scout}}", "west": SOLO}
    run(tmp_path, **hosts)
    refusal = "holds USER.md, which is vaulted and cannot be decrypted"
    assert refusal in run(tmp_path, status=2, playbook="status")
    assert refusal not in run(tmp_path, "--vault-password-file", "password", status=2, playbook="status")


def test_a_folder_that_ansible_reads_as_hosts_is_refused(folder, tmp_path):
    given(folder, {"skills/a/data.json": b"{}", "../../people/skills/a/data.json": b"{}"})
    hosts = {
        "east": "openclaw_agents: {scout: {files: personas/scout}}",
        "west": "openclaw_agents: {a: {files: people}}",
    }
    output = run(tmp_path, status=2, **hosts)
    assert "west: openclaw_agents.a.files: holds skills/a/data.json, which Ansible takes for a list of hosts" in output
    assert ("ignore_patterns = ^people$" in output, "east:" in output) == (True, False)
    run(tmp_path, "-i", "inventory/hosts.yml")


def test_the_config_changes_with_the_skills_and_with_no_other_file(folder):
    def entries(files):
        return sound(given(folder, files))["gw"]["gateway"]["config"]["skills"].get("entries")

    assert entries({"SOUL.md": b"1"}) is None
    first = entries({"skills/a/SKILL.md": SKILL})
    assert first == entries({"SOUL.md": b"2"}) != entries({"skills/a/run.sh": b""})
