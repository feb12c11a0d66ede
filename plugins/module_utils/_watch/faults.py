"""What is wrong, in the words that status and the alerts share. Pure.

Each function gives its sentences by the thing that they are about, so that a fault stays the same one when its reason
changes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

Faults = dict[str, str]
KEY_WARNING = timedelta(days=14)
# A day, an hour for a change of the clocks, and time to make it.
BACKUP_OVERDUE = timedelta(hours=28)


def of_gateway(reason: str | None) -> Faults:
    return {"gateway": f"the gateway does not answer: {reason}"} if reason else {}


def of_tailscale(state: str | None) -> Faults:
    return {} if state == "Running" else {"tailscale": f"Tailscale is not running ({state or 'no daemon'})"}


def of_key(expiry: str | None, now: datetime) -> Faults:
    if not expiry or datetime.fromisoformat(expiry) >= now + KEY_WARNING:
        return {}
    return {"key": f"its tailnet key expires on {expiry[:10]}. Tag the host, or turn key expiry off for it."}


def of_channels(channels: Mapping[str, Mapping[str, str]]) -> Faults:
    return {
        f"{channel} {account}": f"{channel}: {reason}" + ("" if account == "default" else f" (account {account})")
        for channel, accounts in channels.items()
        for account, reason in accounts.items()
    }


def of_sandboxes(stuck: Mapping[str, str]) -> Faults:
    return {name: f"the sandbox of {name} cannot start a process: {reason}" for name, reason in stuck.items()}


def of_logins(providers: Iterable[str]) -> Faults:
    return {name: f"{name} needs a login: sudo openclaw login {name}" for name in providers}


def is_stopped(use: Mapping[str, Any]) -> bool:
    """`use` is one agent's. One whose count cannot be read is stopped too."""
    return any(not use["today"] or use["today"][key] >= limit for key, limit in (use.get("budget") or {}).items())


def of_backups(timer: Mapping[str, Any], now: datetime) -> Faults:
    """`timer` is the record of the backups' timer, which is empty on a host without one."""
    if timer.get("error"):
        return {"backup": f"the last backup failed: {timer['error']}"}
    times = [datetime.fromisoformat(timer[key]) for key in ("since", "made") if timer.get(key)]
    if times and now - max(times) > BACKUP_OVERDUE:
        return {"backup": f"no backup has been made since {max(times):%Y-%m-%d}"}
    return {}
