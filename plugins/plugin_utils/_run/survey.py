"""The survey: one look at each host, which tells whether site.yml's roles have anything to do there."""

from __future__ import annotations

import functools
import ipaddress
import re
from collections.abc import Callable, Collection, Iterator

from .._inventory.settings import ALL
from . import discovered
from .discovered import Data, Reports
from .survey_steps import ROLES, all_steps

RESULT = "fleet_survey_result"
PlanOf = Callable[[str], Data]


def _networks(plan: Data, seen: Data) -> Data:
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


def overridden_inputs(variables: Collection[str]) -> set[str]:
    """Roles' own inputs, which reach the roles past the plan, so that the survey cannot know their effect."""
    texts = (path.read_text(encoding="utf-8") for path in ROLES.glob("*/defaults/main.yml"))
    inputs = {name for text in texts for name in re.findall(r"^(\w+):", text, re.MULTILINE)}
    return {name for name in inputs - ALL.keys() if name in variables}


def steps(plan: Data, host: str, reports: Reports, plan_of: PlanOf) -> Data:
    """None for a gateway that has never been built."""
    if "gateway" in plan and not reports(host, "common_host")["user"]:
        return {}
    return all_steps(plan, host, as_found(reports, plan_of, host))


def _in_order(step: Data | None) -> bool:
    return bool(step and not step["changes"] and not step["error"])


def stand_in(survey: Data, registered: str) -> Data:
    """The result of a task that did not run, if the survey shows that it would have changed nothing."""
    surveyed = survey.get("steps", {})
    return (
        dict(surveyed[registered])
        if all(_in_order(surveyed.get(name)) for name in ("tailscale_result", registered))
        else {}
    )


def _inputs(plan: Data) -> Iterator[tuple[str, str]]:
    """The tasks on other hosts whose results this host is built from."""
    gateway = plan.get("gateway", {"ssh": [], "link": {"peers": []}})
    yield from ((item["vps_host"], "shared_vps_sshd_result") for item in gateway["ssh"] if "vps_host" in item)
    yield from ((peer["name"], "gateway_link_key_result") for peer in gateway["link"]["peers"])
    accounts = plan.get("vps", {}).get("accounts", [])
    yield from ((account["gateway"], "openclaw_agents_ssh_result") for account in accounts if "gateway" in account)


def has_work(plan: Data, host: str, reports: Reports) -> bool:
    """A host that is in order now may not be once another has a new key or address."""
    surveyed = reports(host, RESULT).get("steps")
    if not surveyed or reports(host, "common_host")["upgrading"] or not all(map(_in_order, surveyed.values())):
        return True
    return any(
        reports(name, "common_host") and not stand_in(reports(name, RESULT), task) for name, task in set(_inputs(plan))
    )
