"""Our block in a file that an agent edits too."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.marked_block import (
    BEGIN,
    END,
    block_of,
    with_block,
)
from hypothesis import example, given
from hypothesis import strategies as st

OLD, NEW = f"{BEGIN}\nold\n{END}", f"{BEGIN}\nnew\n{END}"
PIECES = st.sampled_from([BEGIN, END, BEGIN[:9], BEGIN[9:], END[:9], END[9:], "\n", "\r\n"]) | st.text(max_size=3)
TEXTS = st.lists(PIECES, max_size=8).map("".join)
# Taking the inner marker out must not leave another.
WRAPPED = END[:9] + END + END[9:]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("", f"{NEW}\n"),
        ("mine\n", f"{NEW}\n\nmine\n"),
        (f"a\r\n{OLD}\r\nb", f"a\r\n{NEW}\r\nb"),
        (f"{OLD}\na\n{OLD}b", f"{NEW}\na\nb"),
        (f"{BEGIN}mine\n{OLD}\n", f"mine\n{NEW}\n"),
        (f"mine\n{END}", f"{NEW}\n\nmine\n"),
    ],
)
def test_the_rest_of_the_file_stays(text: str, wanted: str) -> None:
    assert with_block(text, "new") == wanted


@given(TEXTS, TEXTS | st.none())
@example(WRAPPED, "body")
@example("text", WRAPPED)
def test_any_text_settles_at_once_on_one_block(text: str, body: str | None) -> None:
    once = with_block(text, body)
    assert once.count(BEGIN) == once.count(END) == (body is not None)
    assert with_block(once, body) == once


def test_a_diff_gets_no_terminal_codes() -> None:
    assert block_of(f"{BEGIN}\n\x1b[2Ja\udcff\n{END}") == "?[2Ja?"
