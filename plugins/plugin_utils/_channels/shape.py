"""How a channel's part of openclaw.json says whom it admits."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """Where a channel keeps its rooms, which are its groups, guilds or channels, and who may speak in them."""

    noun: str = "group"
    rooms: tuple[str, ...] = ("groups",)
    # A room's keys for its own senders, and for its topics or channels.
    users: str = "allowFrom"
    parts: str = "topics"
    # The account's lists that stand in for a room's. The first with entries counts.
    fallback: tuple[str, ...] = ("groupAllowFrom", "allowFrom")
    # Whether all members are heard, if no list applies: in a room that is named, and under the wildcard.
    open_if_named: bool = True
    open_if_wildcard: bool = True
    # Whether, once some rooms are listed, no other is heard.
    only_listed: bool = False
