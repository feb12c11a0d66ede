"""Stops all that holds a gateway's folders open, before they are replaced."""

from __future__ import annotations

from . import _systemd
from ._docker import connect, our_containers
from ._gateway_unit import UNIT
from ._host import Host


def halt(host: Host) -> None:
    _systemd.stop(host, _systemd.show_unit(host, UNIT))
    # A sandbox would keep the old folders mounted. OpenClaw makes it again at its agent's next turn.
    if engine := connect(host, needed=False):
        for container in our_containers(engine):
            if host.change(f"container {container['Name'].lstrip('/')}", "present", "absent"):
                engine.remove_container(container["Id"], force=True)
