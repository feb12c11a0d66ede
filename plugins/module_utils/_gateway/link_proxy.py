"""The proxy through which other gateways reach A2A, and nothing else on the gateway's port. Pure."""

from __future__ import annotations

from collections.abc import Iterable

from .._core.names import CONFIG_DIR, PLUGIN_ID, header
from .._sandbox.fence import GUARD_LINE
from .haproxy_unit import haproxy_unit

CONFIG_PATH = f"{CONFIG_DIR}/link.cfg"
RECEPTION_PATH = f"/{PLUGIN_ID}/a2a"
SOCKET = "clawfleet-link.socket"
SERVICE = "clawfleet-link.service"


def config(fleet: str, callers: Iterable[str], gateway_port: int, listen: str = "fd@3") -> str:
    admitted = "".join(f"    tcp-request connection accept if {{ src {address} }}\n" for address in sorted(callers))
    return f"""{header(fleet)}global
    maxconn 256
    nbthread 1
    log stderr format raw daemon

defaults
    mode http
    log global
    timeout connect 5s
    timeout http-request 10s
    timeout http-keep-alive 5s
    # A turn may take as long as A2A's longest wait for a reply.
    timeout client 11m
    timeout server 11m

listen a2a
    bind {listen}
    log-format "%ci %HM %ST %Ta ms"
{admitted}    tcp-request connection reject
    http-request deny unless {{ method POST }} {{ url /a2a/v1 }}
    # An upgrade would open the gateway's WebSocket, to a caller that looks local.
    http-request deny if {{ req.hdr(upgrade) -m found }} || {{ req.hdr(connection) -i upgrade }}
    # Our plugin passes messages on to A2A one at a time, so that each gets its own answer.
    http-request set-path {RECEPTION_PATH}
    option http-server-close
    server gateway 127.0.0.1:{gateway_port}
"""


def socket_unit(fleet: str, address: str, port: int) -> str:
    return f"""{header(fleet)}[Unit]
Description=Messages from other gateways' agents, on the tailnet

[Socket]
ListenStream={address}:{port}
# The address appears only when Tailscale is up.
FreeBind=yes

[Install]
WantedBy=sockets.target
"""


def service_unit(fleet: str, *, fenced: bool) -> str:
    guard = GUARD_LINE if fenced else ""
    return haproxy_unit(fleet, "Pass POST /a2a/v1 to the OpenClaw gateway", SOCKET, CONFIG_PATH, guard)
