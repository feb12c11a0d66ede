"""Each gateway's share of the fleet's paths and bots."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ._discord import Guilds, find_bots
from ._model import Agent, Fleet, Member
from ._paths import Path, find_paths, front_of


@dataclass(frozen=True)
class Wiring:
    guilds: Guilds
    outgoing: list[Path] = field(default_factory=list)
    incoming: list[Path] = field(default_factory=list)

    def paths_from(self, agent: Agent) -> list[Path]:
        return [path for path in self.outgoing if path.sender.agent is agent]

    def paths_to(self, agent: Agent) -> list[Path]:
        return [path for path in self.incoming if path.answerer == agent.id]

    @property
    def callers(self) -> list[str]:
        return sorted({path.sender.gateway.name for path in self.incoming if path.remote})

    @property
    def callees(self) -> list[str]:
        return sorted({path.receiver.gateway.name for path in self.outgoing if path.remote})


def _with_fronts(gateway: Member, wiring: Wiring) -> Member:
    fronted = {path.answerer: path.receiver.agent for path in wiring.incoming if path.fronted}
    fronts = [front_of(gateway, fronted[name]) for name in sorted(fronted)]
    return replace(gateway, agents=[*gateway.agents, *fronts])


def wire(fleet: Fleet) -> tuple[Fleet, dict[str, Wiring]]:
    """The fleet with its front agents, and each member's wiring."""
    guilds = find_bots(fleet)
    wirings = {name: Wiring(guilds) for name in fleet}
    for path in find_paths(fleet):
        wirings[path.sender.gateway.name].outgoing.append(path)
        wirings[path.receiver.gateway.name].incoming.append(path)
    return {name: _with_fronts(member, wirings[name]) for name, member in fleet.items()}, wirings
