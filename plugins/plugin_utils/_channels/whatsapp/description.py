"""WhatsApp. A bot is a linked device of a phone number, and has no token."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._gateway.channels import link_command
from ..._inventory import readers as r
from ..._inventory.model import Data, Member
from .. import inline_rooms
from ..channel import Bot, Channel, Company
from ..shape import Shape
from .importing import IMPORTING
from .numbers import numbers

_GROUP = inline_rooms.an_id(
    r"(?:whatsapp:)?(\d{5,25}(?:-\d{5,12})?@g\.us)",
    "a WhatsApp group's ID",
    "It looks like 120363000000000001@g.us. docs/whatsapp.md says how to find it.",
)
_ENTRY: r.Fields = {
    "dm_users": (numbers, None),
    "groups": (inline_rooms.reader(_GROUP, numbers), {}),
    "self_chat": (r.boolean, False),
}
_HINTS = {
    **dict.fromkeys(("users", "allowFrom", "allow_from"), "Did you mean dm_users?"),
    **dict.fromkeys(("token", "number", "phone"), "Remove it. The number is linked after the run, by a QR code."),
}


def _account(bot: Bot, company: Company) -> Data:
    return {
        "groups": {group.id: {"requireMention": bot.needs_mention(group, company)} for group in bot.rooms},
        "groupAllowFrom": (bot.rooms[0].users or ["*"]) if bot.rooms else [],
        # Unless this is false, whoever holds the linked phone is heard without being listed.
        "selfChatMode": bot.entry["self_chat"],
    }


def _check(_gateways: Sequence[Member], bots: Sequence[Bot], company: Company) -> None:
    for bot in bots:
        inline_rooms.check(bot)
        inline_rooms.warn_of_loops(bot, company, "List the group's users, or keep one bot there.")
        for group in bot.rooms[1:]:
            if set(group.users) != set(bot.rooms[0].users):
                group.place.refuse(
                    f"hears other people than {bot.rooms[0].name}, and on WhatsApp a bot has one list for its groups",
                    "Give both the same users, or give one of them to another agent.",
                )
        if bot.entry["self_chat"] and not bot.dm_users:
            bot.place.at("self_chat").refuse("needs the linked number in dm_users", "List your own number there.")


def _preflight(bot: Bot, _config: Data) -> list[Data]:
    folder = f"{bot.gateway.settings['openclaw_home']}/.openclaw/credentials/whatsapp"
    # A rename moves the link later in the run.
    accounts = sorted({bot.agent.id, bot.agent.first_id})
    check = {
        "name": bot.place.variable,
        "files": [f"{folder}/{account}/creds.json" for account in accounts],
        # A QR code that nobody scanned leaves the file too.
        "expects": {"me.id": True},
        "on_fault": "tell",
        "fix": f"{bot.agent.name} is not linked to WhatsApp. Run this on {bot.gateway.name}, and scan the QR code:\n"
        f"  {link_command('whatsapp', bot.agent.id)}",
    }
    return [check]


WHATSAPP = Channel(
    "whatsapp",
    "WhatsApp",
    Shape(open_if_named=False, open_if_wildcard=False, only_listed=True),
    entry=r.record(_ENTRY, hints=_HINTS),
    tokens={},
    rooms=inline_rooms.rooms,
    account=_account,
    targets=("{}", "{}"),
    guarded=r"(authDir|groups)(\..*)?",
    new_bot="Link a number of its own for each agent.",
    check=_check,
    preflight=_preflight,
    importing=IMPORTING,
)
