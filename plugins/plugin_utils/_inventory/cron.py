"""The five fields of a crontab line. OpenClaw's scheduler takes all that passes here."""

from __future__ import annotations

import re
from dataclasses import dataclass

_SHORT_FORMS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_ITEM = re.compile(r"(?:\*|(?P<first>\w{1,3})-(?P<last>\w{1,3}))(?:/(?P<step>\d{1,2}))?|(?P<one>\w{1,3})", re.ASCII)
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
MOST_CHARACTERS = 300


class CronError(ValueError):
    """Its text says what is wrong with the schedule."""


@dataclass(frozen=True)
class _Field:
    name: str
    lowest: int
    highest: int
    most_step: int
    words: str = ""

    def _number(self, text: str) -> int:
        if text in (words := self.words.split()):
            return self.lowest + words.index(text)
        if not text.isdigit() or not self.lowest <= int(text) <= self.highest:
            raise CronError(f"has {text} as its {self.name}, which must be from {self.lowest} to {self.highest}")
        return int(text)

    def _range(self, item: str) -> range:
        if not (found := _ITEM.fullmatch(item)):
            raise CronError(f"has {item[:20]!r} as its {self.name}, which is not like 5, 1-5, * or */5")
        first, last = found["one"] or found["first"], found["one"] or found["last"]
        start, end = (self._number(first), self._number(last)) if first else (self.lowest, self.highest)
        # Sunday is both 0 and 7.
        end = self.highest if found["last"] == "sun" else end
        if start > end:
            raise CronError(f"has {item} as its {self.name}, which runs backwards")
        if not 1 <= (step := int(found["step"] or 1)) <= self.most_step:
            raise CronError(f"has {item} as its {self.name}, whose step must be from 1 to {self.most_step}")
        return range(start, end + 1, step)

    def values(self, text: str) -> set[int]:
        return {value for item in text.split(",") for value in self._range(item)}


_FIELDS = (
    _Field("minute", 0, 59, 60),
    _Field("hour", 0, 23, 24),
    _Field("day of the month", 1, 31, 31),
    _Field("month", 1, 12, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of the week", 0, 7, 7, "sun mon tue wed thu fri sat"),
)


def checked(schedule: str) -> str:
    """In one spelling, so that another spelling is no change."""
    if len(schedule) > MOST_CHARACTERS:
        raise CronError(f"has more than {MOST_CHARACTERS} characters")
    parts = _SHORT_FORMS.get(schedule.lower(), schedule).lower().split()
    if len(parts) != len(_FIELDS):
        raise CronError(f"must have {len(_FIELDS)} fields, not {len(parts)}")
    _minutes, _hours, days, months, _weekdays = (field.values(part) for field, part in zip(_FIELDS, parts, strict=True))
    if min(days) > max(_DAYS_IN_MONTH[month - 1] for month in months):
        raise CronError("names only dates that do not exist")
    return " ".join(parts)
