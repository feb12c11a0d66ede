"""What verification should find on one gateway: its plan, with the addresses that hosts reported."""

from __future__ import annotations

import re
from collections.abc import Callable

from . import _discovered
from ._discovered import Data, Reports

# Each of these registers changes whose subjects name an agent.
_NAMING_TASKS = (
    "docker_networks_result",
    "openclaw_agents_ssh_result",
    "socat_bridges_result",
    "sandbox_egress_result",
)
PlanOf = Callable[[str], Data]


def _vps(item: Data | None, known: Data, plan_of: PlanOf, reports: Reports, *, full: bool) -> Data | None:
    """The quick form leaves out a VPS that this run has not brought up to date."""
    name = item and item.get("vps_host")
    if not item or not (full or (name and reports(name, "shared_vps_accounts_result"))):
        return None
    settings = plan_of(name)["settings"] if name else {}
    return {
        "managed": bool(name),
        "bridge_port": item["bridge_port"],
        **{key: known.get(item["vps"], {}).get(key) for key in ("address", "port")},
        **{key: settings.get(f"shared_vps_{key}") for key in ("egress", "processes")},
    }


def _targets(plan: Data, host: str, plan_of: PlanOf, reports: Reports, agents: list[Data]) -> list[Data]:
    port, peers = plan["settings"]["fleet_link_port"], _discovered.peers(plan, host, reports)
    servers = dict.fromkeys(item["vps_host"] for item in plan["gateway"]["ssh"] if "vps_host" in item)
    others = [*servers, *(peer["name"] for peer in peers)][:3]
    found = [("host" if name == host else "lan", f"SSH on {name}", *plan_of(name)["ssh"]) for name in [host, *others]]
    on_tailnet = {(vps["address"], vps["port"]) for agent in agents if (vps := agent["vps"]) and vps["managed"]}
    found += [("tailnet", "the VPS, without the bridge", *endpoint) for endpoint in on_tailnet]
    callees = [peer for peer in peers if peer["name"] in plan["gateway"]["link"]["callees"]][:3]
    found += [("tailnet", f"the link of {peer['name']}", peer["address"], port) for peer in callees]
    return [dict(zip(("area", "what", "address", "port"), one, strict=True)) for one in found if one[2]]


def _changed(agents: list[Data], host: str, reports: Reports) -> list[Data]:
    """A change that names no agent may concern them all."""
    subjects = " ".join(subject for task in _NAMING_TASKS for subject in reports(host, task).get("changes", []))
    named = [agent for agent in agents if re.search(rf"\b{re.escape(agent['name'])}\b", subjects)]
    # A new image or a removed container shows that some other sandbox changed too.
    others = reports(host, "sandbox_image_result").get("changed") or reports(host, "fleet_stale_result").get("changed")
    return agents if others or not named else named


def _of_gateway(plan: Data, host: str, reports: Reports, plan_of: PlanOf, *, full: bool) -> Data:
    gateway = plan["gateway"]
    known = reports(host, "common_host")["known_vps"] | {
        item["vps"]: item for item in _discovered.ssh(plan, host, reports) if item["address"]
    }
    ssh = {item["name"]: item for item in gateway["ssh"]}
    browsers = {browser["agent"]: browser["interface"] for browser in gateway["browsers"]}
    interfaces = {agent: name for name, agent in gateway["interfaces"].items() if name != browsers.get(agent)}
    installers = {agent["id"] for agent in gateway["reach"] if agent["installs"]}
    proxies = {proxy["agent"]: proxy["allow"] for proxy in gateway["proxies"]}
    to_gateway = {bridge["agent"]: bridge["port"] for bridge in gateway["bridges"] if "target_host" in bridge}
    backend = gateway["config"]["agents"]["defaults"]["sandbox"].get("backend", "docker")
    agents = [
        {
            "name": name,
            "has_sandbox": entry["sandbox"]["mode"] != "off" and entry["sandbox"].get("backend", backend) == "docker",
            "workspace": entry["workspace"],
            "interface": interfaces.get(name),
            "browser_interface": browsers.get(name),
            "lists_installs": full and name in installers,
            "egress": proxies.get(name, []),
            "proxy_port": plan["settings"]["fleet_egress_port"],
            "gateway_port": to_gateway.get(name),
            "vps": _vps(ssh.get(name), known, plan_of, reports, full=full),
        }
        for name, entry in gateway["config"]["agents"].get("entries", {}).items()
    ]
    link = _discovered.fence_link(plan, host, reports)
    return {
        "agents": agents if full else _changed(agents, host, reports),
        "config": _discovered.config(plan, host, reports),
        "openings": gateway["openings"],
        "callers": link and link["callers"],
        "targets": _targets(plan, host, plan_of, reports, agents),
    }


def expectations(plan: Data, host: str, reports: Reports, plan_of: PlanOf, *, full: bool) -> Data:
    limits = {key: plan["settings"].get(f"shared_vps_{key}") for key in ("egress", "memory_mb", "processes", "disk_mb")}
    found = _of_gateway(plan, host, reports, plan_of, full=full) if "gateway" in plan else {}
    return {**found, "vps": limits if full and "vps" in plan else None}
