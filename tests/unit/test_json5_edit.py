"""Editing JSON5 text changes the value, and keeps what is around it."""

from __future__ import annotations

import itertools
import json
from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core import json5_edit
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.agent_entries import merge_patch
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.json5_edit import load, rewrite
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("text", "patch", "edited"),
    [
        ("{a: 0x10, b: .5, /* c */ c: 'x'}", {"c": "é"}, '{a: 0x10, b: .5, /* c */ c: "é"}'),
        ("{\n  a: 1 // one\n}\n", {"b": 2}, '{\n  a: 1, // one\n  "b": 2\n}\n'),
        ("{\n\ta: 1,\n}", {"b": 2}, '{\n\ta: 1,\n\t"b": 2,\n}'),
        ("\ufeff{\r\n  a: 1\r\n}\r\n", {"b": [2]}, '\ufeff{\r\n  a: 1,\r\n  "b": [\r\n    2\r\n  ]\r\n}\r\n'),
        ('{\n  "a": 1,\n  "b": 2\n}', {"b": None}, '{\n  "a": 1\n}'),
        ("{\n  // first\n  a: 1,\n  b: '}//',\n}", {"a": None}, "{\n  // first\n  b: '}//',\n}"),
        ("{}", {"a": 1}, '{\n  "a": 1\n}'),
        ("{a: 1}", {"a": "\u2028"}, r'{a: "\u2028"}'),
        ("{a: 1}", {"a": True}, "{a: true}"),
        (r'{"\ud83d\udce6": 1}', {"📦": 2}, r'{"\ud83d\udce6": 2}'),
    ],
)
def test_layout_is_kept(text: str, patch: dict[str, Any], edited: str) -> None:
    assert rewrite(text, load(text), merge_patch(load(text), patch)) == edited


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{\n a: 1\n b: 2\n}", "line 3"),
        ("{\n a: 'open\n}", "line 2"),
        ("{\n\n # note\n}", "line 3"),
        ("{a: 1, 'a': 2}", '"a" twice'),
        ("// nothing yet", "is empty"),
        ("[" * 40 + "]" * 40, "nested more than 32"),
        pytest.param("{}" + " " * 2**20, "larger than 1 MiB", id="huge"),
    ],
)
def test_a_broken_file_says_where(text: str, words: str) -> None:
    with pytest.raises(HostError, match=words):
        load(text)


def test_an_edit_that_went_wrong_is_not_returned(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(json5_edit, "_edits", lambda *_: [])
    with pytest.raises(HostError, match="changing its meaning"):
        rewrite("{a: 1}", {"a": 1}, {"a": 2})


KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([0, 1, True, 1.5, "", "//", "/*", "},", "it's", '"', "\\", "📦\n", "\u2028"]),
    lambda inner: st.dictionaries(KEYS, inner, max_size=3) | st.lists(inner, max_size=2),
    max_leaves=6,
)
PATCHES = st.recursive(st.none() | VALUES, lambda inner: st.dictionaries(KEYS, inner, min_size=1), max_leaves=3)
GAPS = st.sampled_from(["", "", " ", "\n", "\r\n\t", "/* <%d> } ' */", ' // <%d> ", \n', "/* <%d>\n*/"])


@settings(max_examples=300)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, PATCHES, min_size=1), st.data())
def test_any_edit_keeps_the_comments_around_it(old: Any, patch: Any, data: st.DataObject) -> None:
    new, numbers, must_stay = merge_patch(old, patch), itertools.count(), []

    def gap(stays: bool) -> str:
        text = data.draw(GAPS).replace("%d", str(next(numbers)))
        must_stay.extend([text] if stays and "<" in text else [])
        return text

    def write(value: Any, after: Any) -> str:
        if isinstance(value, dict):
            stays, brackets, members = isinstance(after, dict), "{}", []
            for key, inner in value.items():
                kept = stays and key in after
                name = data.draw(st.sampled_from([key, f"'{key}'", f'"{key}"']))
                members.append(f"{name}{gap(kept)}:{gap(kept)}{write(inner, after[key] if kept else None)}")
        elif isinstance(value, list):
            stays, brackets = json.dumps(value) == json.dumps(after), "[]"
            members = [write(inner, inner if stays else None) for inner in value]
        else:
            return json.dumps(value)
        comma = data.draw(st.sampled_from(["", ","])) if members else ""
        return brackets[0] + ",".join(gap(stays) + m + gap(stays) for m in members) + comma + gap(stays) + brackets[1]

    edited = rewrite(gap(True) + write(old, new) + gap(True), old, new)
    assert json.dumps(load(edited), sort_keys=True) == json.dumps(new, sort_keys=True)
    assert [comment for comment in must_stay if comment not in edited] == []
