"""An agent's `mcp` and `sandbox.env`."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._core.names import FINGERPRINT_VARIABLE, URL, VARIABLE, Form
from . import readers as r
from .gather import Unreadable
from .problems import Place
from .secret_marker import is_secret_marker

MAX_SERVERS, MAX_VARIABLES, MAX_ARGUMENTS = 10, 200, 200
# OpenClaw drops a longer variable, and says so only in its log.
MAX_BYTES = 32_768
_SERVER = Form(r"[A-Za-z0-9][\w-]{0,63}", "up to 64 letters, digits, hyphens and underscores")
_HEADER = Form(r"[A-Za-z0-9][\w-]{0,127}", "an HTTP header's name")
SET_BY_US = re.compile(rf"(?i:(https?|no)_proxy)|{FINGERPRINT_VARIABLE}")


def _word(value: Any, place: Place) -> str | None:
    """Unlike a name, it keeps its spaces and may be empty."""
    if isinstance(value, Unreadable):
        return None
    if isinstance(value, dict | list | float):
        place.refuse("must be text", "Put it in quotes.")
        return None
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    if "\0" in text or len(text.encode()) > MAX_BYTES:
        place.refuse(f"must be at most {MAX_BYTES} bytes, with no NUL", "Shorten it.")
        return None
    return text


def _line(value: Any, place: Place) -> Any:
    if is_secret_marker(value):
        return value
    if (text := _word(value, place)) is None:
        return None
    # A block in YAML ends in a line break.
    if re.search(r"[\r\n]", text := text.rstrip("\r\n")):
        place.refuse("has several lines", "Put it on one, as base64 does.")
        return None
    return text


def _lines(names: Form) -> r.Reader:
    def reader(value: Any, place: Place) -> dict[str, Any]:
        given = r.any_mapping(value, place) or {}
        if len(given) > MAX_VARIABLES:
            place.refuse(f"has more than {MAX_VARIABLES} entries", "Make it smaller.")
            return {}
        for name in given:
            if not names.matches(name):
                place.at(name).refuse(f"its name is not {names.description}", "Rename it.")
        found = {name: _line(inner, place.at(name)) for name, inner in given.items()}
        return {name: inner for name, inner in found.items() if inner is not None}

    return reader


def env(value: Any, place: Place) -> dict[str, Any]:
    found: dict[str, Any] = _lines(VARIABLE)(value, place)
    for name in filter(SET_BY_US.fullmatch, found):
        place.at(name).refuse("is set from the sandbox's other keys", "Remove it. The way out is sandbox.egress.")
    return found


def _command(value: Any, place: Place) -> str | None:
    found = None if isinstance(value, list) else r.text(value, place)
    if isinstance(value, list) or re.search(r"[\s\0]", found or ""):
        place.refuse("must be one program", "Write only its name here, and the rest in args.")
        return None
    return found


def _arguments(value: Any, place: Place) -> list[str]:
    if not isinstance(value, list) or len(value) > MAX_ARGUMENTS:
        place.refuse(f"must be a list of at most {MAX_ARGUMENTS} words", "Write it like [--port, '80'].")
        return []
    if any(map(is_secret_marker, value)):
        place.refuse("holds a secret, which every user of the host could read there", "Pass it in env.")
        return []
    return [_word(inner, place.at(index)) or "" for index, inner in enumerate(value)]


def _url(value: Any, place: Place) -> Any:
    if is_secret_marker(value):
        return value
    if (found := r.text(value, place)) and not URL.matches(found):
        place.refuse(f"is not {URL.description}", "If it needs either, keep it whole as {from_secret: NAME}.")
        return None
    return found


_OF_A_COMMAND: r.Fields = {
    "command": (_command, None),
    "args": (_arguments, []),
    "env": (env, {}),
    "sessions": (r.number(1, 64), None),
}
_OF_A_URL: r.Fields = {
    "url": (_url, None),
    "headers": (_lines(_HEADER), {}),
    "transport": (r.choice("streamable-http", "sse"), "streamable-http"),
}
_OF_BOTH: r.Fields = {"tools": (r.list_of(r.text), None), "timeout": (r.number(1, 3600), None)}
_HINTS = {
    "type": "Remove it. For a url that speaks the older protocol, write transport: sse.",
    "cwd": "Remove it. A server starts in its own /tmp.",
    **dict.fromkeys(_OF_A_COMMAND, "It goes with a command, and this server has a url."),
    **dict.fromkeys(_OF_A_URL, "It goes with a url, and this server has a command."),
}


def _server(value: Any, place: Place) -> Any:
    if (given := r.any_mapping(value, place)) is None:
        return None
    if ("command" in given) == ("url" in given):
        place.refuse("needs either a command or a url", "Give one of them.")
        return None
    key, fields = ("command", _OF_A_COMMAND) if "command" in given else ("url", _OF_A_URL)
    return r.record({**fields, **_OF_BOTH}, required=(key,), hints=_HINTS)(given, place)


mcp = r.mapping_of(_server, limit=MAX_SERVERS, names=_SERVER, empty={})
