"""A door is one place at which a gateway hears somebody: a chat, a group, a webhook."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from .._controller.text import first_few
from .types import ShownDoor

WILDCARD = "*"
MOST_USERS = 6


class Who(enum.Enum):
    """The values are what reports store."""

    LISTED = "listed"
    PAIRED = "paired"
    TOKEN = "token"
    AGENTS = "agents"
    MEMBERS = "members"
    ANYONE = "anyone"
    UNKNOWN = "unknown"


_STRANGERS = (Who.MEMBERS, Who.ANYONE, Who.UNKNOWN)
_WORDS = {
    Who.PAIRED: "people whom you pair",
    Who.TOKEN: "whoever has the token",
    Who.MEMBERS: "every member",
    Who.ANYONE: "anyone",
    Who.UNKNOWN: "perhaps anyone (the plan cannot tell)",
}


@dataclass(frozen=True)
class Door:
    channel: str
    where: str
    who: Who
    users: tuple[str, ...] = ()
    account: str = "default"
    # The rest is what bindings match. A peer of None could be any, and an empty one is none that a binding names.
    direct: bool = False
    peer: str | None = None
    guild: str | None = None
    # Agents that the channel's own settings name for some of these messages.
    pinned: tuple[str, ...] = ()
    # The inventory says that strangers are there, whoever is listed.
    shared: bool = False

    @property
    def strangers(self) -> bool:
        return self.shared or self.who in _STRANGERS

    def as_data(self) -> ShownDoor:
        return {
            "channel": self.channel,
            "account": self.account,
            "where": self.where,
            "who": self.who.value,
            "users": list(self.users),
            "strangers": self.strangers,
        }


def describe(door: ShownDoor) -> str:
    who = _WORDS.get(Who(door["who"])) or ", ".join(first_few(door["users"], MOST_USERS))
    account = "" if door["account"] == "default" else f" ({door['account']})"
    return f"{door['channel']}{account}, {door['where']}: {who}"


def texts(value: object) -> list[str]:
    """The names in a list from raw config, which OpenClaw has not yet validated."""
    items = value if isinstance(value, list) else []
    return [str(item).strip() for item in items if type(item) in (str, int) and str(item).strip()]
