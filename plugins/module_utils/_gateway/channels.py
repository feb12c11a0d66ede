"""Which of a gateway's chat channels fail, and why. Pure.

A chat service's outage is no fault of the gateway: no restart brings it back, and the agents work without it.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from typing import Any

from .._core.config_keys import dig

Data = dict[str, Any]
# A2A runs inside the gateway, and the others are settings.
_NO_SERVICE = {"a2a", "defaults", "modelByChannel"}
_UNAUTHORIZED = re.compile(r"unauthorized|\b401\b", re.IGNORECASE)
MOST_CHARACTERS = 300


def chat_channels(config: Data) -> frozenset[str]:
    named = dig(config, "channels").keys() - _NO_SERVICE
    return frozenset(name for name in named if dig(config, "channels", name).get("enabled") is not False)


def named_in(readiness: Data, key: str) -> set[str]:
    """`readiness` is the answer of /readyz, and `key` is `failing` or `suppressed`."""
    return set(map(str, names)) if isinstance(names := readiness.get(key), list) else set()


def accounts_of(status: Data, channel: str) -> list[Data]:
    """`status` is what `openclaw channels status --json` prints."""
    return list(dig(status, "channelAccounts").get(channel) or [])


def _is_down(account: Data) -> bool:
    wanted = account.get("enabled") is not False and account.get("configured") is not False
    return wanted and (not account.get("running") or account.get("connected") is False)


def connected_bots(config: Data, status: Data) -> dict[str, bool]:
    """By name, whether all the accounts that have it and are switched on are connected."""
    found: dict[str, bool] = {}
    for account in (one for channel in chat_channels(config) for one in accounts_of(status, channel)):
        if account.get("enabled") is not False:
            name, connected = str(account["accountId"]), account.get("connected", account.get("running"))
            found[name] = found.get(name, True) and bool(connected)
    return found


def link_command(channel: str, account: str) -> str:
    return shlex.join(["sudo", "openclaw", "channels", "login", "--channel", channel, "--account", account])


def _reason(channel: str, account: Data, secrets: Iterable[str] | None) -> str:
    if account.get("linked") is False:
        return f"not linked: {link_command(channel, str(account['accountId']))}"
    state = "not connected" if account.get("running") else "not running"
    if _UNAUTHORIZED.search(error := str(account.get("lastError") or state)):
        return "Unauthorized"
    if secrets is None:
        return state
    # An error may quote a URL, and Telegram's hold the token.
    for secret in filter(None, secrets):
        error = error.replace(secret, "(hidden)")
    return " ".join(error.split())[:MOST_CHARACTERS]


def channel_faults(config: Data, readiness: Data, status: Data, secrets: list[str] | None) -> dict[str, dict[str, str]]:
    """For each chat channel, why each of its failing accounts fails. With no `secrets` to hide, nothing is quoted."""
    found = {}
    for channel in sorted(chat_channels(config)):
        accounts = filter(_is_down, accounts_of(status, channel))
        down = {str(one["accountId"]): _reason(channel, one, secrets) for one in accounts}
        if channel in named_in(readiness, "suppressed"):
            down = dict.fromkeys(down or ["default"], "held back for five minutes, because the gateway kept crashing")
        elif channel in named_in(readiness, "failing") and not down:
            down = {"default": "failing, with no reason given"}
        found[channel] = down
    return found
