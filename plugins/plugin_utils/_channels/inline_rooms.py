"""Rooms that are described in an agent's own entry, as on every channel but Discord."""

from __future__ import annotations

from .._inventory import readers as r
from .channel import Bot, Room

MAX_ROOMS = 100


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
