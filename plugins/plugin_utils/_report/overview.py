"""The fleet as a report describes it. A verification adds its checks, the denied domains and what was installed."""

from __future__ import annotations

from .._inventory.model import Data


def overview(plans: dict[str, Data]) -> Data:
    hosts = sorted(plans.items())
    return {
        "format": 1,
        "kind": "plan",
        "fleet": hosts[0][1]["settings"]["fleet_name"] if hosts else "",
        "hosts": [{"name": name, "gateway": "gateway" in plan, "vps": "vps" in plan} for name, plan in hosts],
        "agents": [agent for _name, plan in hosts if "gateway" in plan for agent in plan["gateway"]["reach"]],
        "checks": [],
        "denied": [],
        "installed": [],
    }
