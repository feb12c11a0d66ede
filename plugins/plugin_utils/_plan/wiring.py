"""Each gateway's share of the fleet's paths and bots."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from .._channels.channel import Company
from .._inventory.model import Agent, Fleet, Member
from .bots import find_company
from .paths import Path, find_paths, front_of


@dataclass(frozen=True)
class Wiring:
    # By channel.
    company: dict[str, Company]
    outgoing: list[Path] = field(default_factory=list)
    incoming: list[Path] = field(default_factory=list)
    # The same paths, by the id of the agent that sends and of the one that answers.
    by_sender: dict[str, list[Path]] = field(default_factory=dict)
    by_answerer: dict[str, list[Path]] = field(default_factory=dict)

    def paths_from(self, agent: Agent) -> list[Path]:
        return self.by_sender.get(agent.id, [])

    def paths_to(self, agent: Agent) -> list[Path]:
        return self.by_answerer.get(agent.id, [])

    @cached_property
    def callers(self) -> list[str]:
        return sorted({path.sender.gateway.name for path in self.incoming if path.remote})

    @cached_property
    def callees(self) -> list[str]:
        return sorted({path.receiver.gateway.name for path in self.outgoing if path.remote})


def _with_fronts(gateway: Member, wiring: Wiring) -> Member:
    fronted = {path.answerer: path.receiver.agent for path in wiring.incoming if path.fronted}
    fronts = [front_of(gateway, fronted[name]) for name in sorted(fronted)]
    return replace(gateway, agents=[*gateway.agents, *fronts])


def wire(fleet: Fleet) -> tuple[Fleet, dict[str, Wiring]]:
    """The fleet with its front agents, and each member's wiring."""
    company = find_company(fleet)
    wirings = {name: Wiring(company) for name in fleet}
    for path in find_paths(fleet):
        start, end = wirings[path.sender.gateway.name], wirings[path.receiver.gateway.name]
        start.outgoing.append(path)
        start.by_sender.setdefault(path.sender.agent.id, []).append(path)
        end.incoming.append(path)
        end.by_answerer.setdefault(path.answerer, []).append(path)
    return {name: _with_fronts(member, wirings[name]) for name, member in fleet.items()}, wirings
