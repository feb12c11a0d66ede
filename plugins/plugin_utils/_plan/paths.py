"""Who may message whom. Each path is one ordered pair of agents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...module_utils._core.names import LABEL, ascii_name, digest
from .._inventory import agent_schema as schema
from .._inventory.model import Agent, Fleet, Member, agent_id, default_workspace, split_address
from .._inventory.problems import Place, suggestion
from .._inventory.readers import defaults


def host_label(name: str) -> str:
    return name if LABEL.matches(name) else ascii_name(name, 64)


@dataclass(frozen=True, eq=False)
class End:
    gateway: Member
    agent: Agent

    @cached_property
    def contained(self) -> bool:
        return self.gateway.contains(self.agent)

    def address_from(self, gateway: Member) -> str:
        return self.agent.id if gateway is self.gateway else f"{self.agent.id}@{host_label(self.gateway.name)}"


@dataclass(frozen=True, eq=False)
class Path:
    sender: End
    receiver: End
    trusted: bool

    @property
    def remote(self) -> bool:
        return self.sender.gateway is not self.receiver.gateway

    @property
    def fronted(self) -> bool:
        return not (self.receiver.contained or self.trusted) and (self.remote or self.sender.agent.has_sandbox)

    @cached_property
    def answerer(self) -> str:
        gateway, agent = self.receiver.gateway, self.receiver.agent
        return front_id(gateway, agent, agent.id) if self.fronted else agent.id

    @cached_property
    def key(self) -> str:
        """From the ids before a rename, so that a gateway left out of that run keeps its half of the path."""
        return digest(repr([(end.gateway.name, end.agent.first_id) for end in (self.sender, self.receiver)]), 16)

    @property
    def peer(self) -> str:
        """The sender's name in the receiving gateway's A2A channel."""
        return f"{self.sender.agent.first_id[:40]}.{self.key}"


def _obstacles(gateway: Member, front: str, agent: Agent) -> Iterator[tuple[Agent, str, str]]:
    """Each agent that has the id or the folder of `agent`'s front, with the problem and its fix."""
    workspace = default_workspace(gateway.settings, front)
    for other in gateway.agents:
        if front in (other.id, other.first_id):
            yield other, f"has the id that {agent.name}'s front agent needs: {front}", "Rename it."
        elif f"{workspace}/".startswith(other.writable_folders) and gateway.sandboxed(other):
            yield other, f"can write {workspace}, which {agent.name}'s front agent needs", "Use another folder."


def front_id(gateway: Member, agent: Agent, own_id: str) -> str:
    """Fleets from before an agent with a sandbox could need a front may use the name, so that front gives way."""
    usual = agent_id(f"{own_id}-front")
    gives_way = gateway.sandboxed(agent) and any(_obstacles(gateway, usual, agent))
    return agent_id(f"{usual}-2") if gives_way else usual


def _named(fleet: Fleet, ends: dict[Place, End], own: End, key: str) -> Iterator[tuple[End, Place]]:
    """The other agents that one of an agent's lists names."""
    for index, target in enumerate(getattr(own.agent, key)):
        name, host = split_address(target)
        place, other = own.agent.place.at(key, index), fleet.get(host or own.gateway.name)
        if not (other and other.is_gateway):
            known = [member.name for member in fleet.values() if member.is_gateway]
            place.refuse(f"{host!r} is no gateway", suggestion(host, known))
        elif not (found := other.agents_by_id.get(agent_id(name))):
            place.refuse(f"{other.name} has no agent {name!r}", suggestion(name, [one.name for one in other.agents]))
        elif found is not own.agent:
            if found.id != agent_id(name):
                place.warn(f"{name!r} is now called {found.name}", "Write that name before you remove renamed_from.")
            yield ends[found.place], place


def _check_local_grant(key: str, own: End, other: End, place: Place, *, trusted: bool) -> None:
    if other.gateway is not own.gateway:
        place.refuse("is on another gateway", "Only talks_to reaches that far.")
    elif own.agent.has_sandbox and not other.contained:
        # An agent whose commands stay in its sandbox could always be named here, whatever else it runs on the host.
        tell = place.warn if other.gateway.sandboxed(other.agent) else place.refuse
        if key == "spawns":
            tell("would let a sandboxed agent start one that runs on the host", "Use talks_to.")
        elif not trusted:
            tell(
                f"would show a sandboxed agent the conversations of {other.agent.name}, which is not sandboxed",
                f"Remove it or, if you mean it, add {own.agent.name} to that agent's trusts.",
            )


def find_paths(fleet: Fleet) -> list[Path]:
    ends = {agent.place: End(gateway, agent) for gateway in fleet.values() for agent in gateway.agents}
    trust = {(own, other) for own in ends.values() for other, _place in _named(fleet, ends, own, "trusts")}
    paths = {}
    for own in ends.values():
        for key in ("reads", "spawns"):
            for other, place in _named(fleet, ends, own, key):
                _check_local_grant(key, own, other, place, trusted=(other, own) in trust)
        for other, _place in _named(fleet, ends, own, "talks_to"):
            paths[own, other] = Path(own, other, trusted=(other, own) in trust)
    return list(paths.values())


def front_of(gateway: Member, agent: Agent) -> Agent:
    """Takes an unsandboxed agent's untrusted messages. It has no tools, and knows nothing that the other knows."""
    name = front_id(gateway, agent, agent.id)
    for other, problem, fix in _obstacles(gateway, name, agent):
        other.place.refuse(problem, fix)
    workspace = default_workspace(gateway.settings, name)
    blank = Agent(name=name, id=name, place=agent.place, **{**defaults(schema.AGENT), "workspace": workspace})
    return replace(
        blank,
        sandbox={**defaults(schema.SANDBOX), "workspace_access": "none", "memory": 64, "pids": 16},
        model=agent.model,
        tools={"deny": ["*"]},
        config={key: value for key, value in agent.config.items() if key == "model"},
        renamed_from=agent.renamed_from and front_id(gateway, agent, agent.first_id),
        front_of=agent.name,
    )
