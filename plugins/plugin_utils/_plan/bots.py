"""The fleet's bots on every channel: the arrangements that are refused, and where a bot can deliver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .._channels.channel import Bot, Company
from .._channels.registry import CHANNELS, bots_of, bots_on
from .._inventory.model import Agent, Data, Fleet, Member
from .._inventory.problems import Place, suggestion


def _check_rooms(bot: Bot, company: Company) -> None:
    for room in bot.rooms:
        if room.shared and not bot.gateway.sandboxed(bot.agent):
            room.joined_at.refuse(
                f"{room.name} is shared, and this agent runs commands on the host",
                "Give it a sandbox, or put another agent there.",
            )
        elif not room.shared and room.place == room.joined_at:
            _check_agreement(bot, room.id, room.place, company)
    key = bot.channel.rooms_key
    if not (bot.entry[key] or bot.dm_users):
        bot.place.warn(f"has no {key} and no dm_users, so nobody can reach this bot", "Add one of them.")


def _check_agreement(bot: Bot, room: str, place: Place, company: Company) -> None:
    for other in company[room]:
        if any(theirs.id == room and theirs.shared for theirs in other.rooms) and other.agent is not bot.agent:
            place.at("shared").refuse(f"is true for {other}, whose bot is there too", "Give both the same value.")
            return


def _check_tokens(bots: Sequence[Bot]) -> None:
    owners: dict[str, Bot] = {}
    for bot in bots:
        for key in bot.channel.tokens:
            mark = bot.token(key).bot_id or bot.token(key).fingerprint
            if mark and (owner := owners.setdefault(mark, bot)) is not bot:
                bot.place.at(key).refuse(f"is for the same bot as {owner}'s", bot.channel.new_bot)


def find_company(fleet: Fleet) -> dict[str, Company]:
    """By channel."""
    gateways = [member for member in fleet.values() if member.is_gateway]
    everyone, found = [bot for gateway in gateways for bot in bots_on(gateway)], dict[str, Company]()
    for name, channel in CHANNELS.items():
        bots, company = [bot for bot in everyone if bot.channel is channel], defaultdict(list)
        for bot in bots:
            for room in {room.id for room in bot.rooms}:
                company[room].append(bot)
        found[name] = dict(company)
        _check_tokens(bots)
        for bot in bots:
            _check_rooms(bot, found[name])
        channel.check(gateways, bots, found[name])
    return found


def destination(gateway: Member, agent: Agent, to: str, place: Place) -> Data | None:
    """`to` is CHANNEL, CHANNEL/ROOM or CHANNEL/USER. A bot delivers only to where it is heard."""
    name, _sep, wanted = (part.strip() for part in to.partition("/"))
    bots = {bot.channel.name: bot for bot in bots_of(gateway, agent)}
    if not (bot := bots.get(name.lower())):
        fix = suggestion(name, bots) if bots else "Give the agent a bot."
        place.refuse(f"names {name[:40]!r}, where this agent has no bot", fix)
        return None
    person, in_room = bot.channel.targets
    targets = {user: person.format(user) for user in bot.dm_users}
    targets |= {key: in_room.format(room.id) for room in bot.rooms for key in (room.name, room.id) if in_room}
    if target := targets.get(wanted or (bot.dm_users[0] if len(bot.dm_users) == 1 else "")):
        return {"channel": bot.channel.name, "accountId": agent.id, "to": target}
    choices = [f"{bot.channel.name}/{key}" for key in (*bot.dm_users, *(room.name for room in bot.rooms if in_room))]
    place.refuse(
        f"names {wanted[:40]!r}, to which the bot cannot deliver" if wanted else "does not say to whom",
        suggestion(to if wanted else "", choices) if choices else f"List the person in {bot.place.variable}.dm_users.",
    )
    return None
