"""The fleet as a report describes it. A verification adds its checks, the denied domains and what was installed."""

from __future__ import annotations

from typing import Literal, TypedDict

from .._inventory.model import Data
from .._plan.types import HostPlan, Reach


class ReportHost(TypedDict):
    name: str
    gateway: bool
    vps: bool


class Report(TypedDict):
    format: int
    kind: Literal["plan", "verify"]
    fleet: str
    hosts: list[ReportHost]
    agents: list[Reach]
    plugins: list[Data]
    checks: list[Data]
    denied: list[Data]
    installed: list[Data]


def overview(plans: dict[str, HostPlan]) -> Report:
    hosts = sorted(plans.items())
    return {
        "format": 1,
        "kind": "plan",
        "fleet": hosts[0][1]["settings"]["fleet_name"] if hosts else "",
        "hosts": [{"name": name, "gateway": "gateway" in plan, "vps": "vps" in plan} for name, plan in hosts],
        "agents": [agent for _name, plan in hosts if "gateway" in plan for agent in plan["gateway"]["reach"]],
        "plugins": [
            {"host": name, **{key: value for key, value in plugin.items() if key != "packages"}}
            for name, plan in hosts
            if "gateway" in plan
            for plugin in plan["gateway"]["plugins"]
        ],
        "checks": [],
        "denied": [],
        "installed": [],
    }
