"""Our block in a Markdown file that an agent edits too. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

BEGIN = "<!-- BEGIN clawfleet.sandbox: derived from the inventory; edits here are overwritten -->"
END = "<!-- END clawfleet.sandbox -->"
_MARKER = re.compile(f"({re.escape(BEGIN)}|{re.escape(END)})")


def _joined(pieces: Iterable[str]) -> str:
    """Each on a line of its own, so that two cannot add up to a marker."""
    found = [piece for piece in pieces if piece]
    breaks = ["" if left[-1] == "\n" or right[0] in "\r\n" else "\n" for left, right in pairwise(found)]
    return "".join(gap + piece for gap, piece in zip(["", *breaks], found, strict=False))


def with_block(text: str, body: str | None) -> str:
    """`text` with exactly one block, where the first stood or else at the top; with none if `body` is None.

    OpenClaw cuts a long file short, which is why a new block goes first. A marker without its partner takes no
    text with it.
    """
    block = "" if body is None else f"{BEGIN}\n{_joined(_MARKER.split(body)[::2]).strip()}\n{END}"
    parts = _MARKER.split(text)
    kept, placed, index = [parts[0]], False, 1
    while index < len(parts):
        if parts[index] == BEGIN and parts[index + 2 : index + 3] == [END]:
            kept.append("" if placed else block)
            placed, index = True, index + 2
        kept.append(parts[index + 1])
        index += 2
    rest = _joined(kept)
    if body is None:
        return rest.lstrip("\n") if text.startswith(BEGIN) else rest
    return rest if placed else f"{block}\n\n{rest}" if rest else f"{block}\n"


def block_of(text: str) -> str:
    """Printable, whatever bytes an agent has put there."""
    inside = text.partition(BEGIN)[2]
    body = inside.partition(END)[0] if END in inside else ""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in body.strip())
