"""The survey: one look at each host, which tells which steps have something to do there."""

from __future__ import annotations

import functools
import ipaddress
from collections.abc import Callable

from .._plan.types import HostPlan
from . import discovered
from .discovered import Data, Reports
from .step import Scene, Step, value_of
from .steps import STEPS

PlanOf = Callable[[str], HostPlan]


def _networks(plan: HostPlan, seen: Data) -> Data:
    browsers = {browser["interface"]: browser["network"] for browser in plan["gateway"]["browsers"]}
    addresses = {
        agent: seen["addresses"].get(name) for name, agent in (plan["gateway"]["interfaces"] | browsers).items()
    }
    return {
        agent: {"address": address, "subnet": address and str(ipaddress.ip_network((address, 28), strict=False))}
        for agent, address in addresses.items()
    }


def as_found(reports: Reports, plan_of: PlanOf, host: str) -> Reports:
    """What the roles' tasks would report if they changed nothing, from what host_info has seen."""

    def own_keys(seen: Data) -> Data:
        planned = discovered.ssh(plan_of(host), host, found)
        return {item["name"]: item if item["address"] else seen["known_vps"].get(item["vps"], {}) for item in planned}

    @functools.cache
    def found(name: str, registered: str) -> Data:
        if not (seen := reports(name, "common_host")) or registered == "common_host":
            return seen
        if registered == "tailscale_result":
            return {"address": seen["tailnet_address"]}
        if registered == "docker_networks_result":
            return {"networks": _networks(plan_of(name), seen)}
        if registered == "shared_vps_sshd_result" and seen["tailnet_address"] and seen["host_key"]:
            port = plan_of(name)["settings"]["shared_vps_port"]
            return {"address": seen["tailnet_address"], "port": port, "host_key": seen["host_key"]}
        if registered == "openclaw_agents_ssh_result":
            endpoints, keys = own_keys(seen) if name == host else {}, seen["agent_keys"]
            return {
                "agents": {key: {**endpoints.get(key, {}), "public_key": keys.get(key)} for key in {*endpoints, *keys}}
            }
        return {}

    return found


def survey(at: Scene, plan_of: PlanOf) -> Data:
    """The module calls of the host's steps, by their results' names. None for a gateway that has never been built."""
    if "gateway" in at.plan and not at.seen["user"]:
        return {}
    at = Scene(at.plan, at.host, as_found(at.reports, plan_of, at.host), in_survey=True, overrides=at.overrides)
    return {
        step.register: {"module": step.module, "options": _options(step, at)}
        for step in STEPS.values()
        if not step.goes_with and step.applies(at)
    }


def _options(step: Step, at: Scene) -> Data:
    values = {name: value_of(option, at) for name, option in step.options.items()}
    return {name: value for name, value in values.items() if value is not None}
