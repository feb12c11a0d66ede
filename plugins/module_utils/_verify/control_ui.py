"""The Control UI on the tailnet: where Tailscale Serve leads, and what is answered there."""

from __future__ import annotations

import json
import os
import re
import socket
from http.client import HTTPConnection, HTTPException
from typing import Any

from .._system.host import Host
from .._system.tailscale_serve import Serve, read_serve
from .checks import Check, holds
from .rules import at

_SOCKET, _RELAY = "/run/clawfleet-control-ui.sock", "127.0.44.3"
# As Serve passes a request on. Tailscale gives this address to no node.
_TAGGED = {"X-Forwarded-For": "100.100.100.100", "X-Forwarded-Host": "verify.ts.net", "X-Forwarded-Proto": "https"}
_PERSON = {**_TAGGED, "Tailscale-User-Login": "verify"}
_ASKED = (
    ("asks for the token", _PERSON, "POST", "/tools/invoke", 401),
    ("refuses servers, such as the VPS", _TAGGED, "GET", "/healthz", 403),
    ("keeps our plugin's routes closed", _PERSON, "GET", "/Clawfleet/ready", 403),
    ("keeps A2A closed", _PERSON, "POST", "/%612a/v1", 403),
)


def _status(method: str, path: str, headers: dict[str, str]) -> int | None:
    connection = HTTPConnection("localhost")
    try:
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.settimeout(20)
            connection.sock.connect(_SOCKET)
            connection.request(method, path, headers=headers)
            return connection.getresponse().status
    except (OSError, HTTPException):
        return None


def route_checks(serve: Serve | None, gateway_port: int) -> list[Check]:
    served = serve and serve.root.get("Proxy") == f"unix:{_SOCKET}"
    direct = serve and re.search(
        rf'"(Proxy|TCPForward)": "[^"]*(localhost|127\.[\d.]+|::1\]):{gateway_port}\b', json.dumps(serve.config)
    )
    fix = "See `tailscale serve status`, and turn that off."
    return [
        holds("tailnet", "Tailscale serves the Control UI", served, "Tailscale is down, or Serve has no route to it."),
        holds("tailnet", "the Control UI is not public", not (serve and serve.is_public), "Funnel is on.", fix),
        holds(
            "tailnet", "Serve has no other way to the gateway", not direct, "A route leads straight to its port.", fix
        ),
    ]


def control_ui_checks(host: Host, config: dict[str, Any]) -> list[Check]:
    """`config` is the planned one."""
    if _RELAY not in (at(config, "gateway.trustedProxies") or []):
        left = holds("tailnet", "the Control UI is not on the tailnet", False, "Its relay is still there.")
        return [left] if os.path.exists(_SOCKET) else []
    checks = route_checks(read_serve(host), at(config, "gateway.port"))
    for what, headers, method, path, wanted in _ASKED:
        status = _status(method, path, headers)
        checks.append(
            holds("tailnet", f"the Control UI {what}", status == wanted, f"It answered {status or 'nothing'}.")
        )
    return checks
