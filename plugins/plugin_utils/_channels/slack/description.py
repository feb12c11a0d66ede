"""Slack, in Socket Mode, so that the gateway needs no public address."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..._inventory import readers as r
from ..._inventory.model import Data, Member
from .. import inline_rooms
from ..channel import Bot, Channel, Company, Room, Token
from ..shape import Shape
from .importing import IMPORTING
from .preflight import preflight

# Only capitals, or a name such as `username1` would pass for an ID.
_USERS = r.list_of(
    inline_rooms.an_id(
        r"(?:slack:)?(?:user:|<@)?([UW][A-Z0-9]{8,20})>?",
        "a Slack member ID",
        "Open the person's profile and choose Copy member ID. It looks like U01ABCDEF.",
    )
)
_CHANNEL = inline_rooms.an_id(
    r"(?:channel:|https://[\w.-]+\.slack\.com/archives/)?([CG][A-Z0-9]{8,20})/?",
    "a Slack channel's ID",
    "Copy it from the end of the channel's details. It looks like C01ABCDEF.",
)
_ENTRY: r.Fields = {
    "bot_token": (r.secret, None),
    "app_token": (r.secret, None),
    "dm_users": (_USERS, None),
    "channels": (inline_rooms.reader(_CHANNEL, _USERS), {}),
}
_HINTS = {
    **dict.fromkeys(("users", "allowFrom", "allow_from"), "Did you mean dm_users?"),
    "token": "Slack has two: bot_token starts with xoxb-, and app_token with xapp-.",
    "groups": "Did you mean channels?",
}


def _app_id(token: str) -> str | None:
    return found[1] if (found := re.match(r"xapp-\d-(A[A-Z0-9]{8,20})-", token.strip())) else None


def _channel(bot: Bot, room: Room, company: Company) -> Data:
    return {"requireMention": bot.needs_mention(room, company), **({"users": room.users} if room.users else {})}


def _account(bot: Bot, company: Company) -> Data:
    return {
        "channels": {room.id: _channel(bot, room, company) for room in bot.rooms},
        # A bot that hears no other bot cannot be drawn into a loop.
        "allowBots": False,
        "dm": {"groupEnabled": False},
    }


def _check(_gateways: Sequence[Member], bots: Sequence[Bot], _company: Company) -> None:
    for bot in bots:
        inline_rooms.check(bot)


SLACK = Channel(
    "slack",
    "Slack",
    Shape("channel", ("channels",), "users", fallback=()),
    entry=r.record(_ENTRY, hints=_HINTS),
    tokens={"bot_token": Token("botToken"), "app_token": Token("appToken", bot_id=_app_id)},
    rooms=inline_rooms.rooms,
    account=_account,
    targets=("user:{}", "channel:{}"),
    guarded=r"((bot|app|user)Token|postAs|mode|relay|dangerously\w*|channels|dm|slashCommand|execApprovals)(\..*)?",
    new_bot="Make a Slack app for each agent.",
    suggested={
        "joinIntro": False,
        "commands": {"native": False},
        "streaming": {"mode": "off"},
        # Slack would fetch any address that an agent writes, whatever that agent's egress.
        "unfurlLinks": False,
        "unfurlMedia": False,
    },
    check=_check,
    preflight=preflight,
    importing=IMPORTING,
)
