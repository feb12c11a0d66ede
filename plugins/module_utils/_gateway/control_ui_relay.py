"""The relay between Tailscale Serve and the gateway's port, which Serve alone would open whole, to any node. Pure."""

from __future__ import annotations

from .._core.names import CONFIG_DIR, PLUGIN_ID, header
from .haproxy_unit import haproxy_unit

CONFIG_PATH = f"{CONFIG_DIR}/control-ui.cfg"
SOCKET = "clawfleet-control-ui.socket"
SERVICE = "clawfleet-control-ui.service"
SOCKET_PATH = "/run/clawfleet-control-ui.sock"
# It is also the mark by which we know our route among Serve's.
TARGET = f"unix:{SOCKET_PATH}"
# The gateway trusts this address to name a caller. Bridges and the link come from 127.0.0.1.
SOURCE = "127.0.44.3"


def config(fleet: str, gateway_port: int, listen: str = "fd@3") -> str:
    return f"""{header(fleet)}global
    maxconn 256
    nbthread 1
    log stderr format raw daemon

defaults
    mode http
    log global
    option dontlog-normal
    timeout connect 5s
    timeout http-request 10s
    timeout client 11m
    timeout server 11m
    timeout tunnel 1h

listen control_ui
    bind {listen}
    # Without the URL, which can hold a token.
    log-format "%[var(txn.caller)] %HM %ST"
    http-request set-var(txn.caller) req.hdr(x-forwarded-for)
    # Serve sets this for a person's device alone: not for a tagged node, such as the VPS, nor through Funnel.
    http-request deny unless {{ req.hdr(tailscale-user-login) -m found }}
    # OpenClaw finds a route in any spelling: in capitals, encoded many times over, or by way of `..`.
    http-request set-var(txn.path) path,url_dec,lower
    http-request deny unless {{ var(txn.path) -m beg / }}
    http-request deny if {{ path -m sub %0 %1 }} || {{ var(txn.path) -m sub % // /. '\\' }}
    # A2A's cards are under /.well-known, which the line above has closed.
    http-request deny if {{ var(txn.path) -m beg /{PLUGIN_ID}/ /a2a/ }}
    # Serve calls a socket localhost, and OpenClaw compares the host with a browser's origin.
    http-request set-header host %[req.fhdr(x-forwarded-host)]
    option http-server-close
    server gateway 127.0.0.1:{gateway_port} source {SOURCE}
"""


def socket_unit(fleet: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=The Control UI's requests, from Tailscale Serve

[Socket]
ListenStream={SOCKET_PATH}
SocketMode=0600
RemoveOnStop=yes

[Install]
WantedBy=sockets.target
"""


def service_unit(fleet: str) -> str:
    return haproxy_unit(fleet, "Pass the Control UI's requests to the OpenClaw gateway", SOCKET, CONFIG_PATH)
