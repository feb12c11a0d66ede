"""The public addresses that lead to this host, which its proxies refuse."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable

from .._system.files import json_object, read_record, write_record
from .._system.host import Host
from .._system.network import interface_addresses
from .fence import is_private

RECORD = "nat"
MOST_REMEMBERED = 16


def _public_ranges(addresses: Iterable[str]) -> set[str]:
    """An IPv6 host changes its address now and then, within its /64."""
    public = [found for found in map(ipaddress.ip_address, addresses) if not is_private(found)]
    return {str(ipaddress.ip_network((found, 32 if found.version == 4 else 64), False)) for found in public}


def _seen_from_outside(host: Host) -> list[str]:
    """tailscaled has learnt its endpoints from its relays already, so this sends nothing."""
    if not host.has_program("tailscale"):
        return []
    status = json_object(host.run("tailscale", "status", "--json", "--peers=false", check=False).stdout)
    return [endpoint.rpartition(":")[0].strip("[]") for endpoint in (status.get("Self") or {}).get("Addrs") or []]


def own_ranges(host: Host, given: Iterable[str], *, with_nat: bool = True) -> list[str]:
    known = _public_ranges([*given, *(found for each in interface_addresses(host).values() for found in each)])
    if not with_nat:
        forget(host)
        return sorted(known)
    # Remembered, or an outage of the relays, or a NAT with several addresses, would restart the proxies.
    remembered: list[str] = read_record(RECORD).get("ranges", [])
    if new := sorted(_public_ranges(_seen_from_outside(host)) - known - set(remembered)):
        remembered = [*remembered, *new][-MOST_REMEMBERED:]
        write_record(host, RECORD, {"ranges": remembered})
    return sorted(known.union(remembered))


def forget(host: Host) -> None:
    write_record(host, RECORD, {})
