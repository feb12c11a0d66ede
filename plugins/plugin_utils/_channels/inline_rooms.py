"""Rooms that are described in an agent's own entry, as on every channel but Discord."""

from __future__ import annotations

import re
from typing import Any

from .._inventory import readers as r
from .._inventory.problems import Place
from .channel import Bot, Company, Room

MAX_ROOMS = 100


def an_id(pattern: str, what: str, fix: str) -> r.Reader:
    """Of a room or a user. The pattern's first group is the ID."""

    def id_reader(value: Any, place: Place) -> str | None:
        if (given := r.text(value, place)) is None:
            return None
        if found := re.fullmatch(pattern, given, re.ASCII):
            return found[1]
        # Not shown: a token in the wrong place would be.
        place.refuse(f"is not {what}", fix)
        return None

    return id_reader


def reader(room_id: r.Reader, users: r.Reader) -> r.Reader:
    fields: r.Fields = {
        "id": (room_id, None),
        "users": (users, []),
        "shared": (r.boolean, False),
        "require_mention": (r.boolean, False),
    }
    return r.mapping_of(r.record(fields, required=("id",)), limit=MAX_ROOMS, empty={})


def rooms(bot: Bot) -> list[Room]:
    """A private room that lists nobody is for those who may write to the bot directly."""
    found = []
    for name, room in bot.entry[bot.channel.rooms_key].items():
        place = bot.place.at(bot.channel.rooms_key, name)
        users = room["users"] or ([] if room["shared"] else sorted(bot.entry["dm_users"] or []))
        found.append(Room(name, room["id"], users, room["shared"], place, place, room["require_mention"]))
    return found


def check(bot: Bot) -> None:
    names: dict[str, str] = {}
    for room in bot.rooms:
        if (first := names.setdefault(room.id, room.name)) != room.name:
            room.place.at("id").refuse(f"is also that of {first}", "Keep one entry.")
        elif not (room.users or room.shared):
            room.place.refuse(
                "lists no users, and the bot has no dm_users",
                "List the people who are heard there. To hear every member, set shared: true.",
            )


def warn_of_loops(bot: Bot, company: Company, fix: str) -> None:
    """For a channel on which OpenClaw has no limit on exchanges between bots."""
    for room in (room for room in bot.rooms if not room.users):
        if others := [other for other in bot.others_in(room, company) if str(other) < str(bot)]:
            room.place.warn(
                f"also has the bot of {others[0]}, and on {bot.channel.title} nothing ends a loop between two bots", fix
            )
