"""Config held against the keys and types of a release. What YAML has guessed wrong is read as it was meant."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .gather import Unreadable
from .problems import nearest, suggestion

Data = dict[str, Any]
Path = tuple[str | int, ...]
# YAML reads 22:30 as 1350 and 0755 as 493, and drops the + of a phone number. Only IDs lie outside this range.
_MAY_BE_MISREAD = range(-100_000, 10**15)
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_WORDS = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "a mapping",
}


@dataclass(frozen=True)
class Misfit:
    path: Path
    what: str
    fix: str
    is_unknown: bool = False


def _has_type(value: object, shape: Data) -> bool:
    kind = "integer" if isinstance(value, float) and value.is_integer() else _TYPES.get(type(value))
    return kind in shape["types"] or (kind == "integer" and "number" in shape["types"])


def _as_meant(value: object, shape: Data) -> object:
    """The value itself, if nothing else can have been meant."""
    values = shape.get("values", [])
    if isinstance(value, bool):
        words = ("on", "yes", "true") if value else ("off", "no", "false")
        return next((word for word in words if word in values), value)
    if isinstance(value, int) and "string" in shape["types"]:
        return str(value) if value not in _MAY_BE_MISREAD or str(value) in values else value
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?", value, re.ASCII):
        return float(value) if "." in value else int(value)
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


def _wrong_type(value: object, shape: Data) -> tuple[str, str]:
    """It does not show the value, which may be a secret in the wrong place."""
    wanted = " or ".join(_WORDS[kind] for kind in shape["types"] if kind in _WORDS)
    what = f"must be {wanted}, and YAML reads it as {_WORDS.get(_TYPES.get(type(value), ''), 'something else')}"
    if "values" in shape:
        return what, f"Use one of: {', '.join(shape['values'][:20])}."
    if isinstance(value, bool | int | float) and "string" in shape["types"]:
        return what, "Put it in quotes."
    return what, "Write it like [one, two]." if "array" in shape["types"] else "Correct it."


@dataclass(frozen=True)
class Typing:
    shapes: Data
    report: Callable[[Misfit], object]

    def below(self, shape: Data, key: str | int) -> Data | None:
        """None for a key that the release does not have. An empty shape takes anything."""
        if not shape:
            return {}
        name = shape.get("items") if isinstance(key, int) else shape.get("keys", {}).get(key, shape.get("other"))
        return None if name is None else self.shapes[name]

    def shape_at(self, path: Path) -> Data | None:
        shape = self.shapes.get("config", {})
        for key in path:
            shape = None if shape is None else self.below(shape, key)
        return dict(shape) if shape is not None else None

    def _inner(self, value: object, shape: Data, path: Path) -> Any:
        key = path[-1]
        if (inner := self.below(shape, key)) is None and value is not None and key != "$include":
            close = nearest(str(key), shape.get("keys", ()))
            self.report(Misfit(path, "is not a key", f"Did you mean {close}?" if close else "Remove it.", True))
        return self.typed(value, inner or {}, path)

    def typed(self, value: Any, shape: Data, path: Path) -> Any:
        is_secret = isinstance(value, dict) and list(value) == ["from_secret"]
        if not shape or value is None or is_secret or isinstance(value, Unreadable):
            return value
        meant = value if _has_type(value, shape) else _as_meant(value, shape)
        if isinstance(value, str) and value not in shape.get("values", [value]):
            meant = found if _has_type(found := _as_meant(value, shape), shape) else value
        if not _has_type(meant, shape):
            self.report(Misfit(path, *_wrong_type(value, shape)))
            return value
        if isinstance(meant, dict):
            return {key: self._inner(inner, shape, (*path, key)) for key, inner in meant.items()}
        if isinstance(meant, list):
            return [self._inner(inner, shape, (*path, index)) for index, inner in enumerate(meant)]
        # OpenClaw fills in a variable before it looks at the value.
        if isinstance(meant, str) and "${" not in meant and meant not in shape.get("values", [meant]):
            self.report(Misfit(path, "has a value that is not allowed", suggestion(meant, shape["values"])))
        return meant

    def check(self, value: Any, path: Path = ()) -> Any:
        """`value` stands at `path` in the whole config."""
        return self.typed(value, self.shape_at(path) or {}, path)
