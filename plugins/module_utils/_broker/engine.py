"""Calls to the real Docker, each on a connection of its own."""

from __future__ import annotations

import contextlib
import http.client
import json
import select
import socket
import threading
from dataclasses import dataclass, field
from typing import Any

from .wire import read_head

ENGINE = "/run/docker.sock"
_SECONDS = 300
_CHUNK = 2**18


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: object, status: int = 200) -> Answer:
        return cls(status, json.dumps(data).encode())

    @property
    def data(self) -> Any:
        return json.loads(self.body)

    def __bytes__(self) -> bytes:
        headers = {"Content-Type": "application/json", **self.headers, "Content-Length": str(len(self.body))}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {self.status} -\r\n{lines}Connection: close\r\n\r\n".encode() + self.body


def _send(engine: socket.socket, method: str, path: str, body: object, connection: str) -> None:
    text = b"" if body is None else json.dumps(body).encode()
    headers = f"Host: docker\r\nContent-Type: application/json\r\nContent-Length: {len(text)}\r\n{connection}"
    engine.connect(ENGINE)
    engine.sendall(f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + text)


def call(method: str, path: str, body: object = None) -> Answer:
    with socket.socket(socket.AF_UNIX) as engine:
        engine.settimeout(_SECONDS)
        _send(engine, method, path, body, "Connection: close")
        with http.client.HTTPResponse(engine, method=method) as response:
            response.begin()
            kept = {name: value for name in ("Api-Version", "Ostype") if (value := response.getheader(name))}
            return Answer(response.status, response.read(), kept)


def _pour(source: socket.socket, sink: socket.socket, first: bytes) -> None:
    with contextlib.suppress(OSError):
        sink.sendall(first)
        while chunk := source.recv(_CHUNK):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)


def _feed(caller: socket.socket, engine: socket.socket, first: bytes) -> None:
    """The end of a command's input is not the end of its output. Only the caller's hanging up is."""
    _pour(caller, engine, first)
    hang_up = select.poll()
    hang_up.register(caller, 0)
    hang_up.poll()
    with contextlib.suppress(OSError):
        engine.shutdown(socket.SHUT_RDWR)


def attach(caller: socket.socket, path: str, body: object, typed: bytes) -> Answer | None:
    """Join the caller to a command's streams. There is an answer only if Docker would not."""
    with socket.socket(socket.AF_UNIX) as engine:
        _send(engine, "POST", path, body, "Connection: Upgrade\r\nUpgrade: tcp")
        head, output = read_head(engine.recv)
        # On any other answer Docker would read the caller's next bytes as a request of root's.
        if not head.startswith(b"HTTP/1.1 101 "):
            return Answer.of({"message": f"Docker did not start the command: {output.decode(errors='replace')}"}, 409)
        feeding = threading.Thread(target=_feed, args=(caller, engine, typed), daemon=True)
        feeding.start()
        _pour(engine, caller, head + b"\r\n\r\n" + output)
        for end in (caller, engine):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        feeding.join()
    return None
