"""A /28 for each agent. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .errors import HostError

PREFIX_LENGTH = 28
DEFAULT_POOL = "10.213.0.0/20"


def allocate(pool: str, taken: Iterable[str], names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The lowest free subnets of the pool, by name, each with its first address."""
    import netaddr  # noqa: PLC0415 - on a bare host an earlier task installs it

    try:
        network = netaddr.IPNetwork(pool, version=4).cidr
    except (netaddr.AddrFormatError, ValueError) as error:
        raise HostError(f"pool must be an IPv4 range such as {DEFAULT_POOL}, not {pool!r}.") from error
    free = netaddr.IPSet([network]) - netaddr.IPSet(netaddr.IPNetwork(found).cidr for found in taken)
    subnets = (subnet for block in sorted(free.iter_cidrs()) for subnet in block.subnet(PREFIX_LENGTH))
    chosen = {name: (str(subnet), str(subnet[1])) for name, subnet in zip(names, subnets, strict=False)}
    if len(chosen) < len(names):
        raise HostError(
            f"{pool} has no free /{PREFIX_LENGTH} for {', '.join(names[len(chosen) :])}: this host's routes and "
            "networks cover the rest. Set docker_network_pool to a private range that the host does not use."
        )
    return chosen
