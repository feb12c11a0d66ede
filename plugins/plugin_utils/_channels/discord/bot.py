"""A Discord bot's guilds, and what others call it."""

from __future__ import annotations

import re

from ....module_utils._core.config_keys import dig
from ..._inventory.model import Data, Member
from ..._inventory.problems import Place
from ..channel import Bot, Company, Room

_HANDLE = re.compile(r"[a-z0-9_.-]{2,32}")


def _guild(gateway: Member, name: str, joined_at: Place | None = None) -> Room:
    guild, place = gateway.settings["discord_guilds"][name], gateway.place.at("discord_guilds", name)
    return Room(name, guild["id"], guild["users"], guild["shared"], place, joined_at or place)


def known_guilds(gateway: Member) -> list[Room]:
    return [_guild(gateway, name) for name in gateway.settings["discord_guilds"]]


def guilds(bot: Bot) -> list[Room]:
    known, names = bot.gateway.settings["discord_guilds"], enumerate(bot.entry["guilds"])
    return [_guild(bot.gateway, name, bot.place.at("guilds", index)) for index, name in names if name in known]


def user_id(bot: Bot) -> str | None:
    return bot.token("token").bot_id


def identity(bot: Bot) -> Data:
    return {**bot.agent.shown_identity, **dig(bot.agent.config, "identity")}


def shown_name(bot: Bot) -> str:
    return str(identity(bot).get("name") or bot.agent.name)


def handle(bot: Bot) -> str | None:
    """What another agent writes after an @ to mention this bot."""
    handles = (shown_name(bot).lower().replace(" ", "-"), bot.agent.id)
    return next((found for found in handles if _HANDLE.fullmatch(found)), None)


def neighbours(bot: Bot, company: Company) -> dict[str, Bot]:
    """The fleet's other bots that hear this one, by their handles."""
    others = (other for guild in bot.rooms if guild.shared for other in bot.others_in(guild, company))
    return {name: other for other in others if other.gateway.sandboxed(other.agent) and (name := handle(other))}
