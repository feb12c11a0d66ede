"""Whom a channel's settings admit. Where OpenClaw's rule is finer than ours, we count more people, never fewer."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ...module_utils._core.config_diff import is_secret_key
from ...module_utils._core.config_keys import dig
from .._channels.registry import CHANNELS
from .._channels.shape import Shape
from .._inventory.model import Data
from .doors import WILDCARD, Door, Who, texts
from .routing import Router, agents_named_in, normal_id

# Of the channels that only raw config can have, and of ours.
_SHAPES = {
    "imessage": Shape(open_if_named=False, open_if_wildcard=False, only_listed=True),
    "matrix": Shape("room", ("groups", "rooms"), "users", fallback=("groupAllowFrom",)),
    "signal": Shape(open_if_wildcard=False),
} | {name: channel.shape for name, channel in CHANNELS.items()}
_NO_CHANNELS = {"defaults", "modelByChannel", "$include"}
_DIRECT = "direct messages"
# An entry in a list of senders that stands for a whole room or role. Signal's group IDs are in Base64.
_CROWD = re.compile(r"(group|role|chat_(id|guid|identifier)):.*|.*=")
# A room's key that is no ID, so that we cannot tell which bindings match it.
_ROOM_NAME = re.compile(r"\*|#.*|[a-z][a-z0-9_ .-]*")


def sender_id(channel: str, entry: str) -> str:
    return re.sub(rf"(?i)^(({re.escape(channel)}|tg|user|id):)+", "", entry)


@dataclass(frozen=True)
class _Account:
    config: Data
    channel: str
    name: str
    # With what it inherits from the channel.
    keys: Data

    def _doors(self, door: Door, entries: list[str], everyone: Who) -> Iterator[Door]:
        """For a list of senders. `everyone` is who its wildcard stands for."""
        found, crowd = [], False
        for entry in entries:
            group = dig(self.config, "accessGroups", entry.removeprefix("accessGroup:"))
            if not entry.startswith("accessGroup:"):
                found.append(sender_id(self.channel, entry))
            elif group.get("type") == "message.senders":
                members = (texts(dig(group, "members").get(key)) for key in (self.channel, WILDCARD))
                found += [sender_id(self.channel, member) for listed in members for member in listed]
            else:
                crowd = crowd or bool(group)
        users = tuple(dict.fromkeys(one for one in found if one != WILDCARD and not _CROWD.fullmatch(one)))
        if users:
            yield replace(door, users=users)
        if WILDCARD in found:
            yield replace(door, who=everyone)
        elif crowd or any(map(_CROWD.fullmatch, found)):
            yield replace(door, who=Who.MEMBERS)

    def _door(self, where: str, who: Who = Who.LISTED) -> Door:
        pinned = (normal_id(self.keys["agentId"]),) if "agentId" in self.keys else ()
        return Door(self.channel, where, who, account=self.name, pinned=pinned)

    def _direct(self, keys: Data) -> Iterator[Door]:
        nested, door = dig(keys, "dm"), replace(self._door(_DIRECT), direct=True, peer="")
        policy = keys.get("dmPolicy") or nested.get("policy") or "pairing"
        entries = texts(keys.get("allowFrom")) + texts(nested.get("allowFrom"))
        if policy == "disabled" or nested.get("enabled") is False:
            return
        yield from self._doors(door, entries, Who.ANYONE)
        if policy == "pairing":
            yield replace(door, who=Who.PAIRED)
        elif policy != "allowlist" and not (policy == "open" and entries):
            yield replace(door, who=Who.ANYONE if policy == "open" else Who.UNKNOWN)

    def direct(self) -> Iterator[Door]:
        yield from self._direct(self.keys)
        # Telegram has settings for each person's chat, which may admit that person or send a topic elsewhere.
        for person, own in dig(self.keys, "direct").items():
            for door in self._direct({**self.keys, **dig(own)}):
                pinned = replace(door, pinned=door.pinned + agents_named_in(dig(own)))
                if person == WILDCARD:
                    yield pinned
                elif door.who is not Who.LISTED or person in door.users:
                    yield replace(pinned, who=Who.LISTED, users=(person,))
        if self.keys.get("selfChatMode") is True and self.keys.get("dmPolicy") != "disabled":
            yield replace(self._door("the linked phone's own chat", Who.PAIRED), direct=True, peer="")
        if dig(self.keys, "dm").get("groupEnabled"):
            yield self._door("group messages", Who.MEMBERS)

    def _room(self, shape: Shape, door: Door, room: Data, *, named: bool, listed: bool) -> Iterator[Door]:
        levels = (room, self.keys, dig(self.config, "channels", "defaults"))
        policy = next((level["groupPolicy"] for level in levels if level.get("groupPolicy")), "allowlist")
        # Telegram hears no group that is not listed, unless all are open.
        if policy == "disabled" or (policy == "allowlist" and not listed and self.channel == "telegram"):
            return
        everyone = Who.MEMBERS if named else Who.ANYONE
        own = texts(room.get(shape.users)) + [f"role:{role}" for role in texts(room.get("roles"))]
        inherited = next((found for key in shape.fallback if (found := texts(self.keys.get(key)))), [])
        if own:
            yield from self._doors(door, own, everyone)
        elif policy != "allowlist":
            yield replace(door, who=everyone)
        else:
            yield from self._doors(door, inherited, everyone)
            # A list that is set and empty can hide the ones behind it.
            hidden = shape.users in room or (shape.fallback and self.keys.get(shape.fallback[0]) == [])
            if (hidden or not inherited) and listed and (shape.open_if_named if named else shape.open_if_wildcard):
                yield replace(door, who=everyone)

    def rooms(self, shape: Shape) -> Iterator[Door]:
        rooms = {key: dig(room) for name in shape.rooms for key, room in dig(self.keys, name).items()}
        for key, room in {**({} if rooms and shape.only_listed else {WILDCARD: {}}), **rooms}.items():
            named, known = key != WILDCARD, None if _ROOM_NAME.fullmatch(key) else key
            door = self._door(f"{shape.noun} {key}" if named else f"any {shape.noun}")
            door = replace(door, guild=known) if shape.noun == "guild" else replace(door, peer=known)
            parts = [{**room, **dig(part), shape.parts: {}} for part in dig(room, shape.parts).values()]
            # A guild that lists channels is heard in those alone, and a group also outside its topics.
            for scope in parts if parts and shape.noun == "guild" else [{**room, shape.parts: {}}, *parts]:
                if scope.get("enabled") is not False:
                    pinned = replace(door, pinned=door.pinned + agents_named_in(scope))
                    yield from self._room(shape, pinned, scope, named=named, listed=key in rooms)

    def doors(self) -> Iterator[Door]:
        shape = _SHAPES.get(self.channel)
        yield from (door for door in self.direct() if shape or door.who is Who.LISTED)
        yield from self.rooms(shape) if shape else ()
        # Anyone can take a listed person's display name.
        if not shape or self.keys.get("dangerouslyAllowNameMatching"):
            unknown = replace(self._door(_DIRECT, Who.UNKNOWN), pinned=agents_named_in(self.keys))
            yield from (replace(unknown, direct=True, peer=""), replace(unknown, where="groups"))


def _inherited(channel: str, block: Data, name: str) -> Data:
    accounts = {normal_id(key): dig(keys) for key, keys in dig(block, "accounts").items()}
    root = {key: value for key, value in block.items() if key != "accounts"}
    own = {**(accounts.get("default", {}) if channel == "whatsapp" else {}), **accounts.get(name, {})}
    keys = {**root, **own, "dm": {**dig(root, "dm"), **dig(own, "dm")}}
    keys["enabled"] = accounts.get(name, {}).get("enabled")
    if len(accounts) < 2 and own.get("groups") == {}:
        keys["groups"] = root.get("groups")
    # There a list for the whole channel outranks an account's wildcard.
    narrow = set(texts(root.get("allowFrom"))) - {WILDCARD}
    if channel == "telegram" and narrow and WILDCARD in (listed := texts(own.get("allowFrom"))):
        keys["allowFrom"] = [one for one in listed if one != WILDCARD] or root["allowFrom"]
    return keys


def _account_names(channel: str, block: Data, bound: Collection[str], variables: Collection[str]) -> set[str]:
    if not (named := set(map(normal_id, dig(block, "accounts")))):
        # Telegram lends its one token to any account that a binding names.
        return {"default", *(bound if channel == "telegram" else ())}
    logs_in = any(is_secret_key(key) or key in ("tokenFile", "account", "authDir", "cliPath") for key in block)
    from_outside = any(name.startswith(f"{channel.upper()}_") and is_secret_key(name) for name in variables)
    return named | ({"default"} if logs_in or from_outside or channel not in _SHAPES else set())


def channel_doors(config: Data, router: Router, variables: Collection[str]) -> Iterator[Door]:
    """Of every channel but A2A. `variables` are the names in the gateway's environment, which may hold a login."""
    enabled = {name for name in _SHAPES if dig(config, "plugins", "entries", name).get("enabled")}
    # A plugin can start a channel that has no block of its own.
    names = {*dig(config, "channels"), *enabled, *(router.channels - _SHAPES.keys())} - {*_NO_CHANNELS, "a2a"}
    for channel in sorted(names):
        block = dig(config, "channels", channel)
        for name in sorted(_account_names(channel, block, router.accounts(channel), variables)):
            keys = _inherited(channel, block, name)
            if block.get("enabled") is not False and keys["enabled"] is not False:
                yield from _Account(config, channel, name, keys).doors()
