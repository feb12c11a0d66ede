"""The service of an HAProxy that takes its listener from a socket unit. Pure."""

from __future__ import annotations

from .._core.names import header
from .._system.systemd import CONFINED


def haproxy_unit(fleet: str, description: str, needs: str, config_path: str, before_start: str = "") -> str:
    """`needs` names its socket, and any other units that must start first."""
    return f"""{header(fleet)}[Unit]
Description={description}
Requires={needs}
After={needs}
StartLimitIntervalSec=0

[Service]
{before_start}\
ExecStart=/usr/sbin/haproxy -db -f {config_path}
SuccessExitStatus=143
Restart=always
RestartSec=2
{CONFINED}TasksMax=16
MemoryMax=128M

[Install]
WantedBy=multi-user.target
"""
