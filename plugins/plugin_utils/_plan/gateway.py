"""A gateway's part of the plan: the lists that its roles pass to their modules."""

from __future__ import annotations

import ipaddress

from ...module_utils._core.browser_names import browser_of
from ...module_utils._core.names import FINGERPRINT_VARIABLE, ascii_name, interface_name
from ...module_utils._sandbox.state import SHARED
from .._inventory.model import Agent, Data, Fleet, Member, account_name, default_workspace
from .._inventory.problems import Findings, Place
from .._inventory.readers import mebibytes
from .._inventory.sandbox_settings import share_mounts, shared_folder
from . import briefing, browser_config
from .config import effective_sandbox
from .credentials import discord_secret
from .derived_config import key_mount
from .messaging_config import pair_tokens
from .tool_guards import tool_reach
from .wiring import Wiring


def _ssh(gateway: Member, agent: Agent) -> Data:
    common = {"name": agent.id, "bridge_port": gateway.settings["fleet_bridge_port"]}
    if isinstance(agent.vps, dict):
        endpoint = {key: agent.vps[key] for key in ("address", "port", "host_key")}
        return {**common, "vps": f"foreign.{agent.id}", "account": agent.vps["user"], **endpoint}
    account = account_name(gateway.settings["fleet_name"], gateway.name, agent.id)
    return {**common, "vps": ascii_name(str(agent.vps), 64), "vps_host": agent.vps, "account": account}


def _bridges(gateway: Member, agent: Agent) -> list[Data]:
    port, on = gateway.settings["openclaw_port"], {"agent": agent.id, "interface": interface_name(agent.id)}
    to_vps = {**on, "name": f"{agent.id}-vps", "port": gateway.settings["fleet_bridge_port"]}
    to_gateway = {**on, "name": f"{agent.id}-gateway", "port": port, "target_host": "127.0.0.1", "target_port": port}
    return [*([to_vps] if agent.vps else []), *([to_gateway] if agent.gateway_bridge else [])]


def _proxy(gateway: Member, agent: Agent) -> Data:
    on = {"agent": agent.id, "interface": interface_name(agent.id), "port": gateway.settings["fleet_egress_port"]}
    return {**on, "name": f"{agent.id}-egress", "allow": agent.sandbox["egress"]}


def _own_addresses(gateway: Member) -> list[str]:
    """Behind NAT, a host does not know the public address by which it is reached."""
    try:
        return [str(ipaddress.ip_address(gateway.ssh_address))]
    except ValueError:
        return []


def _container(agent: Agent, config: Data) -> Data:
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


def _containers(agent: Agent, config: Data) -> list[Data]:
    sandbox = _container(agent, config)
    if not agent.sandbox["browser"]:
        return [sandbox]
    browser = effective_sandbox(config, agent)["browser"]
    return [sandbox, {**sandbox, "name": browser_of(agent.id), **{key: browser[key] for key in ("image", "network")}}]


def _shared_folder(fleet: Fleet, agent: Agent) -> str | None:
    if isinstance(agent.vps, dict):
        return str(agent.vps["workspace"])
    return str(fleet[agent.vps].settings["shared_vps_workspace"]) if agent.vps else None


def _bots(gateway: Member) -> list[Data]:
    guilds = gateway.settings["discord_guilds"]
    return [
        {
            "name": agent.place.at("discord").variable,
            "secret": discord_secret(agent.id),
            "guilds": {guilds[name]["id"]: name for name in agent.discord["guilds"]},
        }
        for agent in gateway.agents
        if agent.discord
    ]


def _renames(gateway: Member) -> list[Data]:
    """A workspace that the inventory names, or that another agent uses, stays where it is."""
    renames, taken = [], {agent.workspace for agent in gateway.agents}
    for agent in gateway.agents:
        old, new = (default_workspace(gateway.settings, name) for name in (agent.first_id, agent.id))
        if old != new:
            folders = {
                "workspace": agent.workspace,
                "old_workspace": old if agent.workspace == new and old not in taken else agent.workspace,
            }
            renames.append(
                {"name": agent.id, "renamed_from": agent.first_id, "may_be_new": bool(agent.front_of), **folders}
            )
    return renames


