"""What verification should find on one gateway: its plan, with the addresses that hosts reported."""

from __future__ import annotations

from collections.abc import Callable

from .._plan.types import HostPlan, Ssh
from . import discovered
from .discovered import Data, Reports
from .unverified import Unverified

PlanOf = Callable[[str], HostPlan]


def _vps(item: Ssh | None, known: Data, plan_of: PlanOf, reports: Reports, *, full: bool) -> Data | None:
    """The quick form leaves out a VPS that this run has not brought up to date."""
    name = item and item.get("vps_host")
    in_order = name and reports(name, "shared_vps_sshd_result") and reports(name, "shared_vps_accounts_result")
    if not item or not (full or in_order):
        return None
    settings = plan_of(name)["settings"] if name else {}
    return {
        "managed": bool(name),
        "bridge_port": item["bridge_port"],
        **{key: known.get(item["vps"], {}).get(key) for key in ("address", "port")},
        **{key: settings.get(f"shared_vps_{key}") for key in ("egress", "processes")},
    }


def _targets(plan: HostPlan, host: str, plan_of: PlanOf, reports: Reports, agents: list[Data]) -> list[Data]:
    port, peers = plan["settings"]["fleet_link_port"], discovered.peers(plan, host, reports)
    servers = dict.fromkeys(item["vps_host"] for item in plan["gateway"]["ssh"] if "vps_host" in item)
    others = [*servers, *(peer["name"] for peer in peers)][:3]
    found = [("host" if name == host else "lan", f"SSH on {name}", *plan_of(name)["ssh"]) for name in [host, *others]]
    on_tailnet = {(vps["address"], vps["port"]) for agent in agents if (vps := agent["vps"]) and vps["managed"]}
    found += [("tailnet", "the VPS, without the bridge", *endpoint) for endpoint in on_tailnet]
    callees = [peer for peer in peers if peer["name"] in plan["gateway"]["link"]["callees"]][:3]
    found += [("tailnet", f"the link of {peer['name']}", peer["address"], port) for peer in callees]
    return [dict(zip(("area", "what", "address", "port"), one, strict=True)) for one in found if one[2]]


def _agents(plan: HostPlan, host: str, reports: Reports, plan_of: PlanOf, *, full: bool) -> list[Data]:
    gateway = plan["gateway"]
    known = reports(host, "common_host")["known_vps"] | {
        item["vps"]: item for item in discovered.ssh(plan, host, reports) if item["address"]
    }
    ssh = {item["name"]: item for item in gateway["ssh"]}
    browsers = {browser["agent"]: browser["interface"] for browser in gateway["browsers"]}
    interfaces = {agent: name for name, agent in gateway["interfaces"].items() if name != browsers.get(agent)}
    installers = {agent["id"] for agent in gateway["reach"] if agent["installs"]}
    proxies = {proxy["agent"]: proxy["allow"] for proxy in gateway["proxies"]}
    holders = {one["agent"]: {"credentials": one["credentials"]} for one in gateway["proxies"] if "credentials" in one}
    to_gateway = {bridge["agent"]: bridge["port"] for bridge in gateway["bridges"] if "target_host" in bridge}
    backend = gateway["config"]["agents"]["defaults"]["sandbox"].get("backend", "docker")
    return [
        {
            "name": name,
            "has_sandbox": entry["sandbox"]["mode"] != "off" and entry["sandbox"].get("backend", backend) == "docker",
            "workspace": entry["workspace"],
            "interface": interfaces.get(name),
            "browser_interface": browsers.get(name),
            "lists_installs": full and name in installers,
            "egress": proxies.get(name, []),
            **holders.get(name, {}),
            "proxy_port": plan["settings"]["fleet_egress_port"],
            "gateway_port": to_gateway.get(name),
            "vps": _vps(ssh.get(name), known, plan_of, reports, full=full),
        }
        for name, entry in gateway["config"]["agents"].get("entries", {}).items()
    ]


def unverified(plan: HostPlan, host: str, reports: Reports, plan_of: PlanOf, *, upgraded: bool) -> Unverified:
    return Unverified(plan, host, reports, _agents(plan, host, reports, plan_of, full=False), upgraded)


def _of_gateway(plan: HostPlan, host: str, reports: Reports, plan_of: PlanOf, *, full: bool, upgraded: bool) -> Data:
    gateway, link = plan["gateway"], discovered.fence_link(plan, host, reports)
    agents = _agents(plan, host, reports, plan_of, full=full)
    return {
        "agents": agents if full else Unverified(plan, host, reports, agents, upgraded).due,
        "config": discovered.config(plan, host, reports),
        "broker": plan["settings"]["openclaw_docker"] == "broker",
        "openings": gateway["openings"],
        "callers": link and link["callers"],
        "targets": _targets(plan, host, plan_of, reports, agents),
    }


def expectations(
    plan: HostPlan, host: str, reports: Reports, plan_of: PlanOf, *, full: bool, upgraded: bool = False
) -> Data:
    limits = {key: plan["settings"].get(f"shared_vps_{key}") for key in ("egress", "memory_mb", "processes", "disk_mb")}
    found = _of_gateway(plan, host, reports, plan_of, full=full, upgraded=upgraded) if "gateway" in plan else {}
    return {**found, "vps": limits if full and "vps" in plan else None}
