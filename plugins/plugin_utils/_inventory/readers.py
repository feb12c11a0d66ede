"""Readers turn what people type into one form. Each returns None for a value that it has refused."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from ...module_utils._core.names import PUBLIC_KEY, URL, Form
from .gather import Secret, Unreadable
from .problems import Place, suggestion

Reader = Callable[[Any, Place], Any]
# A key's reader, and its value when it is left out or empty.
Fields = Mapping[str, tuple[Reader, Any]]
MAX_LIST = 1000
_UNITS = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def _kind(value: object) -> str:
    """Not the value itself: text in the wrong place may be a secret."""
    kinds = {dict: "a mapping", list: "a list", str: "text", bool: "true or false"}
    return kinds.get(type(value), "a number")


def read(reader: Reader, value: Any, place: Place, default: Any = None) -> Any:
    found = None if value is None or value == "" or isinstance(value, Unreadable) else reader(value, place)
    return default if found is None else found


def anything(value: Any, _place: Place) -> Any:
    return value


def text(value: Any, place: Place) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int):
        place.refuse(f"must be text, not {_kind(value)}", "If it is meant as text, put it in quotes.")
        return None
    return str(value).strip() or None


def formed(form: Form, tidy: Callable[[str], str] = str) -> Reader:
    def reader(value: Any, place: Place) -> str | None:
        found = text(value, place)
        if found is None or form.matches(found := tidy(found)):
            return found
        shown = "it" if form in (URL, PUBLIC_KEY) else repr(found[:80])
        place.refuse(f"{shown} is not {form.description}", "Correct it.")
        return None

    return reader


url = formed(URL, lambda found: found.rstrip("/"))


def boolean(value: Any, place: Place) -> bool | None:
    words = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
    found = words.get(str(value).strip().lower())
    if found is None:
        place.refuse(f"must be true or false, not {_kind(value)}", "Correct it.")
    return found


def choice(*choices: str) -> Reader:
    def reader(value: Any, place: Place) -> str | None:
        # YAML reads an unquoted `off` as false.
        found = "off" if value is False else text(value, place)
        if found is None or found.lower() in choices:
            return found and found.lower()
        place.refuse(f"cannot be {found[:40]!r}", suggestion(found, choices))
        return None

    return reader


def number(lowest: float, highest: float, *, whole: bool = True) -> Reader:
    def reader(value: Any, place: Place) -> float | None:
        digits = re.fullmatch(r"\d{1,12}(\.\d*)?|\.\d+", str(value).strip(), re.ASCII)
        found = float(digits[0]) if digits else math.nan
        if lowest <= found <= highest and (found.is_integer() or not whole):
            return int(found) if found.is_integer() else found
        place.refuse(f"must be a {'whole ' if whole else ''}number from {lowest} to {highest}", "Correct it.")
        return None

    return reader


def mebibytes(value: Any, place: Place) -> int | None:
    """Units are powers of 1024, as Docker's are."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?|\.\d+) ?(?:([kmgt])i?)?b?", str(value).strip().lower(), re.ASCII)
    size = round(float(found[1]) * _UNITS.get(found[2], 1) / 2**20) if found else 0
    if 32 <= size <= 2**22:
        return size
    place.refuse("must be a size from 32m to 4t, with its unit", "Write it like 1536m or 1.5g.")
    return None


def secret(value: Any, _place: Place) -> Secret | bool:
    return value if isinstance(value, Secret) else False


def list_of(reader: Reader, *, repeats: bool = False) -> Reader:
    def list_reader(value: Any, place: Place) -> list[Any] | None:
        if isinstance(value, dict):
            place.refuse("must be a list, not a mapping", "Write it like [one, two].")
            return None
        if not isinstance(value, list):
            # No item of any list holds a comma or a space, so one string can stand for several.
            value = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else [value]
        if len(value) > MAX_LIST:
            place.refuse(f"has more than {MAX_LIST} items", "Shorten it.")
            return None
        items = (read(reader, inner, place.at(index)) for index, inner in enumerate(value))
        found = [inner for inner in items if inner is not None]
        return found if repeats else [inner for index, inner in enumerate(found) if inner not in found[:index]]

    return list_reader


def any_mapping(value: Any, place: Place) -> dict[str, Any] | None:
    if isinstance(value, dict):
        return value
    if value == []:
        return {}
    place.refuse(f"must be a mapping, not {_kind(value)}", "Write it as `name: value` lines.")
    return None


def mapping_of(reader: Reader, *, limit: int = MAX_LIST, names: Form | None = None, empty: Any = None) -> Reader:
    """`empty` is what an entry with no value is read as."""

    def mapping_reader(value: Any, place: Place) -> dict[str, Any] | None:
        entries = any_mapping(value, place)
        if entries is None:
            return None
        if len(entries) > limit:
            place.refuse(f"has more than {limit} entries", "Make it smaller.")
            return None
        found = {}
        for name, inner in entries.items():
            if names and not names.matches(name):
                place.at(name).refuse(f"its name is not {names.description}", "Rename it.")
            else:
                found[name] = read(reader, empty if inner in (None, "") else inner, place.at(name))
        return {name: inner for name, inner in found.items() if inner is not None}

    return mapping_reader


def record(fields: Fields, *, required: tuple[str, ...] = (), hints: Mapping[str, str] | None = None) -> Reader:
    """`hints` are for keys that people try because OpenClaw or Docker has them."""

    def reader(value: Any, place: Place) -> dict[str, Any] | None:
        given = any_mapping(value, place)
        if given is None:
            return None
        for key in given:
            if key not in fields:
                place.at(key).refuse("is not a known key", (hints or {}).get(key) or suggestion(key, fields))
        for key in required:
            if given.get(key) is None or not str(given[key]).strip():
                place.at(key).refuse("is missing", "Add it.")
        found = {key: read(inner, given.get(key), place.at(key), default) for key, (inner, default) in fields.items()}
        return None if any(found[key] is None for key in required) else found

    return reader


def defaults(fields: Fields) -> dict[str, Any]:
    return {key: default for key, (_reader, default) in fields.items()}
