"""An agent's `jobs`."""

from __future__ import annotations

import zoneinfo
from functools import cache
from typing import Any

from ...module_utils._core.names import AGENT_ID
from . import cron
from . import readers as r
from .problems import Place, nearest

MOST_JOBS = 50
MOST_CHARACTERS = 8000
NOWHERE = "nowhere"
_EXAMPLE = 'Write minute, hour, day of the month, month and day of the week, in quotes: "0 7 * * mon-fri".'


def _schedule(value: Any, place: Place) -> str | None:
    try:
        return (found := r.text(value, place)) and cron.checked(found)
    except cron.CronError as error:
        place.refuse(str(error), _EXAMPLE)
        return None


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}


def _timezone(value: Any, place: Place) -> str | None:
    found, zones = r.text(value, place), _zones()
    # A controller with no list of zones leaves them to the gateway.
    if found is None or not zones or found.lower() in zones:
        return found and zones.get(found.lower(), found)
    city = found[:60].lower().replace(" ", "_")
    close = next((name for key, name in sorted(zones.items()) if key.endswith(f"/{city}")), None)
    close = close or nearest(city, zones.values(), 0.8)
    place.refuse(f"{found[:60]!r} is no time zone", f"Did you mean {close}?" if close else "Write it as Europe/Berlin.")
    return None


def _message(value: Any, place: Place) -> str | None:
    """A file that it was read from may have a byte order mark and Windows' line ends."""
    if (found := r.text(value, place)) is None:
        return None
    found = found.replace("\ufeff", "").replace("\r\n", "\n").strip()
    if 0 < len(found) <= MOST_CHARACTERS:
        return found
    place.refuse(f"must have 1 to {MOST_CHARACTERS} characters", "Put long instructions in a skill, and name that.")
    return None


_JOB = r.record(
    {"cron": (_schedule, None), "timezone": (_timezone, "UTC"), "message": (_message, None), "to": (r.text, None)},
    required=("cron", "message", "to"),
    hints={
        **dict.fromkeys(("schedule", "every", "at"), "Use cron."),
        **dict.fromkeys(("prompt", "text"), "Use message."),
        **dict.fromkeys(("channel", "delivery"), "Use to."),
        "tz": "Use timezone.",
    },
)
jobs = r.mapping_of(_JOB, limit=MOST_JOBS, names=AGENT_ID, empty={})
