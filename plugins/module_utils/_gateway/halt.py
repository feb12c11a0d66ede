"""Stops all that holds a gateway's folders open, before they are replaced."""

from __future__ import annotations

from .._system import systemd
from .._system.docker import connect, our_containers
from .._system.host import Host
from .unit import UNIT


def halt(host: Host) -> None:
    systemd.stop(host, systemd.show_unit(host, UNIT))
    # A sandbox would keep the old folders mounted. OpenClaw makes it again at its agent's next turn.
    if engine := connect(host, needed=False):
        for container in our_containers(engine):
            if host.change(f"container {container['Name'].lstrip('/')}", "present", "absent"):
                engine.remove_container(container["Id"], force=True)
