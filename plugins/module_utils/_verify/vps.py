"""What an agent's session on the VPS has under /run, seen by root: the session itself could forge its answer."""

from __future__ import annotations

import os
import re
import socket
from pathlib import Path

from .._system.host import Host
from .checks import Check, holds

_WHAT = "agents' sessions see no socket under /run, such as a resolver's"


def sockets_in(folder: str) -> list[str]:
    # os.walk would take a folder that it cannot read for an empty one.
    os.listdir(folder)
    paths = (Path(parent, name) for parent, _folders, names in os.walk(folder) for name in names)
    return sorted(str(path.relative_to(folder)) for path in paths if not path.is_symlink() and path.is_socket())


def _seen_by_a_session(host: Host) -> list[str] | None:
    """A connection starts the unit that a session runs in. No login is needed to look into it."""
    listening = host.run("systemctl", "show", "--property=Listen", "clawfleet-sshd.socket", check=False).stdout
    if not (found := re.search(r"=([\d.]+):(\d+) ", listening)):
        return None
    try:
        # Binding fails if the host has lost the address, so the attempt never leaves it.
        with socket.create_connection((found[1], int(found[2])), 10, source_address=(found[1], 0)) as link:
            if not link.recv(64).startswith(b"SSH-"):
                return None
            unit = f"clawfleet-sshd@*-{found[1]}:{link.getsockname()[1]}.service"
            pid = host.run("systemctl", "show", "--property=MainPID", "--value", unit).stdout.strip()
            return sockets_in(f"/proc/{pid}/root/run")
    except OSError:
        return None


def session_checks(host: Host) -> list[Check]:
    seen = _seen_by_a_session(host)
    if seen is None:
        return [Check("vps", _WHAT, "ok", "unproven", "The sshd for agents did not answer on the VPS itself.")]
    listed = ", ".join(f"/run/{path}" for path in seen[:5])
    return [holds("vps", _WHAT, not seen, f"A session can use {listed}, which may reach the network for it.")]
