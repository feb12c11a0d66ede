"""Who may send chat commands.

`/exec host=gateway`, `/model --runtime` and others lead out of a sandbox, so commands are for those who have the host
anyway. Without a list in `commands.allowFrom`, OpenClaw takes them from everyone whom a channel admits.
"""

from __future__ import annotations

import re
from collections import defaultdict

from ...module_utils._core.config_keys import dig
from .._controller.text import first_few
from .._inventory.model import Data, Member
from .channel_access import sender_id
from .doors import MOST_USERS, WILDCARD, Who, texts
from .ways_in import Way

# OpenClaw looks under this key for a sender on no channel: the Control UI and the terminal, which have the gateway's
# token. They would otherwise fall under the wildcard.
OPERATOR = ""
_FOR_ANOTHER_CHANNEL = re.compile(r"(?!uuid:)[a-z][\w-]*:", re.IGNORECASE)


def _without_sandbox(config: Data) -> set[str]:
    entries = dig(config, "agents", "entries")
    return {agent for agent, entry in entries.items() if dig(entry, "sandbox").get("mode") == "off"}


def _elevated(config: Data, agent: str, channel: str) -> set[str]:
    general, own = dig(config, "tools", "elevated"), dig(config, "agents", "entries", agent, "tools", "elevated")
    if not general.get("enabled") or own.get("enabled") is False:
        return set()
    levels = [general, *([own] if "allowFrom" in own else [])]
    lists = [{sender_id(channel, user) for user in texts(dig(level, "allowFrom").get(channel))} for level in levels]
    return lists[0].intersection(*lists[1:]) - {WILDCARD}


def _with_the_host(config: Data, ways: list[Way]) -> dict[str, set[str]]:
    """By channel, the listed people who can run commands on the host, wherever their messages are routed."""
    on_host = _without_sandbox(config)
    found: dict[str, set[str]] = defaultdict(set)
    for way in (way for way in ways if way.chat):
        door, users = way.door, found[way.door.channel]
        if way.routes and all(route.on_host or route.agent in on_host for route in way.routes):
            users.update(door.users)
        for route in way.routes:
            elevated = _elevated(config, route.agent, door.channel)
            users |= elevated.intersection(door.users) if door.who is Who.LISTED else elevated
    return found


def _owners(config: Data, channel: str) -> set[str]:
    """An owner is written CHANNEL:ID, or as an ID for every channel."""
    entries = (sender_id(channel, entry) for entry in texts(dig(config, "commands").get("ownerAllowFrom")))
    return {entry for entry in entries if entry != WILDCARD and not _FOR_ANOTHER_CHANNEL.match(entry)}


def _allowed_on(config: Data, channel: str) -> list[str]:
    lists = dig(config, "commands", "allowFrom")
    return [sender_id(channel, user) for user in texts(lists.get(channel, lists.get(WILDCARD)))]


def _warn_of_others(gateway: Member, config: Data, ways: list[Way], trusted: dict[str, set[str]]) -> None:
    raw, on_host = dig(gateway.settings["openclaw_config"], "commands"), _without_sandbox(config)
    boxed = {way.door.channel for way in ways if way.chat and {route.agent for route in way.routes} - on_host}
    for channel in sorted(trusted):
        others = set(_allowed_on(config, channel)) - trusted[channel]
        key = channel if channel in dig(config, "commands", "allowFrom") else WILDCARD
        keys = ("allowFrom", key) if key in dig(raw, "allowFrom") else ("ownerAllowFrom",)
        if keys[0] in raw and (WILDCARD in others or (others and channel in boxed)):
            who = "anyone" if WILDCARD in others else ", ".join(first_few(sorted(others), MOST_USERS))
            gateway.place.at("openclaw_config", "commands", *keys).warn(
                f"lets {who} send chat commands on {channel}, and some of those lead out of a sandbox",
                "List only people whom you would trust as root on this gateway.",
            )


def limit_commands(gateway: Member, config: Data, ways: list[Way]) -> Data:
    """Lists that the config already has stay as they are, and one under the wildcard covers every other channel."""
    commands, trusted = config.get("commands", {}), _with_the_host(config, ways)
    # OpenClaw will refuse these, and say why.
    if not isinstance(commands, dict) or not isinstance(given := commands.get("allowFrom", {}), dict):
        return config
    if WILDCARD not in given:
        lists = {name: sorted(users | _owners(config, name)) for name, users in sorted(trusted.items())}
        limits = {OPERATOR: [WILDCARD], WILDCARD: [], **{name: users for name, users in lists.items() if users}}
        config = {**config, "commands": {**commands, "allowFrom": {**limits, **given}}}
    _warn_of_others(gateway, config, ways, trusted)
    return config


def shown_commands(config: Data, ways: list[Way]) -> dict[str, dict[str, list[str]]]:
    """By agent, and by each of its channels, who may send it chat commands."""
    allowed = {channel: _allowed_on(config, channel) for channel in {way.door.channel for way in ways if way.chat}}
    found: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for way in (way for way in ways if way.chat and allowed[way.door.channel]):
        for route in way.routes:
            found[route.agent][way.door.channel] = allowed[way.door.channel]
    return found
