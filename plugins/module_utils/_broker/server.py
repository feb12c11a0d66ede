"""The broker's process. systemd passes it the socket, which only the gateway's user and root can open."""

from __future__ import annotations

import contextlib
import functools
import http.client
import json
import os
import socket
import sys
import threading
from pathlib import Path

from . import routes
from .engine import Answer
from .names import DESCRIPTION
from .pins import unpin_all
from .policy import Data
from .wire import RefusalError, in_time, read_request

MAX_CONNECTIONS = 256
_FROM_SYSTEMD = 3
_LONGEST_LINE = 600


@functools.lru_cache(maxsize=1)
def _parsed(_version: tuple[int, int]) -> Data:
    return dict(json.loads(Path(DESCRIPTION).read_bytes()))


def _description() -> Data:
    """It is read again when it changes, so that a change to one agent ends no other's command."""
    found = os.stat(DESCRIPTION)
    return _parsed((found.st_ino, found.st_ctime_ns))


def _log(line: str) -> None:
    """Parts of it are the caller's text."""
    sys.stderr.write(f"{ascii(line)[1:-1][:_LONGEST_LINE]}\n")


def _answer(caller: socket.socket) -> Answer | None:
    asked = "a request"
    try:
        request = read_request(in_time(caller))
        asked = f"{request.method} {request.path[:150]} {request.query.get('name', '')[:70]}".rstrip()
        return routes.answer(routes.Exchange(request, _description(), caller))
    except RefusalError as refusal:
        if refusal.status == 404:
            return Answer.of({"message": str(refusal)}, 404)
        _log(f"refused {asked}: {refusal}")
        return Answer.of({"message": f"The broker refused this: {refusal}."}, refusal.status)
    except (OSError, ValueError, http.client.HTTPException) as error:
        _log(f"failed {asked}: {error}")
        return Answer.of({"message": f"The broker could not do this: {error}."}, 502)


def serve(caller: socket.socket, places: threading.Semaphore) -> None:
    try:
        with caller, contextlib.suppress(OSError):
            if answer := _answer(caller):
                caller.sendall(bytes(answer))
    finally:
        places.release()


def main() -> None:
    unpin_all()
    listener, places = socket.socket(fileno=_FROM_SYSTEMD), threading.Semaphore(MAX_CONNECTIONS)
    while places.acquire():
        threading.Thread(target=serve, args=(listener.accept()[0], places), daemon=True).start()


if __name__ == "__main__":
    main()
