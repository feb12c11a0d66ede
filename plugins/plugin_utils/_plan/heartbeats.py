"""A heartbeat shows that a host is dead only if no other host calls it."""

from __future__ import annotations

from collections import defaultdict

from .._inventory.model import Fleet


def warn_of_shared_heartbeats(fleet: Fleet) -> None:
    callers = defaultdict(list)
    for member in fleet.values():
        if (url := (member.settings["fleet_alerts"] or {}).get("heartbeat_url")) and url.fingerprint:
            callers[url.fingerprint].append(member)
    for first, second, *_more in (members for members in callers.values() if len(members) > 1):
        first.place.at("fleet_alerts", "heartbeat_url").warn(
            f"is also that of {second.name}, so it goes on being called when one of them is dead",
            "Give each host its own, for example by ending it in {{ inventory_hostname }}.",
        )
