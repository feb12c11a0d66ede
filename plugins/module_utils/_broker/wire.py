"""Reads one request of Docker's client. Whatever that client would not send is refused."""

from __future__ import annotations

import json
import re
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote

MAX_HEAD, MAX_BODY, MAX_SECONDS = 16 * 2**10, 2 * 2**20, 10
_LINE = re.compile(r"(GET|HEAD|POST|PUT|DELETE) (/v1\.\d\d)?(/[!-~]*?)(?:\?([!-~]*))? HTTP/1\.1")
_HEADER = re.compile(r"([A-Za-z0-9-]+): *([ -~]*)")
# Gives up to that many bytes, and none at the end.
Receive = Callable[[int], bytes]


class RefusalError(Exception):
    def __init__(self, reason: str, status: int = 403) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Request:
    method: str
    version: str
    path: str
    query: dict[str, str]
    body: dict[str, Any]
    # What came after it, which is the start of a command's input.
    rest: bytes = b""


def in_time(connection: socket.socket, seconds: float = MAX_SECONDS) -> Receive:
    """The limit is on the whole request, so that a trickle cannot hold a thread."""
    deadline = time.monotonic() + seconds

    def receive(size: int) -> bytes:
        try:
            connection.settimeout(max(deadline - time.monotonic(), 1e-6))
            return connection.recv(size)
        except TimeoutError:
            raise RefusalError(f"the request took over {seconds:g} s to arrive", 408) from None
        finally:
            connection.settimeout(None)

    return receive


def _more(receive: Receive, size: int) -> bytes:
    if not (received := receive(size)):
        raise RefusalError("the request ends early", 400)
    return received


def read_head(receive: Receive) -> tuple[bytes, bytes]:
    """The lines before the empty one, and what was read past it."""
    seen = b""
    while b"\r\n\r\n" not in seen:
        if len(seen) >= MAX_HEAD:
            raise RefusalError(f"the request's head is over {MAX_HEAD} bytes", 431)
        seen += _more(receive, MAX_HEAD - len(seen))
    head, _gap, rest = seen.partition(b"\r\n\r\n")
    return head, rest


def _body_length(lines: list[str]) -> int:
    headers = [(found[1].lower(), found[2]) for line in lines if (found := _HEADER.fullmatch(line))]
    lengths = [value for name, value in headers if name == "content-length"] or ["0"]
    if len(headers) < len(lines) or "transfer-encoding" in dict(headers) or not re.fullmatch(r"\d{1,18}", lengths[0]):
        raise RefusalError("a header is malformed, or the body has no plain length", 400)
    if len(lengths) > 1 or int(lengths[0]) > MAX_BODY:
        raise RefusalError(f"the body has two lengths, or is over {MAX_BODY} bytes", 413)
    return int(lengths[0])


def _json_object(text: bytes) -> dict[str, Any]:
    try:
        found = json.loads(text or b"null")
    except (ValueError, RecursionError):
        found = False
    if not isinstance(found, dict | None):
        raise RefusalError("the body is no JSON object", 400)
    return found or {}


def read_request(receive: Receive) -> Request:
    head, received = read_head(receive)
    first, *headers = head.decode("latin-1").split("\r\n")
    if not (line := _LINE.fullmatch(first)):
        raise RefusalError("the request's first line is malformed", 400)
    length, rest = _body_length(headers), bytearray(received)
    while len(rest) < length:
        rest += _more(receive, length - len(rest))
    body, query = _json_object(bytes(rest[:length])), dict(parse_qsl(line[4] or ""))
    return Request(line[1], line[2] or "", unquote(line[3]), query, body, bytes(rest[length:]))