def _link(gateway: Member, wiring: Wiring) -> Data:
    peers = sorted({*wiring.callers, *wiring.callees})
    return {
        "peers": [{"name": name, "calls": name in wiring.callers} for name in peers],
        "callees": wiring.callees,
        "pair_tokens": pair_tokens(gateway, wiring),
    }


def _mounts(gateway: Member, agent: Agent, config: Data) -> list[str]:
    """With those from raw config. Its key and its shares are shown as what they are."""
    binds = effective_sandbox(config, agent)["docker"]["binds"] if agent.has_sandbox else []
    shares = share_mounts(gateway.settings, agent.sandbox["shares"])
    return [bind for bind in map(str, binds) if bind != key_mount(agent) and bind not in shares]


def _reach(gateway: Member, agent: Agent, wiring: Wiring, config: Data) -> Data:
    return {
        "name": agent.name,
        "id": agent.id,
        "gateway": gateway.name,
        "sandboxed": gateway.contains(agent),
        "egress": list(agent.sandbox["egress"]),
        "vps": agent.vps["address"] if isinstance(agent.vps, dict) else agent.vps,
        "gateway_bridge": agent.gateway_bridge,
        **{key: agent.sandbox[key] for key in ("installs", "browser", "packages", "permissions", "shares")},
        "elevated": agent.tools.get("elevated") or {},
        **tool_reach(gateway, agent, config),
        "reads": gateway.ids_of(agent.reads),
        "spawns": gateway.ids_of(agent.spawns),
        "mounts": _mounts(gateway, agent, config),
        "talks_to": [
            {"id": path.receiver.agent.id, "gateway": path.receiver.gateway.name, "fronted": path.fronted}
            for path in wiring.paths_from(agent)
        ],
        "guilds": [
            {"name": name, "shared": gateway.settings["discord_guilds"][name]["shared"]}
            for name in dict.fromkeys((agent.discord or {}).get("guilds", []))
        ],
    }


def gateway_plan(fleet: Fleet, gateway: Member, wiring: Wiring, config: Data) -> Data:
    sandboxed = [agent for agent in gateway.agents if agent.has_sandbox]
    bridges = [bridge for agent in sandboxed for bridge in _bridges(gateway, agent)]
    proxies = [_proxy(gateway, agent) for agent in sandboxed if agent.sandbox["egress"]]
    browsing = browser_config.with_browser(gateway)
    browsers = [browser_config.plan(gateway, agent) for agent in browsing]
    shares = {share.partition(":")[0] for agent in sandboxed for share in agent.sandbox["shares"]}
    workspaces = {
        agent.workspace: {
            "name": agent.workspace,
            "agent": agent.id,
            "soul": briefing.soul(agent),
            "block": briefing.block(gateway, agent, wiring, _shared_folder(fleet, agent)),
        }
        for agent in gateway.agents
    }
    return {
        "agents": [agent.id for agent in gateway.agents if not agent.front_of],
        "reach": [_reach(gateway, agent, wiring, config) for agent in gateway.agents if not agent.front_of],
        "config": config,
        "link": _link(gateway, wiring),
        "bots": _bots(gateway),
        "renames": _renames(gateway),
        "images": [*(agent.image for agent in sandboxed), *map(browser_config.image, browsing)],
        "networks": [
            {"name": a.id} | ({"browser": True} if a.sandbox["browser"] else {}) for a in sandboxed if a.has_network
        ],
        "ssh": [_ssh(gateway, agent) for agent in sandboxed if agent.vps],
        "bridges": bridges,
        "proxies": proxies,
        "browsers": browsers,
        "openings": [
            *({"interface": found["interface"], "port": found["port"]} for found in bridges + proxies),
            *(opening for browser in browsers for opening in browser_config.openings(browser)),
        ],
        "interfaces": {interface_name(agent.id): agent.id for agent in sandboxed if agent.has_network}
        | {browser["interface"]: browser["agent"] for browser in browsers},
        "own_addresses": _own_addresses(gateway),
        "workspaces": list(workspaces.values()),
        "shared_folders": [shared_folder(gateway.settings, name) for name in sorted(shares)],
        "sandboxes": list({found["name"]: found for a in sandboxed for found in _containers(a, config)}.values()),
        "cpus": max((agent.sandbox["cpus"] for agent in sandboxed), default=0),
    }
