"""The part of openclaw.json and of the plan that gives agents their browsers."""

from __future__ import annotations

from ...module_utils._core.browser_names import browser_of
from ...module_utils._core.egress_rules import PUBLIC, parse_destination
from ...module_utils._core.names import CONTAINER_PREFIX, interface_name, network_name
from ...module_utils._sandbox.image_browser import PORT, PROXY_VARIABLE
from ...module_utils._sandbox.image_recipe import Recipe
from .._inventory.model import Agent, Data, Member
from .types import Browser, Image, Opening

# Stands for the gateway's address on the browser's network.
BROWSER_ADDRESS = "<browser bridge address>"


def with_browser(gateway: Member) -> list[Agent]:
    return [agent for agent in gateway.agents if agent.sandbox["browser"] and agent.has_own_sandbox]


def image(agent: Agent) -> Image:
    return {"name": browser_of(agent.id), "browser": True}


def environment(gateway: Member) -> Data:
    """OpenClaw gives a browser its sandbox's environment."""
    return {PROXY_VARIABLE: f"{BROWSER_ADDRESS}:{gateway.settings['fleet_egress_port']}"}


def sandbox_keys(gateway: Member, agent: Agent) -> Data:
    return {
        "enabled": True,
        "image": Recipe.from_settings(gateway.settings, image(agent)).tag,
        "containerPrefix": f"{CONTAINER_PREFIX}browser-",
        "network": network_name(browser_of(agent.id)),
        "cdpPort": PORT,
        "headless": True,
        "noVncEnabled": False,
        "allowHostControl": False,
        "autoStartTimeoutMs": 60_000,
        # Left out, it would get the sandbox's, and the SSH key with them.
        "binds": [],
    }


def gateway_keys(gateway: Member) -> Data:
    """The gateway looks up each name that a browser is sent to, which carries data out unless it refuses first."""
    agents = with_browser(gateway)
    lists = [agent.sandbox["egress"] for agent in agents]
    if [PUBLIC] in lists:
        for agent in (agent for agent in agents if agent.sandbox["egress"] != [PUBLIC]):
            agent.place.at("sandbox", "browser").warn(
                "can have the gateway look up any name, because another agent's browser has egress: public",
                "Its pages stay limited. To close DNS too, give the two agents different gateways.",
            )
    if not agents or [PUBLIC] in lists:
        return {}
    found = (parse_destination(entry) for entries in lists for entry in entries)
    names = sorted({f"{'*.' * one.subdomains}{one.domain}" for one in found})
    return {"browser": {"ssrfPolicy": {"dangerouslyAllowPrivateNetwork": False, "allowedHostnames": names}}}


def plan(gateway: Member, agent: Agent) -> Browser:
    """With a port, this is also the browser's way to its agent's proxy."""
    network = browser_of(agent.id)
    port = gateway.settings["fleet_egress_port"] if agent.sandbox["egress"] else None
    return {
        "agent": agent.id,
        "name": f"{agent.id}-browser",
        "network": network,
        "interface": interface_name(network),
        "port": port,
    }


def openings(browser: Browser) -> list[Opening]:
    served: Opening = {"interface": browser["interface"], "port": PORT, "served": True}
    return [served, {"interface": browser["interface"], "port": browser["port"]}] if browser["port"] else [served]
