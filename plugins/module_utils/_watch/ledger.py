"""Which faults have lasted, and what there is to tell of them. Pure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .faults import Faults

# By area. An area that is absent was not looked at, and stays as it was.
Findings = dict[str, Faults]
Message = dict[str, Any]
# Checks in a row. A restart, or a bot that connects again, is over sooner.
TO_BREAK, TO_RECOVER = 3, 2
# By the time that it is seen, this one has been mended.
AT_ONCE = "fence"
# Discord takes 2,000 characters.
LONGEST_TEXT, LONGEST_LINE = 1900, 400


@dataclass
class Ledger:
    # Both have keys of the form AREA/NAME.
    open: Faults = field(default_factory=dict)
    # For how many checks in a row each has been otherwise than `open` has it.
    streaks: dict[str, int] = field(default_factory=dict)

    def is_settled(self, area: str) -> bool:
        return not any(key.startswith(f"{area}/") for key in self.streaks)

    def open_in(self, area: str) -> set[str]:
        return {key.partition("/")[2] for key in self.open if key.startswith(f"{area}/")}

    def note(self, findings: Findings) -> tuple[list[str], list[str]]:
        """Take in one check. Returns what now counts as broken, and what as mended."""
        seen = {f"{area}/{name}": plain(text) for area, found in findings.items() for name, text in found.items()}
        broken, mended = [], []
        for key in sorted({*seen, *self.open, *self.streaks}):
            if (area := key.partition("/")[0]) not in findings:
                continue
            streak = self.streaks.pop(key, 0) + 1
            if (key in seen) == (key in self.open):
                continue
            if key in seen and (streak >= TO_BREAK or area == AT_ONCE):
                broken.append(self.open.setdefault(key, seen[key]))
            elif key in self.open and streak >= TO_RECOVER:
                mended.append(self.open.pop(key))
            else:
                self.streaks[key] = streak
        return broken, mended


def plain(text: str) -> str:
    """A gateway chooses some of the names, and a chat would take these signs for mentions and markup."""
    return re.sub(r"[^ -~]|[@<>&`]", "?", text)[:LONGEST_LINE]


def message(fleet: str, host: str, at: str, broken: list[str], mended: list[str], lead: str = "") -> Message:
    lines = [f"{plain(host)} of fleet {fleet}, {at[:16].replace('T', ' ')} UTC", *filter(None, [lead])]
    waiting = [*(f"Broken: {text}" for text in broken), *(f"Mended: {text}" for text in mended)]
    while waiting and sum(len(line) + 1 for line in (*lines, waiting[0])) < LONGEST_TEXT:
        lines.append(waiting.pop(0))
    text = "\n".join(lines + ([f"and {len(waiting)} more"] if waiting else []))
    return {"text": text, "fleet": fleet, "host": host, "at": at, "broken": broken, "mended": mended}


def webhook_body(told: Mapping[str, Any]) -> Message:
    """Slack and Mattermost read `text`, and Discord reads `content`."""
    return {**told, "content": told["text"]}
