"""Root's marks on agents that were revoked. Each host of a fleet keeps them all."""

from __future__ import annotations

from .._system.files import read_record, write_record
from .._system.host import Host

_RECORD = "revoked"


def all_marks() -> dict[str, list[str]]:
    """By fleet. Each is ID@GATEWAY."""
    return dict(read_record(_RECORD).get("fleets", {}))


def set_marks(host: Host, fleet: str, agents: set[str]) -> None:
    fleets = {**all_marks(), fleet: sorted(agents)}
    fleets = {name: found for name, found in fleets.items() if found}
    write_record(host, _RECORD, {"fleets": fleets} if fleets else {})
