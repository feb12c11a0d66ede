"""systemctl and journalctl."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._core.errors import HostError
from .files import ensure_file, remove
from .host import Host, last_lines

UNIT_DIR = "/etc/systemd/system"
# For a service that only relays bytes.
CONFINED = """\
DynamicUser=yes
CapabilityBoundingSet=
NoNewPrivileges=yes
PrivateDevices=yes
ProtectHome=yes
ProtectControlGroups=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictAddressFamilies=AF_INET AF_INET6 AF_NETLINK AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
"""
_PROPERTIES = "Id,LoadState,ActiveState,UnitFileState,NeedDaemonReload,DropInPaths,MainPID,NRestarts,ExecMainStatus"


@dataclass(frozen=True)
class Unit:
    name: str
    loaded: bool
    activity: str
    enablement: str
    needs_reload: bool
    drop_ins: tuple[str, ...]
    pid: int
    restarts: int
    exit_status: int
    started_at: float

    @property
    def active(self) -> bool:
        return self.activity == "active"

    @property
    def given_up(self) -> bool:
        """Not running, and not waiting to be tried again."""
        return self.activity in ("failed", "inactive")

    def predates(self, *paths: str) -> bool:
        """True if a file changed after the unit started, as when a run was cut off between writing and restarting."""
        return any(self.started_at < os.stat(path).st_mtime < time.time() for path in paths if os.path.exists(path))


def show_units(host: Host, names: Sequence[str]) -> list[Unit]:
    if not names:
        return []
    text = host.run("systemctl", "show", f"--property={_PROPERTIES},InactiveExitTimestampMonotonic", *names).stdout
    booted_at = time.time() - time.monotonic()
    blocks = [dict(line.split("=", 1) for line in block.splitlines()) for block in text.strip().split("\n\n")]
    return [
        Unit(
            name=name,
            loaded=block["LoadState"] != "not-found",
            activity=block["ActiveState"],
            enablement=block.get("UnitFileState") or "absent",
            needs_reload=block["NeedDaemonReload"] == "yes",
            drop_ins=tuple(block.get("DropInPaths", "").split()),
            pid=int(block.get("MainPID", 0)),
            restarts=int(block.get("NRestarts", 0)),
            exit_status=int(block.get("ExecMainStatus", 0)),
            started_at=booted_at + int(block["InactiveExitTimestampMonotonic"]) / 1e6,
        )
        for name, block in zip(names, blocks, strict=True)
    ]


def show_unit(host: Host, name: str) -> Unit:
    return show_units(host, [name])[0]


def unit_path(name: str) -> str:
    return f"{UNIT_DIR}/{name}"


def drop_in_path(name: str) -> str:
    return f"{UNIT_DIR}/{name}.d/clawfleet.conf"


def write_units(host: Host, files: dict[str, str]) -> set[str]:
    """Write unit files and drop-ins, given by path, and return the paths that changed."""
    changed = {path for path, text in files.items() if ensure_file(host, path, text)}
    if changed:
        reload_manager(host)
    return changed


def reload_manager(host: Host) -> None:
    if not host.check_mode:
        host.run("systemctl", "daemon-reload")


def ensure_enabled(host: Host, unit: Unit) -> None:
    if unit.enablement != "enabled" and host.change(f"{unit.name} at boot", unit.enablement, "enabled"):
        if unit.enablement.startswith("masked"):
            host.run("systemctl", "unmask", unit.name)
        host.run("systemctl", "enable", unit.name)


def ensure_running(host: Host, unit: Unit, restart_because: str | None = None) -> bool:
    """Enable and start the unit, or restart it for the reason given. True if it had to be (re)started."""
    ensure_enabled(host, unit)
    if unit.active and not restart_because:
        return False
    before = f"running, but {restart_because}" if unit.active else unit.activity
    if host.change(unit.name, before, "restarted" if unit.active else "running"):
        if unit.needs_reload:
            reload_manager(host)
        restart(host, unit.name)
    return True


def restart(host: Host, name: str) -> None:
    host.run("systemctl", "reset-failed", name, check=False)
    if host.run("systemctl", "restart", name, check=False, timeout=400).returncode:
        raise HostError(f"{name} did not start. Its log ends:\n{last_lines(journal(host, name))}")


def stop(host: Host, unit: Unit) -> None:
    if unit.activity != "inactive" and host.change(unit.name, unit.activity, "stopped"):
        host.run("systemctl", "stop", unit.name, timeout=400)
        host.run("systemctl", "reset-failed", unit.name, check=False)


def warn_of_overrides(host: Host, unit: Unit) -> None:
    host.warnings.extend(
        f"{path} overrides {unit.name}. It is not ours, so it stays; remove it unless you put it there."
        for path in unit.drop_ins
        if f"/{unit.name}.d/" in path
    )


def remove_units(host: Host, names: Iterable[str]) -> None:
    units = [unit for unit in show_units(host, list(names)) if unit.loaded or unit.active]
    for unit in units:
        stop(host, unit)
        if unit.enablement == "enabled" and host.change(f"{unit.name} at boot", "enabled", "disabled"):
            host.run("systemctl", "disable", unit.name)
        remove(host, unit_path(unit.name))
    if units:
        reload_manager(host)


def journal(host: Host, name: str, since: float | None = None) -> list[str]:
    window = f"--since=@{since:.6f}" if since else "--lines=40"
    return host.run("journalctl", "--no-pager", "--quiet", "--output=cat", window, "--unit", name).stdout.splitlines()


def unit_of_process(pid: int) -> str | None:
    try:
        with open(f"/proc/{pid}/cgroup", encoding="utf-8") as file:
            parts = [part for line in file for part in line.strip().split("/")]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return next((part for part in reversed(parts) if part.endswith((".service", ".scope"))), None)


def socket_ports(host: Host, name: str) -> list[int]:
    shown = host.run("systemctl", "show", "--property=ActiveState,Listen", name).stdout
    return [int(port) for port in re.findall(r":(\d+) \(Stream\)", shown)] if "ActiveState=active" in shown else []
