"""The openclaw_agent module, on configs that are kept by hand."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.json5_edit import load
from ansible_collections.clawfleet.sandbox.plugins.modules import openclaw_agent

from .support import SECRET, Data, RunModule, converge, snapshot

ENTRIES = """// my gateway
{
  gateway: {auth: {token: '%s'}}, /* keep it safe */
  agents: {
    entries: {
      // the first
      main: {default: true, model: 'a/b'},
      old: {env: {KEY: '%s'}},
      Scout: {
        model: 'a/b', // cheap
        skills: ['x'],
      },
    },
  },
}
""".replace("%s", SECRET)
LIST = re.sub(r"(main|old|Scout): \{", r"{id: '\1', ", ENTRIES).replace("entries: {", "list: [")
LIST = LIST.replace("\n    },\n", "\n    ],\n")
LAYOUTS: dict[str, Callable[[str], str]] = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t"),
    "one line": lambda text: " ".join(re.sub(r"//(.*)", r"/*\1 */", text).split()),
}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "openclaw.json"


def roster(path: Path) -> Data:
    agents = load(path.read_text())["agents"]
    return agents.get("entries") or {entry.pop("id"): entry for entry in agents["list"]}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("text", [ENTRIES, LIST], ids=["entries", "list"])
def test_add_change_and_remove_in_one_call(run_module: RunModule, path: Path, text: str, layout: str) -> None:
    path.write_bytes(LAYOUTS[layout](text).encode())
    path.chmod(0o640)
    agents = [
        {"name": "scout", "model": "c/d", "config": {"skills": None}},
        {"name": "old", "state": "absent"},
        {"name": "new", "sandbox": {"mode": False}, "config": {"owner": 100000000000000001}},
    ]
    result = converge(run_module, openclaw_agent, path.parent, path=str(path), validate=False, agents=agents)

    assert roster(path) == {
        "main": {"default": True, "model": "a/b"},
        "Scout": {"model": "c/d"},
        "new": {"sandbox": {"mode": "off"}, "owner": "100000000000000001"},
    }
    edited = path.read_bytes().decode()
    assert all(kept in edited for kept in ("my gateway", "keep it safe", "the first", "cheap", f"token: '{SECRET}'"))
    assert ("list" in edited) == (text is LIST)
    assert edited.count("\r\n") == (edited.count("\n") if layout == "windows" else 0)
    assert path.stat().st_mode & 0o777 == 0o640
    assert "c/d" in repr(result["diff"])
    assert SECRET not in repr(result)


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("{}", {"name": "a"}, {"main": {"default": True}, "a": {}}),
        ("{}", {"name": "main"}, {"main": {}}),
        ("{}", {"agents": [{"name": "a"}, {"name": "main"}]}, {"a": {}, "main": {"default": True}}),
        ("{agents: {list: [{id: 'x'}]}}", {"name": "a"}, {"x": {"default": True}, "a": {}}),
        ("{agents: {ownership: 'explicit', entries: {x: {}}}}", {"name": "a"}, {"x": {}, "a": {}}),
        ("{$include: 'x.json5', agents: {entries: {}}}", {"name": "main"}, {"main": {}}),
        (
            "{agents: {entries: {x: {model: 'a/b'}}}}",
            {"agents": [{"name": "x"}, {"name": "a"}], "replace": True},
            {"x": {"default": True}, "a": {}},
        ),
        (
            "{agents: {entries: {x: {default: true}}}}",
            {"agents": [{"name": "x"}, {"name": "a", "config": {"default": True}}], "replace": True},
            {"x": {}, "a": {"default": True}},
        ),
    ],
)
def test_who_is_the_default(run_module: RunModule, path: Path, text: str, options: Data, wanted: Data) -> None:
    path.write_text(text)
    converge(run_module, openclaw_agent, path.parent, path=str(path), validate=False, **options)
    assert roster(path) == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"{bindings: [{agentId: 'Old', match: {channel: 'discord'}}]}", "bindings[0] (channel discord) names Old"),
        (b"{bindings: [{agentId: 'old', match: 'discord'}]}", "bindings[0]"),
        (b"{$include: 'all.json5'}", "$include"),
        (b"{$include: 'all.json5', agents: {defaults: {}}}", "$include"),
        (b"{agents: {$include: 'agents.json5'}}", "$include"),
        (b"{agents: {list: {$include: 'agents.json5'}}}", "$include"),
        (b"{agents: {list: [], entries: {}}}", "Keep one"),
        (b"{agents: {list: [{id: 'a'}, {id: 'A'}]}}", "same id"),
        (b"{agents: {list: [{}]}}", "have an id"),
        (b"{agents: {entries: {a: 1}}}", "object of objects"),
        (b"{agents: []}", "not an object"),
        (b"{agents: {}, agents: {}}", "twice"),
        (b"{\n  agents: {\n}", "line 3"),
        (b"[]", "does not hold an object"),
        (b"{a: 'caf\xe9'}", "utf-8"),
    ],
)
def test_a_refused_file_is_untouched(run_module: RunModule, path: Path, text: bytes, words: str) -> None:
    path.write_bytes(text)
    before, agents = snapshot(path.parent), [{"name": "new"}, {"name": "old", "state": "absent"}]
    result = run_module(openclaw_agent, path=str(path), validate=False, agents=agents)
    assert result["failed"]
    assert words in result["msg"]
    assert snapshot(path.parent) == before


def test_a_missing_file_is_a_change_under_check_and_an_error_otherwise(run_module: RunModule, path: Path) -> None:
    assert run_module(openclaw_agent, check=True, path=str(path), name="a")["changed"]
    assert "is missing" in run_module(openclaw_agent, path=str(path), name="a")["msg"]


def test_a_link_stays_a_link_and_the_backup_is_the_old_file(run_module: RunModule, path: Path) -> None:
    path.with_name("real.json").write_text(ENTRIES)
    path.symlink_to("real.json")
    result = converge(run_module, openclaw_agent, path.parent, path=str(path), validate=False, name="a", backup=True)
    assert path.is_symlink()
    assert Path(result["backup_file"]).read_text() == ENTRIES
