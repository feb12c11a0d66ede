"""The shape of a host's plan. Every run imports this, so it imports only the standard library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict


class HostPlan(TypedDict):
    # Open, so that a variable is declared only in _inventory/settings.py.
    settings: Mapping[str, Any]
    # Both as ID@GATEWAY: every mark, and those of agents that the inventory still names.
    revoked: list[str]
    left_out: list[str]
    # The address and the port of the host's own SSH.
    ssh: list[str | int]
    # On the controller, the file of the keys that sign backups.
    signers: str
    gateway: NotRequired[GatewayPlan]
    vps: NotRequired[VpsPlan]


class RevocationPlan(TypedDict):
    """What revoke.yml has in place of a HostPlan."""

    marks: list[str]
    accounts: list[str]
    address: str | None
    entries: list[str]
    user: str | None
    fleet: str
    left: str


class VpsPlan(TypedDict):
    accounts: list[Account]


class Account(TypedDict):
    name: str
    # An agent's.
    gateway: NotRequired[str]
    agent: NotRequired[str]
    renamed_from: NotRequired[str]
    # A guest's.
    guest: NotRequired[str]
    public_key: NotRequired[str]
    source: NotRequired[str | None]


class GatewayPlan(TypedDict):
    agents: list[str]
    # By front agent, the agent whose messages it takes.
    fronts: dict[str, str]
    reach: list[Reach]
    # openclaw.json, which is open-ended.
    config: dict[str, Any]
    lock_digest: str
    # Whether the plan could hold the config against the release's keys.
    config_checked: bool
    plugins: list[Plugin]
    # Each provider that takes a login, with the agents that use it.
    logins: dict[str, list[str]]
    link: Link
    has_bots: bool
    # By the module that asks whether the bots can work, its items.
    preflight: dict[str, list[dict[str, Any]]]
    renames: list[Rename]
    jobs: list[Job]
    # The agents that have the tool remind.
    reminding: list[str]
    images: list[Image]
    networks: list[Network]
    ssh: list[Ssh]
    bridges: list[Bridge]
    proxies: list[Proxy]
    # The secrets of its sandboxes' credentials, by every name that they have.
    withheld: list[str]
    browsers: list[Browser]
    mcp: list[McpServer]
    openings: list[Opening]
    # Each interface's agent.
    interfaces: dict[str, str]
    own_addresses: list[str]
    workspaces: list[Workspace]
    shared_folders: list[str]
    sandboxes: list[Sandbox]
    cpus: float
    environment: dict[str, str | Secret]


class Plugin(TypedDict):
    id: str
    name: str
    version: str
    integrity: str
    tools: list[str]
    # npm's own entries, for a plugin that does not hold its dependencies.
    packages: dict[str, Any] | None


class Secret(TypedDict):
    secret: str


class Link(TypedDict):
    peers: list[Peer]
    callees: list[str]
    # By a token's name, the other gateway that has it too.
    pair_tokens: dict[str, str | None]


class Peer(TypedDict):
    name: str
    calls: bool


class Rename(TypedDict):
    name: str
    renamed_from: str
    may_be_new: bool
    # The channels on which it has an account.
    bots: list[str]
    workspace: str
    old_workspace: str


class Job(TypedDict):
    agent: str
    name: str
    cron: str
    timezone: str
    prompt: str
    delivery: dict[str, str] | None


class Image(TypedDict):
    name: str
    packages: NotRequired[list[str]]
    pip: NotRequired[list[str]]
    npm: NotRequired[list[str]]
    steps: NotRequired[list[str]]
    image: NotRequired[str]
    installs: NotRequired[bool]
    needs_ssh: NotRequired[bool]
    browser: NotRequired[bool]


class Network(TypedDict):
    name: str
    browser: NotRequired[bool]


class Ssh(TypedDict):
    name: str
    bridge_port: int
    vps: str
    account: str
    # A VPS of this fleet.
    vps_host: NotRequired[str]
    # Another owner's.
    address: NotRequired[str]
    port: NotRequired[int]
    host_key: NotRequired[str]


class Bridge(TypedDict):
    agent: str
    interface: str
    name: str
    port: int
    # A bridge to a VPS has none, as that address is discovered.
    target_host: NotRequired[str]
    target_port: NotRequired[int]


class Proxy(TypedDict):
    agent: str
    interface: str
    port: int
    name: str
    allow: list[str]
    credentials: NotRequired[list[Credential]]


class Credential(TypedDict):
    name: str
    placeholder: str
    # Its name, and not its value.
    secret: str
    hosts: list[str]
    allow: list[str]
    header: str | None
    username: str


class Browser(TypedDict):
    agent: str
    name: str
    network: str
    interface: str
    # That of its agent's proxy, if there is one.
    port: int | None


class McpServer(TypedDict):
    name: str
    agent: str
    command: str
    args: list[str]
    env: dict[str, str | Secret]
    image: str
    network: str
    # In bytes.
    memory: int
    cpus: float
    pids: int
    sessions: int


class Opening(TypedDict):
    interface: str
    port: int
    # The container listens, and the host connects.
    served: NotRequired[bool]


class DeployedFile(TypedDict):
    path: str
    # None for a vaulted file, in a plan that needs no secrets.
    sha256: str | None
    executable: bool


class Deployed(TypedDict):
    # On the controller.
    folder: str | None
    files: list[DeployedFile]
    # What its agents' sandboxes have for skills, as the openclaw_workspace module takes it.
    sandbox: dict[str, Any] | None


class Workspace(Deployed):
    name: str
    agent: str
    soul: str
    block: str


class Sandbox(TypedDict):
    name: str
    fingerprint: str
    image: str
    network: str
    # In bytes.
    memory: int | None
    cpus: float
    pids: int
    as_user: bool


class ToolReach(TypedDict):
    tools: dict[str, Literal["sandbox", "gateway"]]
    tools_exact: bool
    mcp: list[str]
    host_access: list[str]


class Reach(ToolReach):
    """An agent as reports and verification see it."""

    name: str
    id: str
    gateway: str
    sandboxed: bool
    egress: list[str]
    credential_hosts: list[str]
    vps: str | None
    gateway_bridge: bool
    installs: bool
    browser: bool
    # By installer: apt, pip and npm.
    packages: dict[str, list[str]]
    permissions: list[str] | None
    shares: list[str]
    # By channel, who may run commands on the host.
    elevated: dict[str, list[str]]
    reads: list[str]
    spawns: list[str]
    mounts: list[str]
    talks_to: list[Receiver]
    # Its guilds, groups and channels.
    guilds: list[Room]
    # What the features say of it: lines under a label.
    facts: dict[str, list[str]]
    ways_in: list[WayIn]
    # By channel, who may send chat commands.
    commands: dict[str, list[str]]
    strangers: Strangers | None


class ShownDoor(TypedDict):
    channel: str
    account: str
    where: str
    who: str
    users: list[str]
    strangers: bool


class WayIn(ShownDoor):
    on_host: bool


class Strangers(TypedDict):
    through: list[str]


class Receiver(TypedDict):
    id: str
    gateway: str
    fronted: bool


class Room(TypedDict):
    channel: str
    name: str
    shared: bool
