"""A config schema cut down to its keys and their types. Pure.

Alternatives are merged and finer rules are dropped, so what a shape refuses the schema refuses too.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from .._core.names import digest

Schema = dict[str, Any]
ROOT, ANYTHING = "config", "any"
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def _alternatives(schema: object) -> Iterator[Schema]:
    if not isinstance(schema, dict):
        yield from [{}] if schema is not False else []
    elif "type" not in schema and (choices := schema.get("anyOf") or schema.get("oneOf")):
        for choice in choices:
            yield from _alternatives(choice)
    else:
        yield schema


def _literals(schema: Schema) -> list[object] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _types(schema: Schema) -> set[str]:
    given = schema.get("type") or [_TYPES.get(type(value), "null") for value in _literals(schema) or []]
    return {given} if isinstance(given, str) else set(given)


def _other_keys(schema: Schema) -> object:
    return True if "patternProperties" in schema else schema.get("additionalProperties", True)


def _add(shapes: dict[str, Schema], schemas: list[object]) -> str:
    """Returns the shape's name. Equal shapes share one."""
    choices = [choice for schema in schemas for choice in _alternatives(schema)]
    if not choices or not all(map(_types, choices)):
        return ANYTHING
    texts, lists, mappings = ([one for one in choices if kind in _types(one)] for kind in ("string", "array", "object"))
    shape: Schema = {"types": sorted(set().union(*map(_types, choices)))}
    if texts and all(_literals(one) for one in texts):
        shape["values"] = sorted({value for one in texts for value in _literals(one) or [] if isinstance(value, str)})
    if lists:
        shape["items"] = _add(shapes, [True if "prefixItems" in one else one.get("items", True) for one in lists])
    if names := sorted({name for one in mappings for name in one.get("properties", {})}):
        shape["keys"] = {
            name: _add(shapes, [one.get("properties", {}).get(name, _other_keys(one)) for one in mappings])
            for name in names
        }
    if others := [found for one in mappings if (found := _other_keys(one)) is not False]:
        shape["other"] = _add(shapes, others)
    name = "|".join(shape["types"]) if len(shape) == 1 else digest(json.dumps(shape, sort_keys=True), 8)
    shapes[name] = shape
    return name


def shapes_of(schema: Schema) -> dict[str, Schema]:
    """By name. Each has `types`, and may have `values`, or name other shapes in `items`, `keys` and `other`."""
    shapes: dict[str, Schema] = {ANYTHING: {}}
    root = _add(shapes, [schema])
    return {ROOT if name == root else name: shape for name, shape in shapes.items()}


def shapes_text(shapes: dict[str, Schema]) -> str:
    """One shape on each line, so that two releases' files can be compared."""
    lines = (f"{json.dumps(name)}:{json.dumps(shape, separators=(',', ':'))}" for name, shape in sorted(shapes.items()))
    return "{\n" + ",\n".join(lines) + "\n}\n"
