"""The arrangements of Discord bots and guilds that are refused."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Sequence

from ..._inventory.model import Member
from ..._inventory.problems import Place, suggestion
from ..channel import Bot, Company
from .bot import handle, identity, known_guilds, shown_name

_AS_EMOJI = "\ufe0f"


def _check_guilds(bot: Bot) -> None:
    known = bot.gateway.settings["discord_guilds"]
    for index, name in enumerate(bot.entry["guilds"]):
        if name not in known:
            bot.place.at("guilds", index).refuse(
                f"{name!r} is not in discord_guilds", suggestion(name, known, "Add it to discord_guilds.")
            )
    for guild in () if bot.gateway.sandboxed(bot.agent) else bot.rooms:
        if not (guild.users or guild.shared):
            guild.joined_at.refuse(
                f"{guild.name} has no users, so anyone who joins it could run commands on the host",
                f"List your Discord user ID in discord_guilds.{guild.name}.users.",
            )


def _check_guild_ids(gateways: Sequence[Member]) -> None:
    shared_on = {guild.id: gateway.name for gateway in gateways for guild in known_guilds(gateway) if guild.shared}
    for gateway in gateways:
        names: dict[str, str] = {}
        for guild in known_guilds(gateway):
            if (first := names.setdefault(guild.id, guild.name)) != guild.name:
                guild.place.at("id").refuse(f"is also that of {first}", "Keep one entry.")
            elif guild.id in shared_on and not guild.shared:
                guild.place.at("shared").refuse(f"is true on {shared_on[guild.id]}", "Set it once, in group_vars/all.")


def _words(text: str) -> str:
    """Letters, their marks and digits, with one space between words and at each end."""
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in text.casefold())
    return f" {' '.join(kept.replace(_AS_EMOJI, ' ').split())} "


def _wakes(sleeper: Bot, speaker: Bot) -> str | None:
    """OpenClaw takes a bot's name, with or without its ornaments, or its emoji for a mention."""
    name, emoji = _words(str(identity(sleeper).get("name") or "")), identity(sleeper).get("emoji")
    if name.strip() and any(name in _words(said) for said in (shown_name(speaker), handle(speaker) or "")):
        return "name"
    if emoji and str(emoji).replace(_AS_EMOJI, "") in f"{shown_name(speaker)} {identity(speaker).get('emoji') or ''}":
        return "emoji"
    return "name" if handle(sleeper) and handle(sleeper) == handle(speaker) else None


def _check_names(company: Company) -> None:
    reported: set[frozenset[Place]] = set()
    for bots in company.values():
        for sleeper, speaker in itertools.permutations(bots, 2):
            pair = frozenset((sleeper.agent.place, speaker.agent.place))
            if pair not in reported and (key := _wakes(sleeper, speaker)):
                reported.add(pair)
                sleeper.agent.place.at("identity", key).refuse(
                    f"would wake this bot whenever {speaker}, which shares a guild with it, is named",
                    f"Give one of them another {key}.",
                )


def check(gateways: Sequence[Member], bots: Sequence[Bot], company: Company) -> None:
    _check_guild_ids(gateways)
    for bot in bots:
        _check_guilds(bot)
    _check_names(company)
