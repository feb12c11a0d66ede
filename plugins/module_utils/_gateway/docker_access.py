"""How the gateway reaches Docker: as a member of its group, or through the broker."""

from __future__ import annotations

import os

from .._broker.names import FOLDER, SOCKET
from .._system import accounts
from .._system.files import read_text
from .._system.host import Account, Host
from . import versions
from .cli import COMMAND

DOCKER_ACCESS = {"docker": {"type": "str", "choices": ["full", "broker"]}}


def command_uses_broker() -> bool:
    return SOCKET in (read_text(COMMAND) or "")


def is_brokered(wanted: str | None) -> bool:
    """A switch waits until an upgrade is over, so that rolling back finds the way that the old program had."""
    return command_uses_broker() if versions.under_way() else wanted == "broker"


def ensure_group(host: Host, user: Account, *, brokered: bool) -> None:
    if accounts.find_group("docker"):
        accounts.ensure_member(host, user, "docker", member=not brokered)


def provide(host: Host, fleet: str, user: Account | None) -> None:
    """Run the broker for `user`, or remove it. Its code is loaded only on a host that has it or gets it."""
    if user or os.path.lexists(FOLDER):
        from . import broker  # noqa: PLC0415

        if user:
            broker.ensure_broker(host, fleet, user)
        else:
            broker.remove_broker(host)
