"""The part of openclaw.json that gives each agent its own bots."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._channels.channel import Bot, Channel, Company
from .._channels.registry import bots_of, bots_on
from .._inventory.model import Data, Member
from .credentials import reference

# OpenClaw's own window of a minute never stops bots that take more than 3 s for a message.
LOOP_PROTECTION = {"maxEventsPerWindow": 12, "windowSeconds": 3600, "cooldownSeconds": 300}


def _by_channel(gateway: Member) -> dict[Channel, list[Bot]]:
    found: dict[Channel, list[Bot]] = {}
    for bot in bots_on(gateway):
        found.setdefault(bot.channel, []).append(bot)
    return found


def _account(bot: Bot, company: Company) -> Data:
    return {
        **{token.key: reference(bot.secret_name(key)) for key, token in bot.channel.tokens.items()},
        "groupPolicy": "allowlist" if bot.rooms else "disabled",
        "dmPolicy": "allowlist" if bot.dm_users else "disabled",
        "allowFrom": bot.dm_users,
        # Otherwise what unlisted people wrote still reaches the agent, as the room's history.
        "contextVisibility": "allowlist",
        "configWrites": False,
        **bot.channel.account(bot, company),
    }


def guarded(gateway: Member) -> re.Pattern[str] | None:
    """The keys with which raw config would let others reach the bots."""
    ours = [rf"channels\.{one.name}\.(accounts\.[^.]+\.)?({one.guarded})" for one in _by_channel(gateway)]
    return re.compile("|".join([*ours, r"commands\.(ownerAllowFrom|allowFrom\.\*)"])) if ours else None


def suggested(gateway: Member) -> Data:
    is_later = not gateway.release.is_tested
    channels = {one.name: one.suggested | (one.suggested_later if is_later else {}) for one in _by_channel(gateway)}
    return {"channels": channels} if channels else {}


def suggested_guards(gateway: Member) -> Data:
    if not any(agent.bots for agent in gateway.agents):
        return {}
    # Two IDs on two channels may be two people.
    several_people = any(sum(len(bot.dm_users) for bot in bots_of(gateway, agent)) > 1 for agent in gateway.agents)
    return {
        "channels": {"defaults": {"botLoopProtection": LOOP_PROTECTION}},
        **({"session": {"dmScope": "per-channel-peer"}} if several_people else {}),
    }


def _with_the_host(bots: list[Bot]) -> list[str]:
    """The command /exec takes any agent out of its sandbox, so commands are for those who have the host anyway."""
    on_host = [bot for bot in bots if not bot.agent.has_sandbox]
    return sorted(
        {user for bot in on_host for users in (bot.dm_users, *(r.users for r in bot.rooms)) for user in users}
    )


def keys(gateway: Member, company: Mapping[str, Company]) -> Data:
    if not (channels := {channel.name: bots for channel, bots in _by_channel(gateway).items()}):
        return {}
    return {
        "plugins": {"entries": {name: {"enabled": True} for name in channels}},
        "channels": {
            name: {"enabled": True, "accounts": {bot.agent.id: _account(bot, company[name]) for bot in bots}}
            for name, bots in channels.items()
        },
        "commands": {"allowFrom": {name: _with_the_host(bots) for name, bots in channels.items()}},
        "bindings": [
            {"agentId": bot.agent.id, "match": {"channel": name, "accountId": bot.agent.id}}
            for name, bots in channels.items()
            for bot in bots
        ],
    }


def preflight(gateway: Member, config: Data) -> dict[str, list[Data]]:
    """By module, what it is to check."""
    found: dict[str, list[Data]] = {}
    for bot in bots_on(gateway):
        if gateway.settings[bot.channel.check_variable] != "skip":
            found.setdefault(bot.channel.preflight_module, []).extend(bot.channel.preflight(bot, config))
    return found
