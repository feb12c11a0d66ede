"""A gateway's part of the plan: the lists that its roles pass to their modules."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator

from ...module_utils._core.browser_names import browser_of
from ...module_utils._core.names import FINGERPRINT_VARIABLE, ascii_name, interface_name
from ...module_utils._sandbox.state import SHARED
from .._inventory.model import Agent, Data, Fleet, Member, account_name, agent_id, default_workspace
from .._inventory.problems import Findings, Place
from .._inventory.readers import mebibytes
from .._inventory.sandbox_settings import shared_folder
from . import bot_config, briefing, browser_config
from .config import effective_sandbox
from .derived_config import sandbox_image
from .features.files import deployed
from .features.jobs import planned_jobs
from .features.registry import FEATURES
from .features.reminders import reminding
from .mcp_containers import mcp_containers
from .messaging_config import pair_tokens
from .plugin_config import planned_plugins
from .providers import logins
from .sandbox_credentials import planned_credentials, withheld_names
from .types import (
    Bridge,
    GatewayPlan,
    Link,
    Network,
    Opening,
    Proxy,
    Reach,
    Rename,
    Sandbox,
    Secret,
    Ssh,
    Workspace,
)
from .wiring import Wiring


def _ssh(gateway: Member, agent: Agent) -> Ssh:
    port = gateway.settings["fleet_bridge_port"]
    if isinstance(agent.vps, dict):
        return {
            "name": agent.id,
            "bridge_port": port,
            "vps": f"foreign.{agent.id}",
            "account": agent.vps["user"],
            "address": agent.vps["address"],
            "port": agent.vps["port"],
            "host_key": agent.vps["host_key"],
        }
    host, account = str(agent.vps), account_name(gateway.settings["fleet_name"], gateway.name, agent.id)
    return {"name": agent.id, "bridge_port": port, "vps": ascii_name(host, 64), "vps_host": host, "account": account}


def _bridges(gateway: Member, agent: Agent) -> Iterator[Bridge]:
    def bridge(to: str, port: int) -> Bridge:
        return {"agent": agent.id, "interface": interface_name(agent.id), "name": f"{agent.id}-{to}", "port": port}

    if agent.vps:
        yield bridge("vps", gateway.settings["fleet_bridge_port"])
    if agent.gateway_bridge:
        port = gateway.settings["openclaw_port"]
        yield {**bridge("gateway", port), "target_host": "127.0.0.1", "target_port": port}


def _proxy(gateway: Member, agent: Agent) -> Proxy:
    proxy: Proxy = {
        "agent": agent.id,
        "interface": interface_name(agent.id),
        "port": gateway.settings["fleet_egress_port"],
        "name": f"{agent.id}-egress",
        "allow": agent.sandbox["egress"],
    }
    return {**proxy, "credentials": planned_credentials(gateway, agent)} if agent.sandbox["credentials"] else proxy


def _network(agent: Agent) -> Network:
    return {"name": agent.id, "browser": True} if agent.sandbox["browser"] else {"name": agent.id}


def _own_addresses(gateway: Member) -> list[str]:
    """Behind NAT, a host does not know the public address by which it is reached."""
    try:
        return [str(ipaddress.ip_address(gateway.ssh_address))]
    except ValueError:
        return []


def _container(agent: Agent, config: Data) -> Sandbox:
    docker = effective_sandbox(config, agent)["docker"]
    memory = mebibytes(docker["memory"], Place(Findings(), ""))
    return {
        "name": agent.id if agent.has_own_sandbox else SHARED,
        "fingerprint": docker["env"][FINGERPRINT_VARIABLE],
        "image": docker["image"],
        "network": docker["network"],
        "memory": memory and memory * 2**20,
        "cpus": docker["cpus"],
        "pids": docker["pidsLimit"],
        "as_user": "user" not in docker,
    }


def _containers(agent: Agent, config: Data) -> list[Sandbox]:
    sandbox = _container(agent, config)
    if not agent.sandbox["browser"]:
        return [sandbox]
    browser = effective_sandbox(config, agent)["browser"]
    return [
        sandbox,
        {**sandbox, "name": browser_of(agent.id), "image": browser["image"], "network": browser["network"]},
    ]


def _shared_folder(fleet: Fleet, agent: Agent) -> str | None:
    if isinstance(agent.vps, dict):
        return str(agent.vps["workspace"])
    return str(fleet[agent.vps].settings["shared_vps_workspace"]) if agent.vps else None


def _own(gateway: Member, agent: Agent, config: Data) -> list[str]:
    return [] if agent.front_of else [line for one in FEATURES for line in one.briefing(gateway, agent, config)]


def _renames(gateway: Member) -> list[Rename]:
    """A workspace that the inventory names, or that another agent uses, stays where it is."""
    renames: list[Rename] = []
    taken = {agent.workspace for agent in gateway.agents}
    for agent in gateway.agents:
        old, new = (default_workspace(gateway.settings, name) for name in (agent.first_id, agent.id))
        if old != new:
            renames.append(
                {
                    "name": agent.id,
                    "renamed_from": agent.first_id,
                    "may_be_new": bool(agent.front_of),
                    "bots": list(agent.bots),
                    "workspace": agent.workspace,
                    "old_workspace": old if agent.workspace == new and old not in taken else agent.workspace,
                }
            )
    return renames


def _link(gateway: Member, wiring: Wiring) -> Link:
    peers = sorted({*wiring.callers, *wiring.callees})
    return {
        "peers": [{"name": name, "calls": name in wiring.callers} for name in peers],
        "callees": wiring.callees,
        "pair_tokens": pair_tokens(gateway, wiring),
    }


def gateway_plan(
    fleet: Fleet,
    gateway: Member,
    wiring: Wiring,
    config: Data,
    reach: list[Reach],
    environment: dict[str, str | Secret],
) -> GatewayPlan:
    sandboxed = [agent for agent in gateway.agents if agent.has_sandbox]
    bridges = [bridge for agent in sandboxed for bridge in _bridges(gateway, agent)]
    proxies = [_proxy(gateway, agent) for agent in sandboxed if agent.has_proxy]
    browsing = browser_config.with_browser(gateway)
    browsers = [browser_config.plan(gateway, agent) for agent in browsing]
    shares = {share.partition(":")[0] for agent in sandboxed for share in agent.sandbox["shares"]}
    dockers = {agent.id: effective_sandbox(config, agent)["docker"] for agent in sandboxed}
    workspaces: dict[str, Workspace] = {
        agent.workspace: {
            "name": agent.workspace,
            "agent": agent.id,
            **deployed(gateway, agent, dockers, config),
            "soul": briefing.soul(agent),
            "block": briefing.block(gateway, agent, wiring, _shared_folder(fleet, agent), _own(gateway, agent, config)),
        }
        for agent in gateway.agents
    }
    return {
        "agents": [agent.id for agent in gateway.agents if not agent.front_of],
        "fronts": {agent.id: agent_id(agent.front_of) for agent in gateway.agents if agent.front_of},
        "reach": reach,
        "config": config,
        "lock_digest": gateway.release.digest,
        "config_checked": gateway.release.has_shapes,
        "plugins": planned_plugins(gateway.plugins),
        "logins": logins(gateway, config),
        "link": _link(gateway, wiring),
        "has_bots": any(agent.bots for agent in gateway.agents),
        "preflight": bot_config.preflight(gateway, config),
        "renames": _renames(gateway),
        "jobs": planned_jobs(gateway),
        "reminding": reminding(config),
        "images": [*map(sandbox_image, sandboxed), *map(browser_config.image, browsing)],
        "networks": [_network(agent) for agent in sandboxed if agent.has_network],
        "ssh": [_ssh(gateway, agent) for agent in sandboxed if agent.vps],
        "bridges": bridges,
        "proxies": proxies,
        "withheld": withheld_names(gateway),
        "browsers": browsers,
        "mcp": [one for a in sandboxed if a.mcp for one in mcp_containers(gateway, a, _container(a, config))],
        "openings": [
            *(Opening(interface=found["interface"], port=found["port"]) for found in bridges + proxies),
            *(opening for browser in browsers for opening in browser_config.openings(browser)),
        ],
        "interfaces": {interface_name(agent.id): agent.id for agent in sandboxed if agent.has_network}
        | {browser["interface"]: browser["agent"] for browser in browsers},
        "own_addresses": _own_addresses(gateway),
        "workspaces": list(workspaces.values()),
        "shared_folders": [shared_folder(gateway.settings, name) for name in sorted(shares)],
        "sandboxes": list({found["name"]: found for a in sandboxed for found in _containers(a, config)}.values()),
        "cpus": max((agent.sandbox["cpus"] for agent in sandboxed), default=0),
        "environment": environment,
    }
