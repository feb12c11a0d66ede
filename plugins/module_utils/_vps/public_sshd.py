"""The VPS's own sshd, which reads keys from homes, and so must never let an agent's account in."""

from __future__ import annotations

import os

from .._core.errors import HostError
from .._core.names import header
from .._system.files import ensure_file, remove
from .._system.host import Host
from .agent_sshd import GROUP

DROP_IN_PATH = "/etc/ssh/sshd_config.d/00-clawfleet.conf"


def _reload(host: Host) -> None:
    if not host.check_mode:
        host.run("systemctl", "try-reload-or-restart", "ssh.service")


def refuse_agents(host: Host, *, first_time: bool) -> None:
    existed = os.path.exists(DROP_IN_PATH)
    changed = ensure_file(host, DROP_IN_PATH, f"{header()}DenyGroups {GROUP}\n")
    if host.check_mode and (changed or not os.path.isdir("/run/sshd")):
        return
    # A socket-activated sshd has no such folder between connections, and its test mode wants one.
    os.makedirs("/run/sshd", 0o755, exist_ok=True)
    effective = host.run("sshd", "-T", check=False)
    if f"denygroups {GROUP}" not in effective.stdout.lower().splitlines():
        if not existed:
            remove(host, DROP_IN_PATH)
        raise HostError(
            f"The public sshd would admit agents: it does not read {DROP_IN_PATH}. "
            f"Put `Include /etc/ssh/sshd_config.d/*.conf` at the top of /etc/ssh/sshd_config. {effective.stderr}"
        )
    # A first run may have been cut off between writing the file and reloading.
    if changed or first_time:
        _reload(host)


def forget_agents(host: Host) -> None:
    if remove(host, DROP_IN_PATH):
        _reload(host)
