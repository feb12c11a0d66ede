"""Which agents strangers can steer, themselves or through other agents, and a warning where that reaches a host."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass

from .._controller.text import first_few, plain
from .._inventory.model import Fleet
from .doors import Door, describe
from .ways_in import Address, Way

LONGEST_CHAIN = 6
MOST_DOORS = 3


@dataclass(frozen=True)
class Exposure:
    """`doors` lead to the first agent of the chain `through`, or to the agent itself if that is empty."""

    doors: list[Door]
    through: tuple[str, ...] = ()

    def passed_on(self, sender: Address) -> Exposure:
        chain = (*self.through, "@".join(sender))
        return Exposure(self.doors, chain if len(chain) <= LONGEST_CHAIN else (chain[0], "...", *chain[-2:]))

    def __str__(self) -> str:
        doors = first_few(list(dict.fromkeys(plain(describe(door.as_data())) for door in self.doors)), MOST_DOORS)
        return f"{' -> '.join(self.through)} ({'; '.join(doors)})".lstrip()


def find_exposures(ways: dict[str, list[Way]]) -> dict[Address, Exposure]:
    """From each gateway's ways. Each agent gets its shortest chain."""
    found: dict[Address, Exposure] = {}
    onward = defaultdict(list)
    for gateway, own in ways.items():
        for way in own:
            for route in way.routes:
                if way.sender:
                    onward[way.sender].append((route.agent, gateway))
                elif way.door.strangers:
                    found.setdefault((route.agent, gateway), Exposure([])).doors.append(way.door)
    queue = deque(found)
    while queue:
        sender = queue.popleft()
        for receiver in onward[sender]:
            if receiver not in found:
                found[receiver] = found[sender].passed_on(sender)
                queue.append(receiver)
    return found


def warn_of_strangers(fleet: Fleet, ways: dict[str, list[Way]], exposures: dict[Address, Exposure]) -> None:
    for (name, host), exposure in exposures.items():
        gateway = fleet[host]
        if not (agent := gateway.agents_by_id.get(name)):
            continue
        if not gateway.contains(agent):
            agent.place.warn(
                f"can run code on the host, and strangers can steer it {'through ' * bool(exposure.through)}{exposure}",
                "Break that chain by removing a talks_to, spawns or trusts, or give this agent a sandbox."
                if exposure.through
                else "List who may write there, or bind that to a sandboxed agent.",
            )
            continue
        for other in (gateway.agents_by_id[found] for found in gateway.ids_of(agent.reads)):
            if not gateway.contains(other):
                agent.place.at("reads").warn(
                    f"lets strangers, who can steer this agent, read {other.name}, which is not sandboxed",
                    "Remove it, unless you trust them all.",
                )
    for host, own in ways.items():
        for way in (way for way in own if way.door.strangers and any(route.on_host for route in way.routes)):
            fleet[host].place.at("openclaw_config", "bindings").warn(
                f"has an ACP binding, which runs on the host, and strangers can steer it {Exposure([way.door])}",
                "List who may write there, or remove the binding.",
            )
