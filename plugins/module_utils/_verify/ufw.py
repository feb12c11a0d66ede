"""ufw's own listing, read for what a renamed network card and a container would meet."""

from __future__ import annotations

import re

from .._system.host import Host
from .checks import Check, holds

_RULE = re.compile(r"^(\S+)(?: \([^)]*\)+)?(?: on (\S+))? +(ALLOW|LIMIT|DENY|REJECT) IN +([^#\n]*)(.*)", re.MULTILINE)
_CONTAINERS = {"claw-+", "docker+", "br-+"}


def listing_checks(listing: str) -> list[Check]:
    decided: dict[tuple[str, bool], set[str]] = {}
    exposed, ssh_ports, anywhere = set(), set(), set()
    for port, interface, action, source, comment in _RULE.findall(listing):
        earlier = decided.setdefault((port, "(v6)" in source), set())
        if not interface:
            anywhere.add(port)
        if action == "ALLOW" and comment.startswith("# clawfleet:"):
            if not interface and not earlier >= _CONTAINERS:
                exposed.add(port)
            if comment.rstrip().endswith(":ssh"):
                ssh_ports.add(port)
        elif interface:
            earlier.add(interface)
        if interface == "tailscale0":
            anywhere.add(port)
    return [
        holds(
            "rules",
            "ufw keeps containers from SSH and the public ports",
            not exposed,
            f"A denial is missing in front of the rule for {', '.join(sorted(exposed))}.",
        ),
        holds(
            "rules",
            "SSH stays open if a network card is renamed",
            ssh_ports <= anywhere,
            "ufw allows it only on interfaces that it knows by name.",
        ),
    ]


def ufw_checks(host: Host) -> list[Check]:
    return listing_checks(host.run("ufw", "status", "verbose", check=False).stdout) if host.has_program("ufw") else []
