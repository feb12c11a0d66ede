"""Phone numbers as people type and paste them."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from ..._inventory import readers as r
from ..._inventory.problems import Place

_EXAMPLE = '"+15555550100"'
# Spaces, dashes, and the invisible marks with which a phone wraps a number that is copied.
_ORNAMENTS = ("Zs", "Pd", "Cf")
_LONGEST = 80


def _bare(typed: str) -> str:
    kept = "".join(c for c in typed if unicodedata.category(c) not in _ORNAMENTS)
    # In +49 (0)151 the zero is for callers at home.
    return re.sub(r"^(whatsapp|tel):|\(0\)|[()./]", "", kept)


def number(value: Any, place: Place) -> str | None:
    """Never a guess: without its country's code, a number is somebody else's in another country."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        place.refuse(
            "was read as a number, which drops a + or a 0 at its start",
            f"Put it in quotes, with a + and the country's code, as in {_EXAMPLE}.",
        )
    elif (typed := r.text(value, place)) is not None:
        if len(typed) <= _LONGEST and re.fullmatch(r"\+[1-9]\d{6,14}", found := _bare(typed), re.ASCII):
            return found
        place.refuse("is not a phone number with its country's code", f"Start it with a +, as in {_EXAMPLE}.")
    return None


def numbers(value: Any, place: Place) -> Any:
    """A number may hold spaces, so in one text only a comma, a new line or a + starts the next."""
    return r.list_of(number)(re.split(r"[,\n]|(?<=\d) (?=\+)", value) if isinstance(value, str) else value, place)
