"""Who can steer which agent, read from a gateway's final config. A way in is a door and where it leads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ...module_utils._core.config_keys import A2A_PEERS, dig
from .._channels.channel import Room
from .._channels.registry import CHANNELS, bots_on
from .._inventory.model import Data, Member
from .channel_access import channel_doors
from .doors import Door, Who
from .endpoints import endpoint_doors
from .routing import Route, Router
from .types import WayIn
from .wiring import Wiring

# An agent's id and its gateway's name.
Address = tuple[str, str]


@dataclass(frozen=True)
class Way:
    door: Door
    # Each message takes one or more of these.
    routes: list[Route]
    # Whether people write here, so that they could send chat commands.
    chat: bool = False
    # The agent that speaks here, if it is one of the fleet.
    sender: Address | None = None


def _rooms(gateway: Member) -> dict[tuple[str, str | None, str], Room]:
    """By channel, account and ID. Those that the gateway's own variables describe are for any account."""
    return {
        **{(name, None, room.id): room for name, one in CHANNELS.items() for room in one.gateway_rooms(gateway)},
        **{(bot.channel.name, bot.agent.id, room.id): room for bot in bots_on(gateway) for room in bot.rooms},
    }


def _in_our_words(door: Door, rooms: Mapping[tuple[str, str | None, str], Room]) -> Door:
    found = "" if door.direct else door.guild or door.peer or ""
    if not (room := rooms.get((door.channel, door.account, found)) or rooms.get((door.channel, None, found))):
        return door
    noun = CHANNELS[door.channel].shape.noun
    return replace(door, where=f"{'shared ' if room.shared else ''}{noun} {room.name}", shared=room.shared)


def _from_agents(gateway: Member, wiring: Wiring, config: Data, router: Router) -> Iterator[Way]:
    paths = {path.peer: path for path in wiring.incoming}
    for peer in dig(config, *A2A_PEERS) if dig(config, "channels", "a2a").get("enabled") is not False else ():
        if path := paths.get(peer):
            end, called = path.sender, path.sender.address_from(path.receiver.gateway)
            door = Door("a2a", "talks_to", Who.AGENTS, (called,), direct=True, peer=peer)
            yield Way(door, router.routes(door), sender=(end.agent.id, end.gateway.name))
        else:
            door = Door("a2a", f"peer {peer}", Who.TOKEN, direct=True, peer=peer)
            yield Way(door, router.routes(door))
    for agent in gateway.agents:
        if spawned := [Route(other) for other in gateway.ids_of(agent.spawns) if other != agent.id]:
            yield Way(Door("tasks", "spawns", Who.AGENTS, (agent.id,)), spawned, sender=(agent.id, gateway.name))


def find_ways(gateway: Member, wiring: Wiring, config: Data) -> list[Way]:
    router, environment, rooms = Router(config), dig(config, "env"), _rooms(gateway)
    variables = {*gateway.settings["openclaw_environment"], *environment, *dig(environment, "vars")}
    doors = [part for door in channel_doors(config, router, variables) for part in router.split(door)]
    return [
        *(Way(_in_our_words(door, rooms), router.routes(door), chat=True) for door in doors),
        *(Way(door, [Route(agent) for agent in agents]) for door, agents in endpoint_doors(config)),
        *_from_agents(gateway, wiring, config, router),
    ]


def shown_ways(ways: list[Way]) -> dict[str, list[WayIn]]:
    """By agent, strangers first, with one entry for all the people at one place."""
    users: defaultdict[tuple[Route, str, str, str, Who, bool], dict[str, None]] = defaultdict(dict)
    for way in ways:
        door = way.door
        for route in way.routes:
            users[route, door.channel, door.account, door.where, door.who, door.shared] |= dict.fromkeys(door.users)
    found: defaultdict[str, list[WayIn]] = defaultdict(list)
    for (route, channel, account, where, who, shared), people in users.items():
        door = Door(channel, where, who, tuple(people), account, shared=shared)
        found[route.agent].append({**door.as_data(), "on_host": route.on_host})
    return {agent: sorted(listed, key=lambda way: not way["strangers"]) for agent, listed in found.items()}
