"""Sends alerts and the heartbeat. Each URL is a secret, so no error quotes one, or what a server answered."""

from __future__ import annotations

import http.client
import json
import socket
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from .._core.errors import HostError
from .ledger import Message, webhook_body

DESTINATIONS = ("webhook", "telegram")
SECONDS = 10
_CAUSES = {
    socket.gaierror: "its name does not resolve",
    ssl.SSLCertVerificationError: "its certificate is not trusted",
    TimeoutError: f"it did not answer within {SECONDS} s",
    ConnectionRefusedError: "it refused the connection",
}
_TELEGRAM = {
    400: "it knows no such chat. Check `to`, and write to the bot once",
    401: "it refused the token",
    403: "the bot is blocked, or is not in that chat",
    404: "it refused the token",
}


def call(url: str, body: Message | None = None, meanings: Mapping[int, str] | None = None) -> None:
    """No redirect is followed: that would turn a POST into a GET, which succeeds and delivers nothing."""
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = kind(parts.netloc, timeout=SECONDS)
    headers = {"User-Agent": "clawfleet.sandbox", **({"Content-Type": "application/json"} if body else {})}
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    try:
        connection.request("POST" if body else "GET", target, json.dumps(body) if body else None, headers)
        status = connection.getresponse().status
    except (OSError, ValueError, http.client.HTTPException) as error:
        causes = (cause for known, cause in _CAUSES.items() if isinstance(error, known))
        raise HostError(next(causes, "the connection failed")) from None
    finally:
        connection.close()
    if not 200 <= status < 300:
        raise HostError((meanings or {}).get(status, f"it answered with status {status}"))


def send(destination: str, settings: Any, told: Message) -> None:
    if destination == "webhook":
        call(settings, webhook_body(told))
    else:
        url = f"{settings['api_url']}/bot{settings['token']}/sendMessage"
        call(url, {"chat_id": settings["to"], "text": told["text"]}, _TELEGRAM)
