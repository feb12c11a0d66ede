"""The part of openclaw.json that gives each agent its own bot."""

from __future__ import annotations

import re

from .._inventory.model import Data, Member
from .credentials import discord_secret, reference
from .discord import Bot, Guilds, bots_of

# OpenClaw's own window of a minute never stops bots that take more than 3 s for a message.
LOOP_PROTECTION = {"maxEventsPerWindow": 12, "windowSeconds": 3600, "cooldownSeconds": 300}


def neighbours(bot: Bot, guilds: Guilds) -> list[Bot]:
    """The fleet's other bots that hear this one."""
    shared = [key for key, guild in bot.gateway.guilds_of(bot.agent).items() if guild["shared"]]
    found = {str(other): other for key in shared for other in guilds[key] if other.agent is not bot.agent}
    return [other for other in found.values() if other.gateway.sandboxed(other.agent)]


def _guild(bot: Bot, guild: Data, present: list[Bot]) -> Data:
    others = [other for other in present if other.agent is not bot.agent]
    keys: Data = {"requireMention": guild["shared"] or bool(others), "ignoreOtherMentions": True}
    if guild["users"]:
        bots = [other.token.bot_id for other in others if other.token.bot_id and guild["shared"]]
        keys["users"] = [*guild["users"], *bots]
    return keys


def _account(bot: Bot, guilds: Guilds) -> Data:
    own = bot.gateway.guilds_of(bot.agent)
    aliases = {other.handle: other.token.bot_id for other in neighbours(bot, guilds)}
    return {
        "token": reference(discord_secret(bot.agent.id)),
        "groupPolicy": "allowlist" if own else "disabled",
        "guilds": {key: _guild(bot, guild, guilds[key]) for key, guild in own.items()},
        "dmPolicy": "allowlist" if bot.dm_users else "disabled",
        "allowFrom": bot.dm_users,
        "allowBots": "mentions" if any(guild["shared"] for guild in own.values()) else False,
        "mentionAliases": {handle: bot_id for handle, bot_id in aliases.items() if handle and bot_id},
        # Otherwise what unlisted people wrote still reaches the agent, as the channel's history.
        "contextVisibility": "allowlist",
        "configWrites": False,
    }


def guarded(gateway: Member) -> re.Pattern[str] | None:
    pattern = (
        r"channels\.discord\.(accounts\.[^.]+\.)?(token|dangerously.*|(guilds|dm|pluralkit|botLoopProtection)\..*)"
        r"|commands\.(ownerAllowFrom|allowFrom\.\*)"
    )
    return re.compile(pattern) if bots_of(gateway) else None


def suggested(gateway: Member) -> Data:
    quiet = {"joinIntro": False, "commands": {"native": False}, "voice": {"enabled": False}}
    return {"channels": {"discord": quiet}} if bots_of(gateway) else {}


def suggested_guards(gateway: Member) -> Data:
    if not (bots := bots_of(gateway)):
        return {}
    several_people = any(len(bot.dm_users) > 1 for bot in bots)
    return {
        "channels": {"defaults": {"botLoopProtection": LOOP_PROTECTION}},
        **({"session": {"dmScope": "per-channel-peer"}} if several_people else {}),
    }


def keys(gateway: Member, guilds: Guilds) -> Data:
    if not (bots := bots_of(gateway)):
        return {}
    # The command /exec takes any agent out of its sandbox, so commands are for those who have the host anyway.
    on_host = [bot for bot in bots if not bot.agent.has_sandbox]
    owners = {user for bot in on_host for guild in gateway.guilds_of(bot.agent).values() for user in guild["users"]}
    owners.update(user for bot in on_host for user in bot.dm_users)
    return {
        "plugins": {"entries": {"discord": {"enabled": True}}},
        "channels": {"discord": {"enabled": True, "accounts": {bot.agent.id: _account(bot, guilds) for bot in bots}}},
        "commands": {"allowFrom": {"discord": sorted(owners)}},
        "bindings": [
            {"agentId": bot.agent.id, "match": {"channel": "discord", "accountId": bot.agent.id}} for bot in bots
        ],
    }
