"""The guilds, groups or channels of a channel's accounts, as our rooms."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils._core.config_keys import dig
from .._channels.channel import Channel
from .._inventory.model import Data
from .._plan.doors import WILDCARD
from .accounts import Account, close, user_ids
from .draft import Draft, Kind, UnfitError, as_list, as_read


@dataclass(frozen=True)
class _Heard:
    """One account in one room."""

    account: Account
    # Empty if every member is heard.
    users: list[str]
    needs_mention: bool
    # The room's settings that we have no key for.
    extras: Data


def _senders(account: Account, room: Data, *, open_if_unlisted: bool) -> list[str] | None:
    """Empty for every member, and None for nobody."""
    shape, policy = account.channel.shape, room.get("groupPolicy", account.keys["groupPolicy"])
    if policy == "disabled" or room.get("enabled") is False:
        return None
    if room.get("roles") or (room.get(shape.users) == [] and shape.fallback):
        raise UnfitError(f"a {shape.noun} admits people by role, or has an empty list of them")
    inherited = [] if policy == "open" else [account.keys.get(key) for key in shape.fallback]
    if not (listed := next(filter(None, map(as_list, (room.get(shape.users), *inherited))), None)):
        return [] if policy == "open" or open_if_unlisted else None
    return [] if WILDCARD in listed else user_ids(account.channel, listed)


def _unlisted_rooms(draft: Draft, account: Account) -> None:
    """Our bots are heard only in the rooms that the inventory lists."""
    channel, rooms, policy = account.channel, account.rooms, account.keys["groupPolicy"]
    shape, key, wildcard = channel.shape, channel.rooms_key, rooms.get(WILDCARD)
    if policy == "disabled" or (wildcard is None and rooms and shape.only_listed):
        return
    if wildcard is None and policy != "open" and not channel.importing.hears_any_room:
        return
    if shape.open_if_wildcard and (wildcard is not None or not rooms):
        raise UnfitError(f"the account {account.name} does not list its {key}")
    if wildcard and rooms.keys() - {WILDCARD} and wildcard.keys() - {"requireMention"}:
        raise UnfitError(f"its {key} have settings from a wildcard")
    users = _senders(account, wildcard or {}, open_if_unlisted=shape.open_if_wildcard)
    if users:
        text = f"heard {', '.join(users)} in any {shape.noun}. Add each that the bot is in to {channel.name}.{key}"
        draft.note(Kind.TO_DO, (*account.path, key), text)
    elif users is not None:
        opening, now = f"hears anyone in any {shape.noun}", f"Now it hears only those in {channel.name}.{key}"
        close(draft, channel, (*account.path, "groupPolicy"), opening, now)
    elif wildcard is not None:
        draft.note(Kind.NOT_CARRIED, (*account.path, key, WILDCARD), "heard nobody")


def _is_room_id(channel: Channel, room: str) -> bool:
    rooms, variable = {"room": {"id": room}}, channel.importing.rooms_variable
    if variable:
        read = as_read(channel.variables[variable][0], rooms)
    else:
        read = dig(as_read(channel.entry, {channel.rooms_key: rooms}), channel.rooms_key)
    return bool(dig(read, "room").get("id") == room)


def _heard(draft: Draft, account: Account) -> dict[str, _Heard]:
    channel, found = account.channel, {}
    _unlisted_rooms(draft, account)
    for key, room in ((key, room) for key, room in account.rooms.items() if key != WILDCARD):
        if (users := _senders(account, room, open_if_unlisted=channel.shape.open_if_named)) is None:
            if dig(room, channel.shape.parts) and account.keys["groupPolicy"] != "disabled":
                raise UnfitError(f"a {channel.shape.noun} may be heard only in some of its {channel.shape.parts}")
            draft.note(Kind.NOT_CARRIED, (*account.path, channel.rooms_key, key), "heard nobody")
            continue
        if not _is_room_id(channel, key):
            raise UnfitError(f"a {channel.shape.noun} is not given by its ID")
        levels = (room, account.rooms.get(WILDCARD, {}), account.keys)
        mention = next((level["requireMention"] for level in levels if "requireMention" in level), True)
        ours = (channel.shape.users, "slug", "enabled", "groupPolicy", "requireMention")
        found[key] = _Heard(account, users, bool(mention), {name: room[name] for name in room if name not in ours})
    return found


def _entry(draft: Draft, room: str, present: Sequence[_Heard]) -> Data | None:
    """None where nobody could be named, for a room that must not stay open."""
    first, users = present[0].account, present[0].users
    channel, path = first.channel, (*first.path, first.channel.rooms_key, room)
    if any(other.users != users for other in present):
        raise UnfitError(f"the bots of one {channel.shape.noun} hear different users")
    exposed = [one.account for one in present if not draft.is_sandboxed(one.account.agent)]
    if exposed and not users:
        opening = f"lets any member of a {channel.shape.noun} run host commands"
        if not (users := sorted({user for account in exposed for user in account.dm_users})):
            close(draft, channel, path, opening, "Now its bots ignore this one. Add it with users", Kind.TO_DO)
            return None
        close(draft, channel, path, opening, "Now only those in dm_users are heard there")
    hears_bots = channel.importing.hears_bots and any(one.account.keys.get("allowBots") for one in present)
    shared = not exposed and (hears_bots or (not users and all(one.needs_mention for one in present)))
    if not (users or shared or channel.importing.rooms_variable):
        raise UnfitError(f"it answers every member of a {channel.shape.noun} without a mention")
    if shared or not users:
        bots = ": bots are heard on a mention" * channel.importing.hears_bots
        who = "its users" if users else "every member"
        draft.note(Kind.OPEN, path, f"hears {who}" + f", and is now shared{bots}" * shared)
    return {"id": room, **({"users": users} if users else {}), **({"shared": True} if shared else {})}


def _name(room: str, first: Account, taken: Data) -> str:
    slug = str(first.rooms[room].get("slug", ""))
    if re.fullmatch("[a-z][a-z-]*", slug) and slug not in taken:
        return slug
    bare = room.partition("@")[0].lstrip("-").lower()
    return bare if bare[0].isalpha() else f"{first.channel.shape.noun[0]}{bare}"


def translate_rooms(draft: Draft, channel: Channel, accounts: Sequence[Account]) -> dict[str, Data]:
    """Adds them to the agents' entries. Returns, by agent and room, the settings that stay raw config."""
    heard = [_heard(draft, account) for account in accounts]
    variable, extras = channel.importing.rooms_variable, dict[str, Data]()
    for room in dict.fromkeys(room for rooms in heard for room in rooms):
        everyone = [rooms[room] for rooms in heard if room in rooms]
        # A room in a variable is described once for all its bots.
        for present in [everyone] if variable else [[one] for one in everyone]:
            if not (entry := _entry(draft, room, present)):
                continue
            implied = entry.get("shared", False) or len(everyone) > 1
            for one in present:
                bot, raw = draft.agents[one.account.agent][channel.name], dict(one.extras)
                if variable:
                    known = draft.variables.setdefault(variable, {})
                    name = next((key for key in known if known[key] is entry), _name(room, one.account, known))
                    known[name] = entry
                    bot.setdefault(channel.rooms_key, []).append(name)
                else:
                    known = bot.setdefault(channel.rooms_key, {})
                    known[_name(room, one.account, known)] = entry
                if one.needs_mention and not (implied or variable):
                    entry["require_mention"] = True
                elif one.needs_mention != implied:
                    raw["requireMention"] = one.needs_mention
                if raw:
                    extras.setdefault(one.account.agent, {})[room] = raw
    return extras
