"""How the gateway that runs was really started, and where it really listens."""

from __future__ import annotations

import glob
import re
from typing import Any

from .._core.config_keys import dig
from .._system import systemd
from .._system.files import back_up, read_text, remove
from .._system.host import Host
from .._system.network import listeners
from .cli import COMMAND
from .unit import COMMAND_LINE_VARIABLE, UNIT

# A drop-in that systemd has not read yet would take effect at our own restart.
_DROP_INS = (f"{systemd.UNIT_DIR}/{UNIT}.d/*.conf", f"/run/systemd/system/{UNIT}.d/*.conf")
_SETS_THE_COMMAND = re.compile(r"^\s*ExecStart\s*=", re.MULTILINE)


def set_aside_other_commands(host: Host, unit: systemd.Unit) -> list[str]:
    """Rename each drop-in that replaces our command line, and return their paths. Other drop-ins stay."""
    paths = {*unit.drop_ins, *(path for pattern in _DROP_INS for path in glob.glob(pattern))}
    found = sorted(path for path in paths if f"/{UNIT}.d/" in path and _SETS_THE_COMMAND.search(read_text(path) or ""))
    for path in found:
        copy = "" if host.check_mode else f" It is now {back_up(host, path)}."
        remove(host, path)
        host.warnings.append(f"{path} replaces the gateway's command line, so it cannot stay in force.{copy}")
    if found:
        systemd.reload_manager(host)
    return found


def _has_our_command_line(pid: int) -> bool:
    environment = read_text(f"/proc/{pid}/environ")
    if not environment or COMMAND_LINE_VARIABLE not in (read_text(COMMAND) or ""):
        return True
    return f"{COMMAND_LINE_VARIABLE}=gateway run" in environment.split("\0")


def departure(host: Host, config: dict[str, Any], port: int) -> str | None:
    """What a gateway that is ready does otherwise than `config` and our unit say."""
    if dig(config, "gateway").get("bind") == "loopback":
        for found in listeners(host):
            if (found.protocol, found.port) == ("tcp", port) and not found.on_loopback and found.unit == UNIT:
                return f"it listens on {found.address}, not on loopback alone"
    if not _has_our_command_line(systemd.show_unit(host, UNIT).pid):
        return "it was started with another command line"
    return None
