"""Other people's text, made fit to show."""

from __future__ import annotations

from collections.abc import Sequence

LONGEST_TEXT = 1000
_BREAKS = str.maketrans("\t\n", "  ")


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def plain(text: str, limit: int = LONGEST_TEXT) -> str:
    """One line. What a terminal would obey, or what would reorder or hide text, is spelt out."""
    text = text[: limit + 1].translate(_BREAKS)
    if not text.isprintable():
        text = "".join(found if found.isprintable() else _escaped(found) for found in text)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def plain_ascii(text: str, limit: int = LONGEST_TEXT) -> str:
    """A look-alike letter must not pass for a domain that the reader trusts."""
    return plain(text[: limit + 1].encode("ascii", "backslashreplace").decode(), limit)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Sequence[str], limit: int) -> list[str]:
    return [*items[:limit], f"and {len(items) - limit:,} more"] if len(items) > limit else list(items)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
