"""A host's plan, filled in with what hosts reported in this run. Silence means: keep what is there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import PLUGIN_ID
from .._plan.briefing import BRIDGE_ADDRESS
from .._plan.browser_config import BROWSER_ADDRESS
from .._plan.paths import host_label
from .._plan.types import Bridge, Browser, HostPlan, Proxy

Data = dict[str, Any]
# The result that a host has registered under a name; empty if it has not, or if that task failed.
Reports = Callable[[str, str], Data]
SURVEY = "fleet_survey_result"


def answer(result: Data | None) -> Data:
    """A registered result, or nothing if its task failed, was skipped or did not reach the host."""
    return {} if not result or any(map(result.get, ("failed", "skipped", "unreachable"))) else result


def _network(host: str, reports: Reports, agent: str) -> Data:
    return dict(reports(host, "docker_networks_result").get("networks", {}).get(agent, {}))


def proxies(plan: HostPlan, host: str, reports: Reports) -> list[Data]:
    browsers = {one["agent"]: _network(host, reports, one["network"]) for one in plan["gateway"]["browsers"]}
    return [
        {"name": proxy["agent"], "allow": proxy["allow"]}
        | {key: _network(host, reports, proxy["agent"]).get(key) for key in ("address", "subnet")}
        | {f"browser_{key}": browsers.get(proxy["agent"], {}).get(key) for key in ("address", "subnet")}
        | ({"credentials": proxy["credentials"]} if "credentials" in proxy else {})
        for proxy in plan["gateway"]["proxies"]
    ]


def _link_key(host: str, reports: Reports) -> str | None:
    found = reports(host, "gateway_link_key_result") or reports(host, "common_host").get("link") or {}
    return found.get("public_key")


def peers(plan: HostPlan, host: str, reports: Reports) -> list[Data]:
    remembered = (reports(host, "common_host").get("link") or {}).get("peers", {})
    items = []
    for planned in plan["gateway"]["link"]["peers"]:
        name = planned["name"]
        now = {"address": reports(name, "tailscale_result").get("address"), "public_key": _link_key(name, reports)}
        items.append(planned | {key: value or remembered.get(name, {}).get(key) for key, value in now.items()})
    return items


def fence_link(plan: HostPlan, host: str, reports: Reports) -> Data | None:
    linked = peers(plan, host, reports)
    callers = [peer["address"] for peer in linked if peer["calls"] and peer["address"] and peer["public_key"]]
    return {"port": plan["settings"]["fleet_link_port"], "callers": callers} if linked else None


def config(plan: HostPlan, host: str, reports: Reports) -> Any:
    """Left to itself, OpenClaw runs a sandbox as whoever owns its workspace, root included."""
    user = reports(host, "openclaw_install_result") or reports(host, "common_host")["user"]
    base = {"agents": {"defaults": {"sandbox": {"docker": {"user": f"{user['uid']}:{user['gid']}"}}}}}
    whole = merge_patch(base, plan["gateway"]["config"])
    ways = [(way["agent"], way["agent"], way["interface"], BRIDGE_ADDRESS) for way in plan["gateway"]["proxies"]]
    ways += [(way["agent"], way["network"], way["interface"], BROWSER_ADDRESS) for way in plan["gateway"]["browsers"]]
    for agent, network, interface, stand_in in ways:
        docker = dig(whole, "agents", "entries", agent, "sandbox", "docker")
        address = _network(host, reports, network).get("address")
        address = address or reports(host, "common_host")["addresses"].get(interface) or "bridge.invalid"
        docker["env"] = {
            name: value if isinstance(value, dict) else str(value).replace(stand_in, address)
            for name, value in docker["env"].items()
        }
    callees = dig(whole, "plugins", "entries", PLUGIN_ID, "config", "gateways")
    found = {host_label(peer["name"]): peer["address"] for peer in peers(plan, host, reports) if peer["public_key"]}
    addresses = {name: {"address": found[name]} for name in callees if found.get(name)}
    patch = {"plugins": {"entries": {PLUGIN_ID: {"config": {"gateways": addresses}}}}}
    return merge_patch(whole, patch) if addresses else whole


def rules(plan: HostPlan, host: str, reports: Reports) -> list[Data]:
    if "gateway" not in plan:
        return []
    gateway = plan["gateway"]
    ways: list[tuple[Bridge | Proxy | Browser, str]] = [
        *((way, way["agent"]) for way in gateway["bridges"]),
        *((way, way["agent"]) for way in gateway["proxies"]),
        *((way, way["network"]) for way in gateway["browsers"]),
    ]
    return [
        {"name": way["name"], "interface": way["interface"], "port": way["port"]}
        | {"address": _network(host, reports, network)["address"]}
        for way, network in ways
        if way["port"]
    ]


def ssh(plan: HostPlan, host: str, reports: Reports) -> list[Data]:
    items = []
    for planned in plan["gateway"]["ssh"]:
        item: Data = {**planned, "bridge_address": _network(host, reports, planned["name"]).get("address")}
        if vps := item.pop("vps_host", None):
            sshd = reports(vps, "shared_vps_sshd_result")
            item |= {key: sshd.get(key) for key in ("address", "port", "host_key")}
        items.append(item)
    return items


def workspaces(plan: HostPlan, host: str, reports: Reports) -> list[Data]:
    items = []
    for planned in plan["gateway"]["workspaces"]:
        address = _network(host, reports, planned["agent"]).get("address") or BRIDGE_ADDRESS
        block = planned["block"].replace(BRIDGE_ADDRESS, address)
        files = {"files": planned["files"], "sandbox": planned["sandbox"]}
        items.append({"name": planned["name"], "soul": planned["soul"], "block": block, **files})
    return items + [{"name": folder, "shared": True} for folder in plan["gateway"]["shared_folders"]]


def bridges(plan: HostPlan, host: str, reports: Reports, *, placeholder: bool = False) -> list[Data]:
    """A bridge to a VPS whose address has never been known waits for a later run."""
    known = reports(host, "openclaw_agents_ssh_result").get("agents", {})
    items = []
    for planned in plan["gateway"]["bridges"]:
        item: Data = dict(planned)
        vps = known.get(item.pop("agent"), {})
        if "target_host" not in item:
            item["target_host"] = vps.get("address") or ("vps.invalid" if placeholder else None)
            item["target_port"] = vps.get("port") or item["port"]
        if item["target_host"]:
            items.append(item)
    return items


def accounts(plan: HostPlan, _host: str, reports: Reports) -> list[Data]:
    items = []
    for planned in plan["vps"]["accounts"]:
        key, source = planned.get("public_key"), planned.get("source")
        if gateway := planned.get("gateway"):
            agents = reports(gateway, "openclaw_agents_ssh_result").get("agents", {})
            source = reports(gateway, "tailscale_result").get("address")
            # Without its address the key would be admitted from the whole tailnet.
            key = source and agents.get(planned["agent"], {}).get("public_key")
        renamed = {"renamed_from": planned["renamed_from"]} if "renamed_from" in planned else {}
        items.append({"name": planned["name"], **renamed, "public_key": key, "source": source})
    return items
