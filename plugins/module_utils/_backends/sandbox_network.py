"""Give each agent a Docker network with no way out."""

from __future__ import annotations

import importlib.util

from .._core.browser_names import browser_of, is_browser
from .._core.errors import HostError
from .._core.names import AGENT_ID, FLEET_LABEL, interface_name, network_name, require
from .._core.subnets import DEFAULT_POOL, allocate
from .._system.docker import Engine, connect, remove_containers_on
from .._system.host import Host
from .._system.module import EXCLUSIVE, FLEET, Params, one_or_many, split_items
from .._system.network import routed_ranges

AGENT_LABEL = "clawfleet.agent"
INTERFACE_OPTION = "com.docker.network.bridge.name"
# Docker publishes no port of an internal network, so a browser's is kept in by the fence, and by having no NAT.
BROWSER_OPTIONS = {f"com.docker.network.bridge.{name}": "false" for name in ("enable_ip_masquerade", "enable_icc")}
ARGUMENT_SPEC: Params = {
    **one_or_many("networks", {"name": {"type": "str"}, "browser": {"type": "bool", "default": False}}),
    "pool": {"type": "str", "default": DEFAULT_POOL},
    **FLEET,
    **EXCLUSIVE,
}


def ranges(network: Params) -> list[Params]:
    return [entry for entry in network["IPAM"]["Config"] or [] if "." in entry.get("Subnet", "")]


def options(agent: str) -> dict[str, str]:
    return {INTERFACE_OPTION: interface_name(agent), **(BROWSER_OPTIONS if is_browser(agent) else {})}


def is_sound(network: Params, agent: str) -> bool:
    as_made = network["Internal"] != is_browser(agent) and options(agent).items() <= network["Options"].items()
    return bool(as_made and not network["EnableIPv6"] and ranges(network))


def delete(host: Host, engine: Engine, network: Params) -> None:
    remove_containers_on(host, engine, network["Name"])
    if host.change(f"network {network['Name']}", "present", "absent"):
        engine.remove_network(network["Id"])


def create(host: Host, engine: Engine, fleet: str, agent: str, subnet: str, address: str) -> None:
    kind = "without NAT" if is_browser(agent) else "internal"
    if host.change(f"network {network_name(agent)}", "absent", f"{kind}, {subnet} on {interface_name(agent)}"):
        engine.create_network(
            network_name(agent),
            driver="bridge",
            internal=not is_browser(agent),
            check_duplicate=True,
            options=options(agent),
            labels={FLEET_LABEL: fleet, AGENT_LABEL: agent},
            ipam={"Driver": "default", "Config": [{"Subnet": subnet, "Gateway": address}]},
        )


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "networks")
    agents = [require(AGENT_ID, item["name"], "name") for item in items]
    agents += [browser_of(item["name"]) for item in items if item["browser"]]
    absent += [browser_of(agent) for agent in absent]
    engine = connect(host, needed=bool(agents))
    existing = engine.networks() if engine else []
    ours = {found["Labels"][AGENT_LABEL]: found for found in existing if AGENT_LABEL in (found["Labels"] or {})}
    for name in {found["Name"] for found in existing} & {network_name(agent) for agent in agents if agent not in ours}:
        raise HostError(f"The Docker network {name} is not ours. Remove it: docker network rm {name}")

    marked = {agent for agent, network in ours.items() if network["Labels"].get(FLEET_LABEL) == params["fleet"]}
    unlisted = sorted(marked - {*agents, *absent})
    unsound = [agent for agent in agents if agent in ours and not is_sound(ours[agent], agent)]
    missing = [agent for agent in agents if agent not in ours or agent in unsound]
    places = {agent: (entry["Subnet"], entry.get("Gateway")) for agent in ours for entry in ranges(ours[agent])}
    if missing and not (host.has_program("ip") and importlib.util.find_spec("netaddr")):
        host.lacks("python3-netaddr or iproute2", "Install both, or run the docker role first.")
    elif missing:
        taken = routed_ranges(host) + [entry["Subnet"] for network in existing for entry in ranges(network)]
        places.update(allocate(params["pool"], taken, missing))

    for agent in [*absent, *unsound, *(unlisted if params["exclusive"] else [])]:
        if agent in ours:
            delete(host, engine, ours[agent])
    networks = {}
    for agent in agents:
        subnet, address = places.get(agent, (None, None))
        if agent in missing:
            create(host, engine, params["fleet"], agent, subnet or "a free /28", address or "")
        networks[agent] = {
            "name": network_name(agent),
            "interface": interface_name(agent),
            "subnet": subnet,
            "address": address,
        }
    return {"networks": networks, "unlisted": unlisted}
