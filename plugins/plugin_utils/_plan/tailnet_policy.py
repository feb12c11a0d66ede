"""The tailnet policy that opens the fleet's paths and no others, with Tailscale's own tests."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from ...module_utils._system.tailscale_serve import PORT as HTTPS_PORT
from .._inventory.model import Data, Fleet
from .features.control_ui import is_served
from .wiring import Wiring

ADMINS = "autogroup:admin"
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


def _openings(fleet: Fleet, wirings: dict[str, Wiring], tags: dict[str, str]) -> Openings:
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
        for guest in settings.get("shared_vps_guests", {}).values():
            source = guest["source"] if _IPV4.fullmatch(guest["source"] or "") else "autogroup:shared"
            openings[source].add((tag, settings["shared_vps_port"]))
        if settings["tailscale_ssh"]:
            openings[ADMINS].add((tag, 22))
        if settings["ufw_ssh_from"] == "tailnet":
            openings[ADMINS].add((tag, member.ssh_port))
        if is_served(settings):
            openings[ADMINS].add((tag, HTTPS_PORT))
    return openings


def _test(source: str, opened: set[tuple[str, int]], ports: dict[str, set[int]], bystanders: list[str]) -> Data:
    targets = {*(target for target, _port in opened if target in ports), *bystanders}
    closed = {(target, port) for target in targets for port in ports[target]} - opened
    lists = {
        key: [f"{to}:{port}" for to, port in sorted(found)] for key, found in (("accept", opened), ("deny", closed))
    }
    return {"src": source, "proto": "tcp", **{key: found for key, found in lists.items() if found}}


def tailnet_policy(fleet: Fleet, wirings: dict[str, Wiring]) -> Data:
    holders = Counter(tag for member in fleet.values() for tag in member.settings["tailscale_tags"])
    tags = _tags(fleet, holders)
    _warn_of_tags(fleet, wirings, tags, holders)
    openings = _openings(fleet, wirings, tags)
    ports: dict[str, set[int]] = defaultdict(set)
    for name, member in fleet.items():
        ours = (member.settings.get(key) for key in ("openclaw_port", "fleet_link_port", "shared_vps_port"))
        ports[tags[name]] |= {22, member.ssh_port, *filter(None, ours)}
        ports[tags[name]] |= {HTTPS_PORT} if is_served(member.settings) else set()
    sources = sorted(ports)
    policy: Data = {
        "tagOwners": {tag: [ADMINS] for tag in sorted({*sources, *holders})},
        "grants": [
            {"src": [source], "dst": sorted(to for to, found in opened if found == port), "ip": [f"tcp:{port}"]}
            for source, opened in sorted(openings.items())
            for port in sorted({port for _to, port in opened})
        ],
        "tests": [
            _test(source, openings.get(source, set()), ports, [t for t in sources[:MAX_BYSTANDERS] if t != source])
            for source in sources
            if len(sources) > 1 or source in openings
        ],
    }
    if with_ssh := sorted({tags[name] for name, member in fleet.items() if member.settings["tailscale_ssh"]}):
        policy["ssh"] = [{"action": "check", "src": [ADMINS], "dst": with_ssh, "users": ["autogroup:nonroot", "root"]}]
        policy["sshTests"] = [{"src": source, "dst": with_ssh[:MAX_BYSTANDERS], "deny": ["root"]} for source in sources]
    return policy
