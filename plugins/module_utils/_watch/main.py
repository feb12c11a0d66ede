"""The program behind a host's alerts: `check FLEET` from the timer, and `guard FLEET` for the fence."""

# systemd runs this, not Ansible, and what it prints goes to the journal.
# pylint: disable=ansible-bad-function
from __future__ import annotations

import sys
from datetime import UTC, datetime

from .._core.errors import HostError
from .._core.names import digest
from .._system.files import json_object, json_text, read_text
from .._system.host import Host
from .._system.module import Params
from .._system.run_lock import claim_path, is_claimed
from . import delivery, fences
from .checks import Look, look_at
from .ledger import message
from .memory import Memory, keep, recall, settings_path

GREETING = "Its alerts come here."
# For a destination that is down for long. The oldest go.
MOST_WAITING = 50


def _post(memory: Memory, settings: Params, broken: list[str], mended: list[str]) -> None:
    """A new destination is greeted, which shows that it works, and is told all that is broken."""
    about = (settings["fleet"], settings["name"], datetime.now(UTC).isoformat(timespec="seconds"))
    wanted = {name: digest(json_text(settings[name]), 32) for name in delivery.DESTINATIONS if settings[name]}
    memory.outbox = {name: memory.outbox.get(name, []) for name in wanted}
    for name, waiting in memory.outbox.items():
        if memory.greeted.get(name) != wanted[name]:
            waiting[:] = [message(*about, list(memory.ledger.open.values()), [], GREETING)]
        elif broken or mended:
            waiting[:] = [*waiting, message(*about, broken, mended)][-MOST_WAITING:]
    memory.greeted = wanted


def _deliver(memory: Memory, settings: Params) -> dict[str, str]:
    """Returns why each destination that failed did so. Its messages wait for the next check."""
    failures = {}
    for name, waiting in memory.outbox.items():
        try:
            while waiting:
                delivery.send(name, settings[name], waiting[0])
                del waiting[0]
                keep(settings["fleet"], memory)
        except HostError as error:
            failures[name] = str(error)
    if settings["heartbeat_url"] and not (failures or memory.ledger.open):
        try:
            delivery.call(settings["heartbeat_url"])
        except HostError as error:
            failures["heartbeat_url"] = str(error)
    return failures


def check(host: Host, fleet: str) -> None:
    settings, memory = json_object(read_text(settings_path(fleet))), recall(fleet)
    # A run stops and starts things on purpose, and reports its own failures.
    findings = {} if is_claimed(claim_path(fleet)) else look_at(Look(host, settings, memory))
    broken, mended = memory.ledger.note(findings)
    if broken or mended:
        print(message(fleet, settings["name"], "", broken, mended)["text"].partition("\n")[2])
    _post(memory, settings, broken, mended)
    keep(fleet, memory)
    earlier, memory.failures = memory.failures, _deliver(memory, settings)
    for name, why in memory.failures.items() - earlier.items():
        print(f"The alerts do not reach {name}: {why}.")
    keep(fleet, memory)


if __name__ == "__main__":
    {"check": check, "guard": fences.guard}[sys.argv[1]](Host(), sys.argv[2])
