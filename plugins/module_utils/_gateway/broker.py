"""Installs and removes the broker, whose program is the package _broker."""

from __future__ import annotations

import os
import stat

from .._broker import names, pins, server
from .._core.names import USER_NAME, header, require
from .._system import resident, systemd
from .._system.files import remove
from .._system.host import Account, Host

SOCKET_UNIT, SERVICE = "clawfleet-broker.socket", "clawfleet-broker.service"
_PROGRAM = os.path.basename(names.FOLDER)


def socket_unit(fleet: str, user: Account) -> str:
    return f"""{header(fleet)}[Unit]
Description=The gateway's way to Docker

[Socket]
ListenStream={names.SOCKET}
SocketUser={require(USER_NAME, user.name, "user")}
SocketMode=0600
RemoveOnStop=yes

[Install]
WantedBy=sockets.target
"""


def service_unit(fleet: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=Makes the gateway's sandboxes from root's description
Requires={SOCKET_UNIT}
After={SOCKET_UNIT}
StartLimitIntervalSec=0

[Service]
ExecStart={resident.command(_PROGRAM)}
SyslogIdentifier=clawfleet-broker
# Docker must see its mounts, so nothing here may give it a mount namespace of its own.
CapabilityBoundingSet=CAP_SYS_ADMIN CAP_DAC_OVERRIDE
NoNewPrivileges=yes
LockPersonality=yes
RestrictAddressFamilies=AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service @mount
MemoryMax=1G
TasksMax={2 * server.MAX_CONNECTIONS + 8}
LimitNOFILE={8 * server.MAX_CONNECTIONS}
LogRateLimitIntervalSec=60
LogRateLimitBurst=600
"""


def ensure_broker(host: Host, fleet: str, user: Account) -> None:
    edited = resident.ensure_program(host, _PROGRAM, server)
    socket_path, service_path = map(systemd.unit_path, (SOCKET_UNIT, SERVICE))
    rewritten = systemd.write_units(host, {socket_path: socket_unit(fleet, user), service_path: service_unit(fleet)})
    socket, service = systemd.show_units(host, [SOCKET_UNIT, SERVICE])
    # The next request starts it again.
    if service.active and (edited or rewritten or service.predates(service_path, resident.entry_path(_PROGRAM))):
        systemd.stop(host, service)
    for unit in (socket, service):
        systemd.warn_of_overrides(host, unit)
    reason = "its unit changed" if socket_path in rewritten or socket.predates(socket_path) else None
    systemd.ensure_running(host, socket, reason or (None if _is_open_to(user) else "its socket is gone or changed"))


def _is_open_to(user: Account) -> bool:
    try:
        found = os.stat(names.SOCKET)
    except FileNotFoundError:
        return False
    return (found.st_uid, stat.S_IMODE(found.st_mode)) == (user.uid, 0o600)


def remove_broker(host: Host) -> None:
    """The program goes last, since it is how we know that there is something to remove."""
    systemd.remove_units(host, [SOCKET_UNIT, SERVICE])
    if not host.check_mode and os.path.isdir(names.PINS):
        pins.unpin_all()
        os.rmdir(names.PINS)
    remove(host, names.DESCRIPTION)
    resident.remove_program(host, _PROGRAM)
