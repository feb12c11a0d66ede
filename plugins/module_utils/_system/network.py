"""What the host's network looks like now, from ip and ss."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from .host import Host
from .systemd import unit_of_process

TAILNET_INTERFACE = "tailscale0"
TAILNET_RANGE = "100.64.0.0/10"


@dataclass(frozen=True)
class Listener:
    protocol: str
    address: str
    device: str | None
    port: int
    program: str | None
    pid: int | None

    @property
    def wildcard(self) -> bool:
        return self.address in ("*", "0.0.0.0", "::")

    @property
    def on_loopback(self) -> bool:
        return self.address.startswith("127.") or self.address == "::1"

    @property
    def unit(self) -> str | None:
        return unit_of_process(self.pid) if self.pid else None

    @property
    def is_sshd(self) -> bool:
        """Not its X11 and port forwards, which belong to a login session's scope or listen on loopback."""
        return not self.on_loopback and self.program == "sshd" and not (self.unit or "").endswith(".scope")

    def __str__(self) -> str:
        owner = f"{self.program}, pid {self.pid}" if self.program else "the kernel"
        return f"{self.port}/{self.protocol} on {self.address} ({owner})"


def parse_listeners(text: str) -> list[Listener]:
    found = []
    # Any user can put a line break in a process's name, but no name is long enough to forge this much of a line.
    for protocol, local, rest in re.findall(r"^(tcp|udp) +[A-Z-]{5,} +\d+ +\d+ +(\S+:\d+) (.*)", text, re.MULTILINE):
        place, _sep, port = local.rpartition(":")
        address, _sep, device = place.replace("[", "").replace("]", "").partition("%")
        # Under socket activation systemd holds the socket too; the service is the more telling owner.
        owners = sorted(re.findall(r'\("(.*?)",pid=(\d+)', rest), key=lambda owner: owner[1] == "1")
        program, pid = (owners[0][0], int(owners[0][1])) if owners else (None, None)
        found.append(Listener(protocol, address.removeprefix("::ffff:"), device or None, int(port), program, pid))
    return found


def listeners(host: Host) -> list[Listener]:
    return parse_listeners(host.run("ss", "-H", "--listening", "--numeric", "--tcp", "--udp", "--processes").stdout)


def _ip(host: Host, *words: str) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = json.loads(host.run("ip", "-json", *words, check=False).stdout or "[]")
    return entries


def interface_addresses(host: Host) -> dict[str, list[str]]:
    return {link["ifname"]: [entry["local"] for entry in link["addr_info"]] for link in _ip(host, "address")}


def first_ipv4(addresses: list[str]) -> str | None:
    return next((address for address in addresses if ":" not in address), None)


def routed_ranges(host: Host) -> list[str]:
    """Every IPv4 range with a route in any table, but for the catch-alls of default routes and VPNs."""
    ranges = [route["dst"] for route in _ip(host, "-4", "route", "show", "table", "all")]
    return [found for found in ranges if found != "default" and not found.endswith("/1")]


def uplinks(host: Host) -> list[str]:
    routes = _ip(host, "-4", "route", "show", "default") + _ip(host, "-6", "route", "show", "default")
    return sorted({hop["dev"] for route in routes for hop in route.get("nexthops", [route]) if "dev" in hop})


def bridges(host: Host) -> list[str]:
    return sorted(link["ifname"] for link in _ip(host, "link", "show", "type", "bridge") if "ifname" in link)


def interface_towards(host: Host, address: str) -> str | None:
    return next((str(route["dev"]) for route in _ip(host, "route", "get", address) if "dev" in route), None)
