"""Mistakes that show only when values are seen together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...module_utils._core.mounts import system_folder_reason
from ...module_utils._core.subnets import DEFAULT_POOL, PREFIX_LENGTH
from ...module_utils._core.workspace_files import SOUL
from ...module_utils._system.network import TAILNET_RANGE
from .agent_schema import SANDBOX
from .model import VPS_GROUP, Agent, Fleet, Member, account_name
from .problems import Place, nearest, suggestion

if TYPE_CHECKING:
    import netaddr

_PRIVATE_RANGES = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
_RESERVED_RANGES = {"172.17.0.0/16": "Docker's default bridge", TAILNET_RANGE: "the tailnet"}


def _stays_in(agent: Agent) -> bool:
    return agent.sandbox["mode"] == "all" and not agent.tools.get("elevated")


def _check_workspace(gateway: Member, agent: Agent) -> None:
    if reason := gateway.exposure(agent, agent.workspace, as_workspace=True):
        agent.place.at("workspace").refuse(f"cannot be {agent.workspace}: {reason}", "Choose a folder of its own.")
    place = agent.place.at("workspace")
    for other in gateway.agents_by_workspace[agent.workspace]:
        what = f"is also that of {other.name}, which runs outside a sandbox and would obey what is written there"
        if _stays_in(agent) and not _stays_in(other):
            place.refuse(what, "Choose a folder of its own.")
        # Acknowledged raw config lets the other out, so its owner has the last word.
        elif gateway.contains(agent) and not gateway.contains(other):
            place.warn(what, "Choose a folder of its own.")


def _check_files(gateway: Member, agent: Agent) -> None:
    for other in gateway.agents_by_workspace[agent.workspace]:
        if agent.files and other.files and agent.files.path != other.files.path:
            what = f"differs from that of {other.name}, who has the same workspace"
            agent.place.at("files").refuse(what, "Name one folder, or give each agent a workspace of its own.")
        if agent.soul and other.files and SOUL in other.files.files:
            agent.place.at("soul").refuse(f"cannot go with the {SOUL} in {other.files.name}", "Keep one of the two.")


def _check_sandbox(gateway: Member, agent: Agent) -> None:
    place, sandbox = agent.place.at("sandbox"), agent.sandbox
    if not agent.has_own_sandbox:
        why = "scope: shared" if agent.has_sandbox else "no sandbox"
        own = [
            place.at(key)
            for key, (_reader, default) in SANDBOX.items()
            if key not in ("mode", "scope", "workspace_access") and sandbox[key] != default
        ]
        own += [agent.place.at(key) for key in ("vps", "gateway_bridge") if getattr(agent, key)]
        # With mode: off, limits that are left over from before do no harm.
        for spot in own if agent.has_sandbox else [spot for spot in own if len(spot.path) == len(place.path)]:
            spot.refuse(f"needs a sandbox of the agent's own, and it has {why}", "Remove it, or give the agent one.")
    sharers = [other for other in gateway.agents if other.has_sandbox and not other.has_own_sandbox]
    if agent in sharers[1:]:
        access = {sharers[0].sandbox["workspace_access"], sandbox["workspace_access"]}
        if access != {"none"} and (len(access) > 1 or agent.workspace != sharers[0].workspace):
            place.at("workspace_access").refuse(
                f"differs from what {sharers[0].name} mounts, and with scope: shared they have one container",
                "Give both workspace_access: none, or the same workspace and access.",
            )
    if sandbox["mode"] == "non-main":
        place.at("mode").warn("is non-main, so its main session runs on the host", "Count this agent as unsandboxed.")


def _check_grants(agent: Agent) -> None:
    granted, elevated = agent.sandbox["permissions"], agent.place.at("tools", "elevated")
    for key in ("vps", "gateway_bridge") if granted is not None and "network" not in granted else ():
        if getattr(agent, key):
            agent.place.at(key).refuse("needs the permission network", "Add that to sandbox.permissions, or remove it.")
    if agent.tools.get("elevated") and granted is not None:
        elevated.refuse("would leave the sandbox that permissions describe", "Remove one of the two.")
    elif agent.tools.get("elevated") and agent.has_sandbox:
        elevated.warn("lets those users' turns run commands on the host", "Count this agent as unsandboxed.")
    if agent.sandbox["browser"] and (denied := {"*", "browser", "group:ui"}.intersection(agent.tools["deny"])):
        agent.place.at("sandbox", "browser").warn(f"does nothing while tools deny {min(denied)}", "Remove one.")
    if agent.tools.get("allow") is not None and agent.tools.get("also_allow"):
        agent.place.at("tools", "also_allow").refuse("cannot go with allow", "Put those tools in allow.")
    if agent.tools.get("allow") == []:
        agent.place.at("tools", "allow").refuse("is empty, which to OpenClaw means every tool", 'Use deny: ["*"].')


def _check_references(fleet: Fleet, agent: Agent) -> None:
    if isinstance(agent.vps, str) and not (agent.vps in fleet and fleet[agent.vps].is_vps):
        known = [member.name for member in fleet.values() if member.is_vps]
        fix = suggestion(agent.vps, known, f"Add that host to the group {VPS_GROUP}.")
        agent.place.at("vps").refuse(f"{agent.vps!r} is no host of {VPS_GROUP}", fix)


def _check_rename(gateway: Member, agent: Agent) -> None:
    if "@" in (agent.renamed_from or ""):
        agent.place.at("renamed_from").refuse("holds @, but an agent cannot change gateways", "Give the name alone.")
    for other in gateway.agents if agent.first_id != agent.id else []:
        if other is not agent and agent.first_id in (other.id, other.first_id):
            agent.place.at("renamed_from").refuse(
                f"names {agent.renamed_from}, whose workspace and history {other.name} has too",
                "Finish one rename, and remove its renamed_from, before you use the name again.",
            )


def _swapped(name: str, known: set[str]) -> str | None:
    """Folders that agents write are often named alike on purpose, so only the same letters count."""
    return nearest(name, (other for other in known - {name} if sorted(other) == sorted(name)), cutoff=0.7)


def _check_shares(gateway: Member) -> None:
    """A misspelt name makes a second, empty folder. One that is like no other may be filled by hand."""
    uses = [(agent, share[:-3], share[-2:]) for agent in gateway.agents for share in agent.sandbox["shares"]]
    users = Counter(name for _agent, name, _mode in uses)
    written = {name for _agent, name, mode in uses if mode == "rw"}
    for agent, name, _mode in uses:
        place = agent.place.at("sandbox", "shares")
        if name not in written and (close := nearest(name, written, cutoff=0.7)):
            place.warn(f"has {name}, which no agent writes", f"Did you mean {close}?")
        elif users[name] == 1 and (close := _swapped(name, written)):
            place.warn(f"has {name}, which no other agent has", f"Did you mean {close}?")


def _check_pool(gateway: Member, addresses: netaddr.IPSet) -> None:
    import netaddr  # noqa: PLC0415

    place, fix = gateway.place.at("docker_network_pool"), f"Use a private range of its own, such as {DEFAULT_POOL}."
    try:
        pool = netaddr.IPNetwork(gateway.settings["docker_network_pool"], version=4).cidr
    except (netaddr.AddrFormatError, ValueError):
        place.refuse("is not an IPv4 range", fix)
        return
    as_set = netaddr.IPSet([pool])
    clashes = [f"{owner} ({span})" for span, owner in _RESERVED_RANGES.items() if as_set & netaddr.IPSet([span])]
    clashes += [f"the address of a host in the fleet ({found.ip})" for found in (as_set & addresses).iter_cidrs()[:1]]
    needed = sum(agent.has_own_sandbox + agent.sandbox["browser"] for agent in gateway.agents)
    if clashes:
        place.refuse(f"{pool} clashes with {' and '.join(clashes)}", "Choose another private range.")
    elif not as_set.issubset(netaddr.IPSet(_PRIVATE_RANGES)):
        place.refuse(f"{pool} is not private", fix)
    elif pool.size >> (32 - PREFIX_LENGTH) < needed:
        place.refuse(f"{pool} has no room for {needed} networks of /{PREFIX_LENGTH}", "Use a shorter prefix.")


def _check_ports(member: Member) -> None:
    taken = {member.ssh_port: "ansible_port", 22: "SSH"}
    # Bridges, the link and the agents' sshd have addresses of their own, so only some pairs clash.
    rivals = {
        "openclaw_port": (),
        "fleet_bridge_port": ("openclaw_port",),
        "fleet_egress_port": ("openclaw_port", "fleet_bridge_port"),
        "shared_vps_port": ("openclaw_port",),
        "fleet_link_port": ("shared_vps_port",),
    }
    for name, others in rivals.items():
        used = {member.settings[other]: other for other in others if other in member.settings} | taken
        if (port := member.settings.get(name)) in used:
            member.place.at(name).refuse(f"{port} clashes with {used[port]}", "Choose another port.")


def _check_gateway(fleet: Fleet, gateway: Member, addresses: netaddr.IPSet) -> None:
    if gateway.settings["openclaw_user"] == "root":
        gateway.place.at("openclaw_user").refuse("cannot be root", "Name a user of the gateway's own.")
    _check_pool(gateway, addresses)
    _check_shares(gateway)
    names: dict[str, str] = {}
    for agent in gateway.agents:
        if not agent.name.strip() or not agent.name.isprintable() or {"@", ","} & set(agent.name):
            agent.place.refuse("its name is blank, or holds @, a comma or a control character", "Rename it.")
        if (first := names.setdefault(agent.id, agent.name)) != agent.name:
            agent.place.refuse(f"gets the same OpenClaw id as {first}: {agent.id}", "Rename one.")
        _check_workspace(gateway, agent)
        _check_files(gateway, agent)
        _check_sandbox(gateway, agent)
        _check_grants(agent)
        _check_references(fleet, agent)
        _check_rename(gateway, agent)


def _accounts(fleet: Fleet) -> Iterator[tuple[str, str, Place]]:
    for member in fleet.values():
        name = member.settings["fleet_name"]
        for agent in member.agents:
            if isinstance(agent.vps, str):
                yield agent.vps, account_name(name, member.name, agent.id), agent.place
        for guest in member.settings.get("shared_vps_guests", {}):
            yield member.name, account_name(name, "guest", guest), member.place.at("shared_vps_guests", guest)


def check_fleet(fleet: Fleet) -> None:
    import netaddr  # noqa: PLC0415 - refuse_unfit_controller() has asked for it

    hosts = [member.ssh_address for member in fleet.values()]
    addresses = netaddr.IPSet(host for host in hosts if host.isascii() and netaddr.valid_ipv4(host, netaddr.INET_PTON))
    firsts: dict[str, Member] = {}
    for member in fleet.values():
        for name in member.settings.keys() & {"fleet_name", "fleet_link_port"}:
            if member.settings[name] != (first := firsts.setdefault(name, member)).settings[name]:
                member.place.at(name).refuse(f"differs from {first.name}'s", "Set it once, in group_vars/all.")
        _check_ports(member)
        if member.is_gateway:
            _check_gateway(fleet, member, addresses)
        if member.is_vps and (reason := system_folder_reason(member.settings["shared_vps_workspace"])):
            member.place.at("shared_vps_workspace").refuse(f"cannot be shared: {reason}", "Choose a folder of its own.")
    owners: dict[tuple[str, str], Place] = {}
    for vps, account, place in _accounts(fleet):
        if (owner := owners.setdefault((vps, account), place)) is not place:
            place.refuse(
                f"gets the same account on {vps} as {owner.variable} of {owner.host}: {account}", "Rename one."
            )
