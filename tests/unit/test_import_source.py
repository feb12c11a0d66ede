"""Reading a config: the ways that it is saved, its includes, and what is refused."""

from __future__ import annotations

import os
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import import disk, source
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.draft import ImportRefusedError

from .import_support import LOOSE, imported, loose, refusal, roster
from .support import SECRET, Data, at, snapshot

TEXT = "// ours\n{\n  skills: {entries: {mine: {config: {name: 'Läufer \\ud83d\\udce6', sizes: [0x10, .5,],}}}},\n}\n"


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("  ", "\t")])
def test_however_it_is_saved(text: str) -> None:
    assert at(imported(text).planned, LOOSE) == {"name": "Läufer 📦", "sizes": [16, 0.5]}


@pytest.mark.parametrize(
    ("text", "where"),
    [
        (f'{{\r\n a: 1,\r\n token: "{SECRET}" b: 2}}', "line 3, column 26"),
        (f"{{\n token: '{SECRET}\n}}", "line 2"),
        ("{\n a: [\n", "line 3"),
        (b"\xef\xbb\xbf{\n\n a: '\xe4'}", "line 3: this is not UTF-8"),
        ("", "line 1"),
        ("[]", "line 1"),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_not_quoted(text: str | bytes, where: str) -> None:
    message = refusal(text)
    assert f"/old/openclaw.json, {where}" in message
    assert SECRET not in message


def test_too_many_values_are_refused_before_anything_is_parsed(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delattr("json5.parse")
    text = "{ui: {" + "".join(f"k{number}: [1, 2]," for number in range(18_000)) + "}}"
    assert "more than 50000 values" in refusal(text)


def test_the_values_of_all_files_count_together(monkeypatch: pytest.MonkeyPatch) -> None:
    """Keys, comments and what strings hold are no values."""
    text = """{/* [1, 2] */ 'a:b': "[3, \\" 4]", // {5}\n c: [true, {}], $include: 'more'}"""
    files = {"more": "{d: -1.5}"}
    monkeypatch.setattr(source, "MAX_VALUES", 8)
    assert imported(text, files).says("To do", "d: was -1.5")
    monkeypatch.setattr(source, "MAX_VALUES", 7)
    assert "With /old/more, the config holds more than 7 values" in refusal(text, files)


def test_includes_merge_as_in_openclaw() -> None:
    others = {
        "a.json": {"x": 1, "y": 1, "all": [1]},
        "in/b.json": "{$include: '../c.json', y: 2}",
        "c.json": "{all: [2]}",
    }
    found = imported(loose({"$include": ["a.json", "./in/b.json"], "x": 3}), others)
    assert at(found.planned, LOOSE) == {"x": 3, "y": 2, "all": [1, 2]}
    assert found.says("Translated", "in/b.json")


def test_a_repeated_key_is_reported() -> None:
    assert imported("{ui: {a: 1}, ui: {b: 2}}").says("Not carried", "ui", "2 times")


@pytest.mark.parametrize(
    ("include", "others", "words"),
    [
        ("a", {"a": {"$include": "openclaw.json"}}, "/old/openclaw.json -> /old/a -> /old/openclaw.json"),
        ("0", {str(n): {"$include": str(n + 1)} for n in range(10)} | {"10": {}}, "10 files deep"),
        (["a"] * 20, {"a": {"$include": ["b"] * 20}, "b": {}}, "200 files"),
        ("a", {"a": " " * 2**19}, "512 KiB"),
        ("a", {"a": "[" * 21 + "1" + "]" * 21}, "20 deep"),
        ("a", {"a": "[" * 5000}, "20 deep"),
        ("../older/a", {"/older/a": {}}, "outside /old"),
        ("a", {}, "Cannot read /old/a"),
        ("a", {"a": "{\n,}"}, "/old/a, line 2"),
        ("a", {"a": []}, "must give an object"),
        (7, {}, "a file's name"),
    ],
)
def test_includes_that_are_refused(include: object, others: Data, words: str) -> None:
    assert words in refusal({"$include": include, "ui": {}}, others)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"agents": []}, "agents must be an object"),
        ({"bindings": {}}, "bindings must be a list"),
        ({"agents": {"list": [{}]}}, "each have an id"),
        ({"agents": {"entries": {"a": 1}}}, "object of objects"),
        ({"agents": {"list": [{"id": "a"}], "entries": {"b": {}}}}, "both"),
        (roster(Ann={}, ann={}), "two agents have the id ann"),
        (roster(_ann={}), "keep its id"),
        (roster(**{"${NAME}": {}}), "keep its id"),
        (roster(**{f"a{n}": {} for n in range(201)}), "more than 200 agents"),
        ({"secrets": {"providers": {"clawfleet": {"source": "file"}}}}, "written by clawfleet.sandbox"),
    ],
)
def test_configs_that_are_refused(config: Data, words: str) -> None:
    assert words in refusal(config)


def test_only_regular_files_beside_the_config_are_read(tmp_path: Path) -> None:
    (old := tmp_path / "old").mkdir()
    (tmp_path / "elsewhere").write_text("{ }")
    for name in ("openclaw.json", "link"):
        (old / name).symlink_to(tmp_path / "elsewhere")
    os.mkfifo(old / "pipe")
    read = disk.local_reader(str(old / "openclaw.json"))
    assert read(str(old / "openclaw.json"), 2) == b"{ "
    with pytest.raises(OSError, match="leaves"):
        read(str(old / "link"), 9)
    # With both ends open, a read that was not refused would return rather than wait.
    with open(old / "pipe", "r+b", buffering=0), pytest.raises(OSError, match="regular"):
        read(str(old / "pipe"), 0)


@pytest.mark.parametrize("name", ["hosts-gw.yml", "host_vars/gw.yml"])
def test_a_file_in_the_way_is_refused(tmp_path: Path, name: str) -> None:
    (tmp_path / "host_vars").mkdir()
    (tmp_path / name).write_text("theirs")
    with pytest.raises(ImportRefusedError, match=name):
        disk.missing_files(tmp_path, "gw", {"hosts-gw.yml": "ours"})


def test_a_failed_write_leaves_nothing_and_replaces_nothing(tmp_path: Path) -> None:
    (tmp_path / "late.yml").write_text("theirs")
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError):
        disk.create_files(tmp_path, {"host_vars/gw/vault.yml": SECRET, "late.yml": "ours"})
    assert snapshot(tmp_path) == before
