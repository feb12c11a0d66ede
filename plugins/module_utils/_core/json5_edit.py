"""Change values in JSON5 text and keep the rest of it, comments and layout included. Pure.

The json5 library reads values but keeps no positions, and no library that does is packaged for our hosts.
So this finds only where values begin and end, and the library checks each result.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .errors import HostError

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
_TOKEN = re.compile(
    r"""(?P<skip>[\s\ufeff]+|//[^\n\r\u2028\u2029]*|/\*.*?\*/)"""
    r"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}\[\]:,]|[^\s\ufeff{}\[\]:,/"']+""",
    re.DOTALL,
)
Edit = tuple[int, int, str]


@dataclass
class _Span:
    start: int
    end: int
    # Where the member begins, key included, and where its comma stands.
    lead: int = 0
    comma: int | None = None
    children: list[_Span] = field(default_factory=list)


def _tokens(text: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text) if not token["skip"])


def _object(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Older json5 garbles its own message for a duplicate key."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise HostError(f'an object has the key "{key}" twice. Keep one')
        found[key] = value
    return found


def load(text: str) -> Any:
    import json5  # noqa: PLC0415 - on a bare host an earlier task installs it

    if len(text.encode()) > MAX_BYTES:
        raise HostError("it is larger than 1 MiB")
    if not any(_tokens(text)):
        raise HostError("it is empty. Write {} in it")
    depth = 0
    for token in _tokens(text):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth > MAX_DEPTH:
            raise HostError(f"it is nested more than {MAX_DEPTH} deep")
    try:
        found = json5.loads(text, object_pairs_hook=_object)
    except (ValueError, RecursionError) as error:
        raise HostError(str(error).replace("<string>:", "line ")) from error
    # json5 leaves an escaped surrogate pair, which is how many tools write an emoji, as two characters.
    return json.loads(json.dumps(found))


def _scan(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Span:
    span = _Span(first.start(), first.end())
    if first[0] not in ("{", "["):
        return span
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            span.children[-1].comma = token.start()
            continue
        if first[0] == "{":
            next(tokens)
        child = _scan(next(tokens) if first[0] == "{" else token, tokens)
        child.lead = token.start()
        span.children.append(child)
    span.end = token.end()
    return span


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _indent(text: str, position: int) -> str:
    line = text[_line_start(text, position) : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _dump(value: object, indent: str) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n" + indent)
    # Older json5 takes these two for line breaks, even in a string.
    return text.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def _removal(text: str, child: _Span) -> Iterator[Edit]:
    alone = not text[_line_start(text, child.lead) : child.lead].strip()
    after = child.end + (child.comma == child.end)
    blank_rest = re.compile(r"[ \t]*\r?\n").match(text, after)
    yield (_line_start(text, child.lead), blank_rest.end(), "") if alone and blank_rest else (child.lead, after, "")
    if child.comma not in (None, child.end):
        yield child.comma or 0, (child.comma or 0) + 1, ""


def _pair(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each old element, its place in `new`. Lists of agents and bindings keep their order; others are rewritten."""
    places: list[int | None] = []
    cursor = 0
    for element in old:
        following = new[cursor] if cursor < len(new) else None
        same_id = isinstance(following, dict) and "id" in element and element["id"] == following.get("id")
        places.append(cursor if same_id or element == following else None)
        cursor += places[-1] is not None
    return places


def _edits(text: str, span: _Span, old: Any, new: Any) -> Iterator[Edit]:
    if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return
    indent = _indent(text, span.children[0].lead if span.children else span.start)
    if not span.children or _line_start(text, span.children[0].lead) <= span.start:
        indent += "  "
    if isinstance(old, dict) and isinstance(new, dict):
        places: list[Any] = [key if key in new else None for key in old]
        values = list(old.values())
        added = [f"{_dump(key, '')}: {_dump(value, indent)}" for key, value in new.items() if key not in old]
    elif isinstance(old, list) and isinstance(new, list) and all(isinstance(element, dict) for element in old):
        places, values = _pair(old, new), old
        added = [_dump(element, indent) for index, element in enumerate(new) if index not in places]
    else:
        yield span.start, span.end, _dump(new, _indent(text, span.start))
        return

    kept = [child for child, place in zip(span.children, places, strict=True) if place is not None]
    for child, place, value in zip(span.children, places, values, strict=True):
        yield from _removal(text, child) if place is None else _edits(text, child, value, new[place])
    # A file without trailing commas may be read by plain JSON tools too, so it gets none.
    trailing = bool(span.children) and span.children[-1].comma is not None
    if kept and added and kept[-1].comma is None:
        yield kept[-1].end, kept[-1].end, ","
    if kept and not added and not trailing and kept[-1].comma is not None:
        yield kept[-1].comma, kept[-1].comma + 1, ""
    if added:
        members = ",\n".join(indent + member for member in added) + ("," if trailing else "") + "\n"
        closer, line = span.end - 1, _line_start(text, span.end - 1)
        if text[line:closer].strip():
            yield closer, closer, "\n" + members + _indent(text, span.start)
        else:
            yield line, line, members


def rewrite(text: str, old: Any, new: Any) -> str:
    """`text`, whose value is `old`, edited so that its value is `new`."""
    tokens = _tokens(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    pieces, position = [], 0
    for start, end, replacement in sorted(_edits(text, _scan(next(tokens), tokens), old, new), key=lambda e: e[:2]):
        pieces += [text[position:start], replacement.replace("\n", newline)]
        position = end
    result = "".join(pieces) + text[position:]
    if json.dumps(load(result), sort_keys=True) != json.dumps(new, sort_keys=True):
        raise HostError("it could not be edited without changing its meaning")
    return result
