"""Who can steer which agent, read from a gateway's final config. A way in is a door and where it leads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...module_utils._core.config_keys import A2A_PEERS, dig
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


def _in_our_words(gateway: Member, door: Door) -> Door:
    for name, guild in gateway.settings["discord_guilds"].items() if door.guild else ():
        if guild["id"] == door.guild:
            return replace(door, where=f"{'shared ' if guild['shared'] else ''}guild {name}", shared=guild["shared"])
    return door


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
    router, environment = Router(config), dig(config, "env")
    variables = {*gateway.settings["openclaw_environment"], *environment, *dig(environment, "vars")}
    doors = [part for door in channel_doors(config, router, variables) for part in router.split(door)]
    return [
        *(Way(_in_our_words(gateway, door), router.routes(door), chat=True) for door in doors),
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
