"""The fleet as the inventory describes it, after reading."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...module_utils._core.config_keys import dig
from ...module_utils._core.mounts import overlap, system_folder_reason
from ...module_utils._core.names import ascii_name
from .files_schema import Folder
from .locks import Release
from .problems import Place
from .workspace_layout import is_spare_subfolder, is_workspace_folder

Data = dict[str, Any]
GATEWAYS_GROUP = "openclaw_gateways"
VPS_GROUP = "shared_vps"


@dataclass(frozen=True)
class Agent:
    name: str
    id: str
    place: Place
    workspace: str
    sandbox: Data
    model: Data | None
    identity: Data
    soul: str | None
    files: Folder | None
    jobs: Data
    budget: Data
    web: bool
    mcp: Data
    tools: Data
    vps: str | Data | None
    gateway_bridge: bool
    talks_to: list[str]
    trusts: list[str]
    reads: list[str]
    spawns: list[str]
    renamed_from: str | None
    config: Data
    # By channel, its entry there.
    bots: dict[str, Data] = field(default_factory=dict)
    # For a front agent, the name of the agent whose messages it takes.
    front_of: str | None = None
    # How its runtime or its tools run code on the host, although it has a sandbox.
    host_access: tuple[str, ...] = ()

    @property
    def first_id(self) -> str:
        return agent_id(self.renamed_from) if self.renamed_from else self.id

    @property
    def shown_identity(self) -> Data:
        name = self.identity.get("name") or (self.name if self.name != self.id else None)
        return {key: value for key, value in {**self.identity, "name": name}.items() if value}

    def called(self, address: str) -> str:
        """For other agents' instructions, and so on one line."""
        name = " ".join(self.shown_identity.get("name", self.id).split())
        return f"`{address}`" if name.lower() == self.id else f"`{address}` ({name})"

    @property
    def has_network(self) -> bool:
        return self.has_own_sandbox and not self.front_of

    @property
    def has_proxy(self) -> bool:
        return bool(self.sandbox["egress"] or self.sandbox["credentials"])

    @property
    def credential_hosts(self) -> list[str]:
        return list(dict.fromkeys(host for one in self.sandbox["credentials"].values() for host in one["hosts"]))

    @property
    def has_sandbox(self) -> bool:
        return bool(self.sandbox["mode"] != "off")

    @property
    def has_own_sandbox(self) -> bool:
        return self.has_sandbox and self.sandbox["scope"] != "shared"

    @cached_property
    def writable_folders(self) -> tuple[str, ...]:
        """Each ends in a slash."""
        mounts = [mount.partition(":")[0] for mount in self.sandbox["mounts"] if mount.endswith(":rw")]
        return tuple(f"{folder}/" for folder in (self.workspace, *mounts))


def _may_hold(outer: Agent, inner: Agent) -> bool:
    """No sandbox mounts the workspace of an agent that has none, so others can lie in it."""
    return not outer.has_sandbox and is_spare_subfolder(inner.workspace, outer.workspace)


@dataclass(frozen=True)
class Member:
    """A host of the fleet. It can be a gateway and a VPS at once."""

    name: str
    place: Place
    is_gateway: bool
    is_vps: bool
    settings: Data
    agents: list[Agent]
    release: Release = field(default_factory=lambda: Release(""))
    # The pins of its plugins from npm.
    plugins: Sequence[Data] = ()

    @cached_property
    def agents_by_id(self) -> dict[str, Agent]:
        """An id from before a rename still leads to its agent."""
        return {agent.first_id: agent for agent in self.agents} | {agent.id: agent for agent in self.agents}

    @cached_property
    def agents_by_workspace(self) -> dict[str, list[Agent]]:
        found: dict[str, list[Agent]] = {}
        for agent in self.agents:
            found.setdefault(agent.workspace, []).append(agent)
        return found

    @cached_property
    def budgets(self) -> dict[str, Data]:
        """By the id of each agent that has a limit, its daily `tokens`, `usd` or both. A front has none of its own."""
        given = {one.id: {**self.settings["openclaw_budget"], **one.budget} for one in self.agents if not one.front_of}
        return {
            name: {key.removesuffix("_per_day"): limit for key, limit in limits.items() if limit}
            for name, limits in given.items()
            if any(limits.values())
        }

    @property
    def ssh_address(self) -> str:
        return str(self.settings["ansible_host"] or self.name)

    @property
    def ssh_port(self) -> int:
        return int(self.settings["ansible_port"])

    def ids_of(self, names: list[str]) -> list[str]:
        found = (self.agents_by_id.get(agent_id(split_address(name)[0])) for name in names)
        return sorted({agent.id for agent in found if agent})

    def contains(self, agent: Agent) -> bool:
        """False if the agent can run code on the host in any way."""
        return not agent.host_access and self.sandboxed(agent)

    def sandboxed(self, agent: Agent) -> bool:
        """False if any of the agent's commands can run on the host, through acknowledged raw config too."""
        policies = (dig(self.settings["openclaw_config"], "tools"), dig(agent.config, "tools"))
        leaves = agent.tools.get("elevated") or any(
            dig(tools, "elevated").get("enabled") or dig(tools, "exec").get("host") not in (None, "auto", "sandbox")
            for tools in policies
        )
        return (
            not leaves and agent.sandbox["mode"] == "all" and dig(agent.config, "sandbox").get("mode") in (None, "all")
        )

    def exposure(self, agent: Agent, folder: str, *, as_workspace: bool = False) -> str | None:
        """Why `agent` may not have this host folder in its sandbox."""
        state = f"{self.settings['openclaw_home']}/.openclaw"
        if overlap(folder, state) and not (as_workspace and is_workspace_folder(folder, state)):
            return f"it would expose the gateway's config and secrets in {state}"
        for other in self.agents:
            if as_workspace and (_may_hold(agent, other) or _may_hold(other, agent)):
                continue
            if other.workspace != agent.workspace and overlap(folder, other.workspace):
                return f"it would expose {other.name}'s workspace"
            if folder.startswith(other.writable_folders):
                return f"{other.name} can write the folder above it, and so swap it for a link to any other"
        return system_folder_reason(folder)


Fleet = dict[str, Member]


@dataclass(frozen=True)
class HostInput:
    variables: Mapping[str, Any]
    is_gateway: bool
    is_vps: bool
    render: Callable[[object], object] = lambda value: value


def agent_id(name: str) -> str:
    return ascii_name(name, 64)


def split_address(address: str) -> tuple[str, str]:
    """NAME@GATEWAY. The gateway is empty if it was left out."""
    name, _sep, gateway = address.partition("@")
    return name.strip(), gateway.strip()


def default_workspace(settings: Data, agent: str) -> str:
    return f"{settings['openclaw_home']}/workspaces/{agent}"


def account_name(fleet: str, host: str, name: str) -> str:
    return ascii_name(f"{fleet}-{host}-{name}", 32)
