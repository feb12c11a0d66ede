"""Where one fleet's alerts keep their settings, and what they remember between two checks."""

from __future__ import annotations

import contextlib
from dataclasses import asdict, dataclass, field
from typing import Any

from .._core.names import CONFIG_DIR
from .._system.files import RECORD_FORMAT, file_holds, json_object, json_text, read_text, record_path, write_file
from .ledger import Ledger, Message

RUN = "/run"


def name_of(fleet: str) -> str:
    """Each of the fleets that share a VPS has alerts of its own."""
    return f"alerts-{fleet}"


def settings_path(fleet: str) -> str:
    return f"{CONFIG_DIR}/{name_of(fleet)}.json"


def scratch_folder(fleet: str) -> str:
    return f"{RUN}/clawfleet-{name_of(fleet)}"


def _copies(fleet: str) -> tuple[str, str]:
    """The first can be written when the disk is full, and the second outlasts a reboot."""
    return f"{scratch_folder(fleet)}/memory.json", record_path(name_of(fleet))


@dataclass
class Memory:
    ledger: Ledger = field(default_factory=Ledger)
    # These three are by destination. The first has a digest of the settings with which it was greeted.
    greeted: dict[str, str] = field(default_factory=dict)
    outbox: dict[str, list[Message]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    # When OpenClaw was last asked about its bots, and which channels it then called failing.
    bots: dict[str, Any] = field(default_factory=dict)


def recall(fleet: str) -> Memory:
    """Alerts must go on whatever became of these files, so one that cannot be read counts as none."""
    for path in _copies(fleet):
        with contextlib.suppress(KeyError, TypeError):
            found = json_object(read_text(path))
            if found.pop("format") == RECORD_FORMAT:
                return Memory(**{**found, "ledger": Ledger(**found["ledger"])})
    return Memory()


def keep(fleet: str, memory: Memory) -> None:
    passing, lasting = _copies(fleet)
    whole = {"format": RECORD_FORMAT, **asdict(memory)}
    write_file(passing, json_text(whole), 0o600, sync=False)
    # Without what changes at each check, so that a host in order writes nothing to its disk.
    text = json_text({**whole, "ledger": {"open": memory.ledger.open}, "bots": {}})
    with contextlib.suppress(OSError):
        if not file_holds(lasting, text):
            write_file(lasting, text, 0o600)


def undelivered(fleet: str) -> list[str]:
    return [f"its alerts do not reach {name}: {why}" for name, why in sorted(recall(fleet).failures.items())]
