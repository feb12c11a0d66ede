"""A channel's account under a new name, wherever OpenClaw's config or state says how to deliver. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# By channel, each account's new name.
Renames = Mapping[str, Mapping[str, str]]
_CHANNEL_KEYS = ("channel", "lastChannel", "provider", "target")


def with_accounts_renamed(value: Any, renames: Renames, channel: str = "") -> Any:
    if isinstance(value, list):
        return [with_accounts_renamed(inner, renames, channel) for inner in value]
    if not isinstance(value, dict):
        return value
    channel = next((named for key in _CHANNEL_KEYS if isinstance(named := value.get(key), str)), channel)
    return {
        key: renames.get(channel, {}).get(inner, inner)
        if key in ("accountId", "lastAccountId") and isinstance(inner, str)
        else with_accounts_renamed(inner, renames, channel)
        for key, inner in value.items()
    }
