"""Reasons why a host cannot be used. Pure."""

from __future__ import annotations

from dataclasses import dataclass

OLDEST_RELEASES = {"debian": (12,), "ubuntu": (24, 4)}
RIVAL_FIREWALLS = frozenset({"firewalld", "iptables-persistent", "netfilter-persistent"})
MACHINES = ("x86_64", "aarch64")
# Roles skip their install task when these are there. A package that is not listed only costs a module call.
USED_PACKAGES = frozenset(
    {
        *("acl", "ca-certificates", "debian-archive-keyring", "iproute2", "libatomic1", "mmdebstrap", "nftables"),
        *("openssh-client", "openssh-server", "procps", "python3-docker", "python3-json5", "python3-netaddr"),
        *("haproxy", "openssl", "socat", "squid", "ufw"),
    }
)


@dataclass(frozen=True)
class System:
    distribution: str
    version: str | None
    machine: str
    systemd: bool
    root: bool
    snap_docker: bool
    memory_mb: int
    cpus: int
    packages: frozenset[str] = frozenset()
    fleet: str | None = None


def objections(
    system: System,
    *,
    docker: bool,
    minimum_memory_mb: int,
    minimum_cpus: float,
    ufw: bool = False,
    fleet: str | None = None,
) -> list[str]:
    found = []
    oldest = OLDEST_RELEASES.get(system.distribution)
    # Debian's testing and unstable state no version.
    if not oldest or (system.version and tuple(map(int, system.version.split("."))) < oldest):
        found.append(f"It runs {system.distribution} {system.version or ''}. Use Debian 12+ or Ubuntu 24.04+.")
    if system.machine not in MACHINES:
        found.append(f"Its processor is {system.machine}. Use amd64 or arm64.")
    if not system.systemd:
        found.append("It was not booted with systemd.")
    if not system.root:
        found.append("The task does not run as root. Set become to true.")
    if docker and system.snap_docker:
        found.append(
            "Its Docker is a snap, which cannot mount our folders. Run `snap remove docker`; we install apt's."
        )
    if system.memory_mb < minimum_memory_mb:
        found.append(
            f"It has {system.memory_mb} MB of memory, and a gateway needs {minimum_memory_mb} MB before its sandboxes. "
            "Use a larger server, or lower openclaw_minimum_memory_mb."
        )
    if system.cpus < minimum_cpus:
        found.append(f"It has {system.cpus} CPUs, so Docker would refuse sandbox.cpus: {minimum_cpus:g}. Lower that.")
    if ufw and (rivals := sorted(system.packages & RIVAL_FIREWALLS)):
        found.append(f"ufw cannot run beside {' and '.join(rivals)}. Note what those rules allow, then remove it.")
    if fleet and system.fleet not in (None, fleet):
        found.append(
            f"It was built with fleet_name {system.fleet}, not {fleet}, and what bears the old name would stay in "
            "force. Put the name back, or first run the teardown playbook with the old one."
        )
    return found
