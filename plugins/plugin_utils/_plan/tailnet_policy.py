"""The tailnet policy that opens the fleet's paths and no others, for Tailscale or Headscale, with its tests."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from ...module_utils._system.tailnet_faults import DNS_PORT
from ...module_utils._system.tailscale import SSH_PORT, is_tailnet_address
from ...module_utils._system.tailscale_serve import PORT as HTTPS_PORT
from .._inventory.model import Data, Fleet, Member
from .._inventory.tailnet_schema import uses_headscale
from .features.control_ui import is_served
from .wiring import Wiring

ADMINS = "autogroup:admin"
POLICY_FILE, TESTS_FILE = "tailnet-policy.json", "tailnet-tests.json"
# A test for every pair of hosts would outgrow what Tailscale accepts.
MAX_BYSTANDERS = 10
_IPV4 = re.compile(r"(\d{1,3}\.){3}\d{1,3}")
# By source, the destinations and ports that it may reach.
Openings = dict[str, set[tuple[str, int]]]


def _tags(fleet: Fleet, holders: Counter[str]) -> dict[str, str]:
    """Each host's most particular tag. An untagged host gets one suggested."""
    return {
        name: min(member.settings["tailscale_tags"], key=holders.__getitem__, default=None)
        or f"tag:{member.settings['fleet_name']}-{re.sub('[^a-z0-9]+', '-', name.lower())}"
        for name, member in fleet.items()
    }


def _warn_of_tags(fleet: Fleet, wirings: dict[str, Wiring], tags: dict[str, str], holders: Counter[str]) -> None:
    """A policy tells hosts apart by their tags alone."""
    for name, member in fleet.items():
        place = member.place.at("tailscale_tags")
        if not member.settings["tailscale_tags"]:
            place.warn("is empty, so tailnet-policy.json suggests a tag for the host", "Set that tag here.")
        elif holders[tags[name]] > 1 and (wirings[name].callers or wirings[name].callees):
            place.warn(
                f"has no tag of the host's own, so tailnet-policy.json opens its paths for all of {tags[name]}",
                "Add a tag that only this host has.",
            )


def _is_reached_over_tailnet(member: Member) -> bool:
    """Whether Ansible comes that way, as far as the inventory tells."""
    address = member.ssh_address.lower().rstrip(".")
    return member.settings["ufw_ssh_from"] == "tailnet" or is_tailnet_address(address) or address.endswith(".ts.net")


def _admins(member: Member) -> str:
    """Headscale has no roles, so there they are always a group of ours."""
    settings = member.settings
    return (
        f"group:{settings['fleet_name']}-admins" if settings["tailscale_admins"] or uses_headscale(settings) else ADMINS
    )


def _guest_sources(member: Member) -> set[str]:
    sources = set()
    for name, guest in member.settings.get("shared_vps_guests", {}).items():
        if _IPV4.fullmatch(guest["source"] or ""):
            sources.add(guest["source"])
        elif not uses_headscale(member.settings):
            sources.add("autogroup:shared")
        else:
            member.place.at("shared_vps_guests", name, "source").warn(
                f"is not one address, and Headscale shares no hosts, so {POLICY_FILE} does not let this guest in",
                "Set it to the tailnet address of the guest's gateway.",
            )
    return sources


def _openings(fleet: Fleet, wirings: dict[str, Wiring], tags: dict[str, str], admins: str) -> Openings:
    openings: Openings = defaultdict(set)
    for name, member in fleet.items():
        settings, tag = member.settings, tags[name]
        for callee in wirings[name].callees:
            openings[tag].add((tags[callee], settings["fleet_link_port"]))
        for vps in (agent.vps for agent in member.agents):
            if isinstance(vps, str):
                openings[tag].add((tags[vps], fleet[vps].settings["shared_vps_port"]))
            elif vps and _IPV4.fullmatch(vps["address"]):
                openings[tag].add((vps["address"], vps["port"]))
        for source in _guest_sources(member):
            openings[source].add((tag, settings["shared_vps_port"]))
        if settings["tailscale_ssh"]:
            openings[admins].add((tag, SSH_PORT))
        if _is_reached_over_tailnet(member):
            openings[admins].add((tag, member.ssh_port))
        if is_served(settings):
            openings[admins].add((tag, HTTPS_PORT))
    return openings


def _test(source: str, opened: set[tuple[str, int]], ports: dict[str, set[int]], bystanders: list[str]) -> Data:
    targets = {*(target for target, _port in opened if target in ports), *bystanders}
    closed = {(target, port) for target in targets for port in ports[target]} - opened
    lists = {
        key: [f"{to}:{port}" for to, port in sorted(found)] for key, found in (("accept", opened), ("deny", closed))
    }
    return {"src": source, "proto": "tcp", **{key: found for key, found in lists.items() if found}}


def _tag_owners(fleet: Fleet, tags: Iterable[str], admins: str) -> dict[str, list[str]]:
    """One OAuth secret or tagged key can give each host another tag only if its own tag, the join tag, owns them."""
    settings = next(iter(fleet.values())).settings
    join_tag = f"tag:{settings['fleet_name']}-join"
    owners = {tag: [admins] for tag in sorted(tags)}
    if uses_headscale(settings):
        return owners
    if join_tag not in owners:
        return {join_tag: [admins], **{tag: [admins, join_tag] for tag in owners}}
    for member in (member for member in fleet.values() if join_tag in member.settings["tailscale_tags"]):
        member.place.at("tailscale_tags").warn(
            f"has {join_tag}, with which the host could take any other's tag, so {POLICY_FILE} has no join tag",
            "Give that tag only to the key, and another to the host.",
        )
    return owners


