"""What the steps are told of a gateway's MCP servers."""

from __future__ import annotations

from ...module_utils._core.config_diff import leaves
from .._plan.briefing import BRIDGE_ADDRESS
from .._plan.types import GatewayPlan, HostPlan
from .discovered import Data, Reports


def servers(plan: HostPlan, host: str, reports: Reports) -> list[Data]:
    networks, items = reports(host, "docker_networks_result").get("networks", {}), []
    for server in plan["gateway"]["mcp"]:
        address = networks.get(server["agent"], {}).get("address") or "bridge.invalid"
        env = {
            name: value.replace(BRIDGE_ADDRESS, address) if isinstance(value, str) else value
            for name, value in server["env"].items()
        }
        items.append({**server, "env": env})
    return items


def withheld(gateway: GatewayPlan) -> list[str]:
    """The secrets that only these servers and the credentials use, and that the gateway therefore never gets."""
    theirs = {value["secret"] for one in gateway["mcp"] for value in one["env"].values() if isinstance(value, dict)}
    theirs.update(gateway["withheld"])
    elsewhere = leaves([gateway["config"], gateway["environment"]]) if theirs else ()
    return sorted(theirs - {str(value).removeprefix("/") for _path, value in elsewhere})
