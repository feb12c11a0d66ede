"""Telegram."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....module_utils._core.config_keys import dig
from ..._inventory import readers as r
from ..._inventory.model import Data, Member
from .. import inline_rooms
from ..channel import Bot, Channel, Company, Room, Token
from ..shape import Shape
from .importing import IMPORTING

API_ROOT = "https://api.telegram.org"


def _bare(token: str) -> str:
    """People copy it from a URL, where a word precedes it."""
    return re.sub(r"^bot(?=\d+:)", "", token.strip())


def _bot_id(token: str) -> str | None:
    return found[1] if (found := re.fullmatch(r"(\d+):[\w-]+", _bare(token), re.ASCII)) else None


def _id(pattern: str, what: str, fix: str) -> r.Reader:
    return inline_rooms.an_id(rf"(?i:telegram:|tg:)?({pattern})", what, fix)


_USERS = r.list_of(
    _id(r"[1-9]\d{0,15}", "a Telegram user's ID", "Write the number, not a @name or a phone number: docs/telegram.md.")
)
_GROUP = _id(r"-[1-9]\d{0,15}", "a Telegram group's ID", "Write the number with its minus, as in -1001234567890.")
_ENTRY: r.Fields = {
    "token": (r.secret, None),
    "dm_users": (_USERS, None),
    "groups": (inline_rooms.reader(_GROUP, _USERS), {}),
}
_HINTS = {
    **dict.fromkeys(("users", "allowFrom", "allow_from"), "Did you mean dm_users?"),
    **dict.fromkeys(("botToken", "bot_token"), "Did you mean token?"),
}


def _group(bot: Bot, group: Room, company: Company) -> Data:
    heard = {"allowFrom": group.users} if group.users else {"groupPolicy": "open"}
    return {"requireMention": bot.needs_mention(group, company), **heard}


def _account(bot: Bot, company: Company) -> Data:
    return {"groups": {group.id: _group(bot, group, company) for group in bot.rooms}}


def _check(_gateways: Sequence[Member], bots: Sequence[Bot], company: Company) -> None:
    for bot in bots:
        inline_rooms.check(bot)
        inline_rooms.warn_of_loops(
            bot, company, "Leave bot-to-bot messages off in BotFather, or list the group's users."
        )


def _preflight(bot: Bot, config: Data) -> list[Data]:
    general = dig(config, "channels", "telegram")
    keys = {**general, **dig(general, "accounts", bot.agent.id)}
    check = {
        "name": bot.place.at("token").variable,
        "secret": bot.secret_name("token"),
        "url": f"{str(keys.get('apiRoot') or API_ROOT).rstrip('/')}/bot{{token}}/getMe",
        **bot.on_fault,
        "refusals": ["401", "404"],
        "fix": "Telegram refuses it. Send /token to @BotFather, and copy the whole token that it shows.",
    }
    # The gateway may have no other way there.
    return [] if keys.get("proxy") else [check]


TELEGRAM = Channel(
    "telegram",
    "Telegram",
    Shape(open_if_wildcard=False, only_listed=True),
    entry=r.record(_ENTRY, hints=_HINTS),
    tokens={"token": Token("botToken", _bare, _bot_id)},
    rooms=inline_rooms.rooms,
    account=_account,
    targets=("{}", "{}"),
    guarded=r"(botToken|tokenFile|dangerously\w*|groupAllowFrom|groups|direct)(\..*)?",
    new_bot="Make a bot for each agent with @BotFather.",
    suggested={"joinIntro": False, "commands": {"native": False}},
    check=_check,
    preflight=_preflight,
    importing=IMPORTING,
)