def _resolver_grants(fleet: Fleet, tags: dict[str, str]) -> list[Data]:
    askers = defaultdict(set)
    for name, member in fleet.items():
        for resolver in member.settings["tailscale_resolvers"]:
            askers[resolver].add(tags[name])
    ports = [f"tcp:{DNS_PORT}", f"udp:{DNS_PORT}"]
    return [{"src": sorted(sources), "dst": [resolver], "ip": ports} for resolver, sources in sorted(askers.items())]


def _ssh_rules(fleet: Fleet, tags: dict[str, str], admins: str) -> list[Data]:
    """`check` sends a person to a login page. Ansible would hide its address, and wait."""
    servers = [member for member in fleet.values() if member.settings["tailscale_ssh"]]
    for_ansible = {tags[one.name] for one in servers if one.ssh_port == SSH_PORT and _is_reached_over_tailnet(one)}
    targets = {"check": {tags[one.name] for one in servers} - for_ansible, "accept": for_ansible}
    return [
        {"action": action, "src": [admins], "dst": sorted(found), "users": ["autogroup:nonroot", "root"]}
        for action, found in targets.items()
        if found
    ]


def _warn_of_two_tailnets(first: Member, fleet: Fleet) -> None:
    for member in fleet.values():
        differs = {
            "tailscale_control": uses_headscale(member.settings) != uses_headscale(first.settings),
            "tailscale_admins": member.settings["tailscale_admins"] != first.settings["tailscale_admins"],
        }
        for name in (name for name, found in differs.items() if found):
            member.place.at(name).warn(
                f"differs from {first.name}'s, which {POLICY_FILE} follows", "Set it once, in group_vars/all."
            )


def _warn_of_headscale(member: Member, *, admins_are_used: bool) -> None:
    if admins_are_used and not member.settings["tailscale_admins"]:
        member.place.at("tailscale_admins").warn(
            f"is empty, and Headscale has no admins of its own, so {POLICY_FILE} lets no person reach the hosts",
            "List your users, as `headscale users list` names them.",
        )
    if any(tag != tag.lower() for tag in member.settings["tailscale_tags"]):
        member.place.at("tailscale_tags").warn("has capitals, which Headscale refuses", "Write it in lower case.")


def _ports(fleet: Fleet, tags: dict[str, str]) -> dict[str, set[int]]:
    ports: dict[str, set[int]] = defaultdict(set)
    for name, member in fleet.items():
        ours = (member.settings.get(key) for key in ("openclaw_port", "fleet_link_port", "shared_vps_port"))
        ports[tags[name]] |= {SSH_PORT, member.ssh_port, *filter(None, ours)}
        ports[tags[name]] |= {HTTPS_PORT} if is_served(member.settings) else set()
    return ports


def tailnet_policy(fleet: Fleet, wirings: dict[str, Wiring]) -> Data:
    first = next(iter(fleet.values()))
    holders = Counter(tag for member in fleet.values() for tag in member.settings["tailscale_tags"])
    tags, admins = _tags(fleet, holders), _admins(first)
    openings, ports = _openings(fleet, wirings, tags, admins), _ports(fleet, tags)
    _warn_of_tags(fleet, wirings, tags, holders)
    _warn_of_two_tailnets(first, fleet)
    for member in fleet.values() if uses_headscale(first.settings) else ():
        _warn_of_headscale(member, admins_are_used=admins in openings)
    sources = sorted(ports)
    paths = [
        {"src": [source], "dst": sorted(to for to, found in opened if found == port), "ip": [f"tcp:{port}"]}
        for source, opened in sorted(openings.items())
        for port in sorted({port for _to, port in opened})
    ]
    policy: Data = {
        **({} if admins == ADMINS else {"groups": {admins: first.settings["tailscale_admins"]}}),
        "tagOwners": _tag_owners(fleet, {*sources, *holders}, admins),
        # Also if it is empty: a policy with no such key allows everything on Headscale.
        "grants": paths + _resolver_grants(fleet, tags),
        "tests": [
            _test(source, openings.get(source, set()), ports, [t for t in sources[:MAX_BYSTANDERS] if t != source])
            for source in sources
            if len(sources) > 1 or source in openings
        ],
    }
    if rules := _ssh_rules(fleet, tags, admins):
        with_ssh = sorted(tag for rule in rules for tag in rule["dst"])
        policy["ssh"] = rules
        policy["sshTests"] = [{"src": source, "dst": with_ssh[:MAX_BYSTANDERS], "deny": ["root"]} for source in sources]
    return policy


def policy_files(policy: Data, settings: Mapping[str, object]) -> dict[str, Data]:
    """Headscale refuses a policy with a test of a tag that no host has yet, and hosts join after the policy is in."""
    if not uses_headscale(settings):
        return {POLICY_FILE: policy}
    tests: Data = {key: policy[key] for key in ("tests", "sshTests") if key in policy}
    return {POLICY_FILE: {key: policy[key] for key in policy if key not in tests}, TESTS_FILE: tests}
