"""The unit of one socat bridge."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import HostError
from .._core.names import HOST_ADDRESS, INTERFACE, LABEL, header, require, require_port
from .._system.systemd import CONFINED
from .fence import GUARD_LINE

UNIT_PREFIX = "socat-bridge-"
LAUNCHER_PATH = "/usr/local/libexec/clawfleet/bridge"

# -t: by default socat drops a reply that comes more than 0.5 s after the client half-closed.
# so-bindtodevice: binding the address alone lets in any neighbour that has a route to it.
LAUNCHER = f"""#!/bin/sh
{header()}# usage: bridge INTERFACE PORT TARGET_HOST TARGET_PORT
set -eu
while :; do
    address=$(ip -o -4 address show dev "$1" 2>/dev/null | sed -n '1s|.* inet \\([0-9.]*\\).*|\\1|p')
    [ -z "$address" ] || break
    sleep 1
done
exec socat -b 65536 -t 30 \\
    "TCP4-LISTEN:$2,bind=$address,so-bindtodevice=$1,reuseaddr,fork,backlog=256,max-children=256,nodelay,keepalive" \\
    "TCP:$3:$4,connect-timeout=10,nodelay,keepalive"
"""


@dataclass(frozen=True)
class Bridge:
    name: str
    interface: str
    port: int
    target_host: str
    target_port: int

    def __post_init__(self) -> None:
        require(LABEL, self.name, "A bridge's name")
        require(INTERFACE, self.interface, f"interface of bridge {self.name}")
        require_port(self.port, f"port of bridge {self.name}", lowest=1024)
        require(HOST_ADDRESS, self.target_host, f"target_host of bridge {self.name}")
        require_port(self.target_port, f"target_port of bridge {self.name}")


def refuse_clashes(bridges: list[Bridge]) -> None:
    taken: dict[tuple[str, int], str] = {}
    for bridge in bridges:
        first = taken.setdefault((bridge.interface, bridge.port), bridge.name)
        if first != bridge.name:
            raise HostError(f"{first} and {bridge.name} both use port {bridge.port} on {bridge.interface}. Change one.")


def unit_name(name: str) -> str:
    return f"{UNIT_PREFIX}{name}.service"


def unit(bridge: Bridge, fleet: str, *, fenced: bool) -> str:
    return f"""{header(fleet)}[Unit]
Description=Bridge from {bridge.interface} port {bridge.port} to {bridge.target_host} port {bridge.target_port}
After=docker.service
# Docker may make the interface anew, or give it another address.
PartOf=docker.service
StartLimitIntervalSec=0

[Service]
{GUARD_LINE if fenced else ""}\
ExecStart={LAUNCHER_PATH} {bridge.interface} {bridge.port} {bridge.target_host} {bridge.target_port}
SuccessExitStatus=143
Restart=always
RestartSec=2
{CONFINED}TasksMax=300
MemoryMax=512M

[Install]
WantedBy=multi-user.target docker.service
"""
