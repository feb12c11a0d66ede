"""Strategies for text that means harm, and for damaged files."""

from __future__ import annotations

from hypothesis import settings
from hypothesis import strategies as st

SPECIAL = [
    *"\n\r\t \"'`$;&|<>(){}[]\\#,*!%:=",
    *("%h", "${HOME}", "$(echo x)", "{{ 7 * 7 }}", "{% raw %}", "</td>", "<script>", "-->", "/*", "//", "../"),
    *("\u2028", "\x85", "\x1b[2J", "\u202e", "\ufeff", "\u00b2", "\u0663", "\u212a", "\U0001f4e6"),
]
PIECES = st.sampled_from(SPECIAL) | st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=2)
TEXTS = st.lists(PIECES, max_size=8).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


def examples(count: int) -> settings:
    """`count` in a usual run, and as many times more as the profile asks for."""
    return settings(max_examples=count * settings().max_examples // 100)


@st.composite
def damaged(draw: st.DrawFn, sample: str) -> str:
    """A sound text with a few parts cut, doubled or replaced. Random text would fail at its first character."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        end = start + draw(st.sampled_from([0, 1, 2, 8, 40]))
        inserted = draw(PIECES | st.sampled_from(["", sample[start:end] * 2]))
        sample = sample[:start] + inserted + sample[end:]
    return sample
