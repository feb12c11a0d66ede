"""The units that run one fleet's alerts. Pure."""

from __future__ import annotations

from .._core.names import header
from .._sandbox import fence
from .._system import resident
from .memory import name_of

PAUSE_SECONDS = 30


def names(fleet: str) -> tuple[str, str, str]:
    """The timer, its service, and the service that guards the fence."""
    stem = f"clawfleet-{name_of(fleet)}"
    return f"{stem}.timer", f"{stem}.service", f"{stem}.guard.service"


def texts(fleet: str) -> dict[str, str]:
    timer, service, guard = names(fleet)
    program = resident.command(name_of(fleet))
    # Not PrivateTmp, since the `openclaw` command finds the gateway's locks in /tmp.
    shared = "SyslogIdentifier=clawfleet-alerts\nSyslogLevel=warning\nNoNewPrivileges=yes\nProtectSystem=full\n"
    return {
        timer: f"""{header(fleet)}[Unit]
Description=Check this host for its alerts

[Timer]
# After a boot, the gateway needs time to start.
OnActiveSec={2 * PAUSE_SECONDS}
OnUnitInactiveSec={PAUSE_SECONDS}
AccuracySec=1

[Install]
WantedBy=timers.target
""",
        service: f"""{header(fleet)}[Unit]
Description=Check this host, and tell of what broke or was mended

[Service]
Type=oneshot
ExecStart={program} check {fleet}
TimeoutStartSec=300
LogLevelMax=notice
{shared}""",
        guard: f"""{header(fleet)}[Unit]
Description=Put the fence back when something flushes it
After={fence.UNIT} nftables.service
StartLimitIntervalSec=0

[Service]
ExecStart={program} guard {fleet}
Restart=always
RestartSec=5
{shared}
[Install]
WantedBy=multi-user.target
""",
    }
