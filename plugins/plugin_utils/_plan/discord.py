"""The fleet's Discord bots, and the arrangements that are refused."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from ...module_utils._core.config_keys import dig
from .._inventory.gather import Secret
from .._inventory.model import Agent, Data, Fleet, Member
from .._inventory.problems import Place, suggestion

_AS_EMOJI = "\ufe0f"
_HANDLE = re.compile(r"[a-z0-9_.-]{2,32}")


@dataclass(frozen=True, eq=False)
class Bot:
    gateway: Member
    agent: Agent

    @property
    def token(self) -> Secret:
        token = (self.agent.discord or {}).get("token")
        return token if isinstance(token, Secret) else Secret("is missing")

    @property
    def identity(self) -> Data:
        return {**self.agent.shown_identity, **dig(self.agent.config, "identity")}

    @property
    def name(self) -> str:
        return str(self.identity.get("name") or self.agent.name)

    @property
    def handle(self) -> str | None:
        """What another agent writes after an @ to mention this bot."""
        handles = (self.name.lower().replace(" ", "-"), self.agent.id)
        return next((found for found in handles if _HANDLE.fullmatch(found)), None)

    @property
    def dm_users(self) -> list[str]:
        """By default the users of its guilds; but a bot that strangers talk to should hold nothing private."""
        given, guilds = (self.agent.discord or {}).get("dm_users"), self.gateway.guilds_of(self.agent).values()
        if given is None and not any(guild["shared"] for guild in guilds):
            return sorted({user for guild in guilds for user in guild["users"]})
        return sorted(given or [])

    def __str__(self) -> str:
        return f"{self.agent.name}@{self.gateway.name}"


# The bots in each guild, by the guild's ID.
Guilds = dict[str, list[Bot]]


def bots_of(gateway: Member) -> list[Bot]:
    return [Bot(gateway, agent) for agent in gateway.agents if agent.discord]


def _check_guilds(bot: Bot) -> None:
    known, place = bot.gateway.settings["discord_guilds"], bot.agent.place.at("discord")
    names = (bot.agent.discord or {})["guilds"]
    sandboxed = bot.gateway.sandboxed(bot.agent)
    for index, name in enumerate(names):
        spot = place.at("guilds", index)
        if name not in known:
            spot.refuse(f"{name!r} is not in discord_guilds", suggestion(name, known, "Add it to discord_guilds."))
        elif not sandboxed and known[name]["shared"]:
            spot.refuse(
                f"{name} is shared, and this agent runs commands on the host",
                "Give it a sandbox, or put another agent there.",
            )
        elif not sandboxed and not known[name]["users"]:
            spot.refuse(
                f"{name} has no users, so anyone who joins it could run commands on the host",
                f"List your Discord user ID in discord_guilds.{name}.users.",
            )
    if not names and not bot.dm_users:
        place.warn("has no guilds and no dm_users, so nobody can reach this bot", "Add one of them.")


def _check_guild_ids(gateway: Member, shared_on: dict[str, str]) -> None:
    names: dict[str, str] = {}
    for name, guild in gateway.settings.get("discord_guilds", {}).items():
        place = gateway.place.at("discord_guilds", name)
        if (first := names.setdefault(guild["id"], name)) != name:
            place.at("id").refuse(f"is also that of {first}", "Keep one entry.")
        elif guild["id"] in shared_on and not guild["shared"]:
            place.at("shared").refuse(f"is true on {shared_on[guild['id']]}", "Set it once, in group_vars/all.")


def _words(text: str) -> str:
    """Letters, their marks and digits, with one space between words and at each end."""
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in text.casefold())
    return f" {' '.join(kept.replace(_AS_EMOJI, ' ').split())} "


def _wakes(sleeper: Bot, speaker: Bot) -> str | None:
    """OpenClaw takes a bot's name, with or without its ornaments, or its emoji for a mention."""
    name, emoji = _words(str(sleeper.identity.get("name") or "")), sleeper.identity.get("emoji")
    if name.strip() and any(name in _words(said) for said in (speaker.name, speaker.handle or "")):
        return "name"
    if emoji and str(emoji).replace(_AS_EMOJI, "") in f"{speaker.name} {speaker.identity.get('emoji') or ''}":
        return "emoji"
    return "name" if sleeper.handle and sleeper.handle == speaker.handle else None


def _check_names(guilds: Guilds) -> None:
    reported: set[frozenset[Place]] = set()
    for bots in guilds.values():
        for sleeper, speaker in itertools.permutations(bots, 2):
            pair = frozenset((sleeper.agent.place, speaker.agent.place))
            if pair not in reported and (key := _wakes(sleeper, speaker)):
                reported.add(pair)
                sleeper.agent.place.at("identity", key).refuse(
                    f"would wake this bot whenever {speaker}, which shares a guild with it, is named",
                    f"Give one of them another {key}.",
                )


def find_bots(fleet: Fleet) -> Guilds:
    guilds: Guilds = defaultdict(list)
    owners: dict[str, Bot] = {}
    defined = [(name, one) for name, host in fleet.items() for one in host.settings.get("discord_guilds", {}).values()]
    shared_on = {guild["id"]: name for name, guild in defined if guild["shared"]}
    for gateway in fleet.values():
        _check_guild_ids(gateway, shared_on)
        for bot in bots_of(gateway):
            _check_guilds(bot)
            mark = bot.token.bot_id or bot.token.fingerprint
            if mark and (owner := owners.setdefault(mark, bot)) is not bot:
                bot.agent.place.at("discord", "token").refuse(
                    f"is for the same bot as {owner}'s", "Make a Discord application for each agent."
                )
            for guild in gateway.guilds_of(bot.agent):
                guilds[guild].append(bot)
    _check_names(guilds)
    return dict(guilds)
