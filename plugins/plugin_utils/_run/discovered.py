"""A host's plan, filled in with what hosts reported in this run. Silence means: keep what is there."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from typing import Any

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import PLUGIN_ID
from .._plan.briefing import BRIDGE_ADDRESS
from .._plan.browser_config import BROWSER_ADDRESS
from .._plan.paths import host_label

Data = dict[str, Any]
# The result that a host has registered under a name; empty if it has not, or if that task failed.
Reports = Callable[[str, str], Data]


def answer(result: Data | None) -> Data:
    """A registered result, or nothing if its task failed, was skipped or did not reach the host."""
    return {} if not result or any(map(result.get, ("failed", "skipped", "unreachable"))) else result


def _network(host: str, reports: Reports, agent: str) -> Data:
    return dict(reports(host, "docker_networks_result").get("networks", {}).get(agent, {}))


def proxies(plan: Data, host: str, reports: Reports) -> list[Data]:
    browsers = {one["agent"]: _network(host, reports, one["network"]) for one in plan["gateway"]["browsers"]}
    return [
        {"name": proxy["agent"], "allow": proxy["allow"]}
        | {key: _network(host, reports, proxy["agent"]).get(key) for key in ("address", "subnet")}
        | {f"browser_{key}": browsers.get(proxy["agent"], {}).get(key) for key in ("address", "subnet")}
        for proxy in plan["gateway"]["proxies"]
    ]


def _link_key(host: str, reports: Reports) -> str | None:
    found = reports(host, "gateway_link_key_result") or reports(host, "common_host").get("link") or {}
    return found.get("public_key")


def peers(plan: Data, host: str, reports: Reports) -> list[Data]:
    remembered = (reports(host, "common_host").get("link") or {}).get("peers", {})
    items = []
    for planned in plan["gateway"]["link"]["peers"]:
        name = planned["name"]
        now = {"address": reports(name, "tailscale_result").get("address"), "public_key": _link_key(name, reports)}
        items.append(planned | {key: value or remembered.get(name, {}).get(key) for key, value in now.items()})
    return items


def fence_link(plan: Data, host: str, reports: Reports) -> Data | None:
    linked = peers(plan, host, reports)
    callers = [peer["address"] for peer in linked if peer["calls"] and peer["address"] and peer["public_key"]]
    return {"port": plan["settings"]["fleet_link_port"], "callers": callers} if linked else None


def config(plan: Data, host: str, reports: Reports) -> Any:
    """Left to itself, OpenClaw runs a sandbox as whoever owns its workspace, root included."""
    user = reports(host, "openclaw_install_result") or reports(host, "common_host")["user"]
    base = {"agents": {"defaults": {"sandbox": {"docker": {"user": f"{user['uid']}:{user['gid']}"}}}}}
    whole = merge_patch(base, plan["gateway"]["config"])
    for kind, stand_in in (("proxies", BRIDGE_ADDRESS), ("browsers", BROWSER_ADDRESS)):
        for way in plan["gateway"][kind]:
            docker = dig(whole, "agents", "entries", way["agent"], "sandbox", "docker")
            address = _network(host, reports, way.get("network", way["agent"])).get("address")
            address = address or reports(host, "common_host")["addresses"].get(way["interface"]) or "bridge.invalid"
            docker["env"] = {name: str(value).replace(stand_in, address) for name, value in docker["env"].items()}
    callees = dig(whole, "plugins", "entries", PLUGIN_ID, "config", "gateways")
    found = {host_label(peer["name"]): peer["address"] for peer in peers(plan, host, reports) if peer["public_key"]}
    addresses = {name: {"address": found[name]} for name in callees if found.get(name)}
    patch = {"plugins": {"entries": {PLUGIN_ID: {"config": {"gateways": addresses}}}}}
    return merge_patch(whole, patch) if addresses else whole


def rules(plan: Data, host: str, reports: Reports) -> list[Data]:
    return [
        {key: way[key] for key in ("name", "interface", "port")}
        | {"address": _network(host, reports, way.get("network", way["agent"]))["address"]}
        for kind in ("bridges", "proxies", "browsers")
        for way in plan.get("gateway", {}).get(kind, [])
        if way["port"]
    ]


def ssh(plan: Data, host: str, reports: Reports) -> list[Data]:
    items = []
    for planned in plan["gateway"]["ssh"]:
        item = {**planned, "bridge_address": _network(host, reports, planned["name"]).get("address")}
        if vps := item.pop("vps_host", None):
            sshd = reports(vps, "shared_vps_sshd_result")
            item |= {key: sshd.get(key) for key in ("address", "port", "host_key")}
        items.append(item)
    return items


def workspaces(plan: Data, host: str, reports: Reports) -> list[Data]:
    items = []
    for planned in plan["gateway"]["workspaces"]:
        address = _network(host, reports, planned["agent"]).get("address") or BRIDGE_ADDRESS
        block = planned["block"].replace(BRIDGE_ADDRESS, address)
        items.append({"name": planned["name"], "soul": planned["soul"], "block": block})
    return items + [{"name": folder, "shared": True} for folder in plan["gateway"]["shared_folders"]]


def bridges(plan: Data, host: str, reports: Reports, *, placeholder: bool = False) -> list[Data]:
    """A bridge to a VPS whose address has never been known waits for a later run."""
    known = reports(host, "openclaw_agents_ssh_result").get("agents", {})
    items = []
    for planned in plan["gateway"]["bridges"]:
        item = dict(planned)
        vps = known.get(item.pop("agent"), {})
        if "target_host" not in item:
            item["target_host"] = vps.get("address") or ("vps.invalid" if placeholder else None)
            item["target_port"] = vps.get("port") or item["port"]
        if item["target_host"]:
            items.append(item)
    return items


def accounts(plan: Data, _host: str, reports: Reports) -> list[Data]:
    items = []
    for planned in plan["vps"]["accounts"]:
        key, source = planned.get("public_key"), planned.get("source")
        if gateway := planned.get("gateway"):
            agents = reports(gateway, "openclaw_agents_ssh_result").get("agents", {})
            source = reports(gateway, "tailscale_result").get("address")
            # Without its address the key would be admitted from the whole tailnet.
            key = source and agents.get(planned["agent"], {}).get("public_key")
        names = {name: planned[name] for name in ("name", "renamed_from") if name in planned}
        items.append({**names, "public_key": key, "source": source})
    return items


def _gateway_summary(plan: Data, host: str, reports: Reports) -> list[str]:
    known, lines = reports(host, "openclaw_agents_ssh_result").get("agents", {}), []
    for item in plan["gateway"]["ssh"]:
        agent, vps = item["name"], item.get("vps_host")
        if not vps:
            key = known.get(agent, {}).get("public_key")
            lines.append(
                f"The owner of {item['address']} must admit {agent}'s public key:\n  {key or '(not made yet)'}"
            )
        elif not reports(vps, "shared_vps_accounts_result"):
            lines.append(f"Pending: {vps} was not in this run, so any change to {agent}'s account or key waits for it.")
    for peer in plan["gateway"]["link"]["peers"]:
        if not reports(peer["name"], "openclaw_gateway_result"):
            lines.append(f"Pending: {peer['name']} was not in this run, so its half of any new path waits for it.")
    revoked = [mark for mark in plan["left_out"] if mark.endswith(f"@{host}")]
    lines += [f"{mark} is revoked. To lift that, run revoke.yml with -e agent={mark} -e undo=true." for mark in revoked]
    agents = [item["name"] for item in plan["gateway"]["ssh"]] or plan["gateway"]["agents"]
    if agents:
        message = "List the shared folder on the VPS." if plan["gateway"]["ssh"] else "Hello. What can you reach?"
        command = shlex.join(["sudo", "openclaw", "agent", "--agent", agents[0], "--message", message])
        lines.append(f"For a first turn, run this on {host}:\n  {command}")
    return lines


def _vps_summary(plan: Data, host: str, reports: Reports) -> list[str]:
    sshd, lines = reports(host, "shared_vps_sshd_result"), []
    if others := sshd.get("other_fleets"):
        lines.append(f"Other fleets have access to {host}: {', '.join(others)}. Only their own teardown ends it.")
    keyless = reports(host, "shared_vps_accounts_result").get("without_key", [])
    for account in plan["vps"]["accounts"]:
        if "guest" in account and sshd.get("host_key"):
            lines.append(
                f"For the owner of {account['guest']}:\n  vps: {{address: {sshd['address']}, port: {sshd['port']}, "
                f"user: {account['name']}, host_key: {sshd['host_key']}}}"
            )
        elif account["name"] in keyless:
            lines.append(f"Pending: {account['name']} gets its key in a run that includes {account['gateway']}.")
    return lines


def summary(plan: Data, host: str, reports: Reports) -> str:
    parts = (("vps", _vps_summary), ("gateway", _gateway_summary))
    return "".join(f"{line}\n" for part, describe in parts if part in plan for line in describe(plan, host, reports))
