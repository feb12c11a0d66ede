"""A Discord bot's account in openclaw.json."""

from __future__ import annotations

from ..._inventory.model import Data
from ..channel import Bot, Company, Room
from .bot import neighbours, user_id


def _guild(bot: Bot, guild: Room, company: Company) -> Data:
    keys: Data = {"requireMention": bot.needs_mention(guild, company), "ignoreOtherMentions": True}
    if guild.users:
        others = bot.others_in(guild, company) if guild.shared else []
        keys["users"] = [*guild.users, *filter(None, map(user_id, others))]
    return keys


def account(bot: Bot, company: Company) -> Data:
    return {
        "guilds": {guild.id: _guild(bot, guild, company) for guild in bot.rooms},
        "allowBots": "mentions" if bot.meets_strangers else False,
        "mentionAliases": {
            name: found for name, other in neighbours(bot, company).items() if (found := user_id(other))
        },
    }
