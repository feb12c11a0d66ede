"""An agent's `budget`, and `openclaw_budget`."""

from __future__ import annotations

from typing import Any

from . import readers as r
from .problems import Place

_NO_LIMIT = ("false", "none", "no", "off")


def _is_off(value: Any) -> bool:
    return str(value).strip().lower() in _NO_LIMIT


def _limit(number: r.Reader) -> r.Reader:
    def reader(value: Any, place: Place) -> Any:
        if str(value).strip() in ("0", "0.0"):
            place.refuse("cannot be 0", "For no limit, write false. To stop an agent, run revoke.yml.")
            return None
        return False if _is_off(value) else number(value, place)

    return reader


_LIMITS: r.Fields = {
    "tokens_per_day": (_limit(r.number(1, 10**11)), None),
    "usd_per_day": (_limit(r.number(0.01, 10**6, whole=False)), None),
}


def budget(value: Any, place: Place) -> dict[str, Any]:
    """Only the limits that were given, as the other may come from the gateway's default. False lifts one."""
    if _is_off(value):
        return dict.fromkeys(_LIMITS, False)
    if not isinstance(value, dict):
        place.refuse("must name its limits", "Write it like {tokens_per_day: 2000000, usd_per_day: 5}, or as false.")
        return {}
    return {key: limit for key, limit in r.record(_LIMITS)(value, place).items() if limit is not None}
