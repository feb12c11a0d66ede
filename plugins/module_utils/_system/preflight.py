"""Reasons why a host cannot be used, or should not be built as it is. Pure."""

from __future__ import annotations

from dataclasses import dataclass, field

from .iptables import SAVED_RULES, OtherRules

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
_ORACLES_WAY = 'Follow "Oracle Cloud" in docs/servers.md, which keeps the rules that guard the boot volume.'


@dataclass(frozen=True)
class Needs:
    docker: bool = False
    minimum_memory_mb: int = 0
    minimum_cpus: float = 0
    memory_limits: bool = False
    ufw: bool = False
    fleet: str | None = None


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
    can_limit_memory: bool = True
    rules: OtherRules = field(default_factory=OtherRules)
    # Whether a run has set it up, so that a refusal would keep its owner from changing or mending it.
    built: bool = False


@dataclass(frozen=True)
class Verdict:
    refusals: list[str]
    warnings: list[str]


def judge(system: System, needs: Needs) -> Verdict:
    """An obstacle stops any run. A flaw stops the first one, and is a warning on a host that is in use already."""
    obstacles, flaws = _obstacles(system, needs), _flaws(system, needs)
    return Verdict(obstacles, flaws) if system.built else Verdict(obstacles + flaws, [])


def _flaws(system: System, needs: Needs) -> list[str]:
    found = []
    if needs.memory_limits and not system.can_limit_memory:
        found.append(
            "Its kernel has no memory cgroup, so no limit on an agent's memory holds. On Raspberry Pi OS, add "
            "cgroup_enable=memory to the end of the one line in /boot/firmware/cmdline.txt. Elsewhere, take "
            "cgroup_disable=memory off the kernel's command line. Then reboot."
        )
    # While a rival is installed, its rules are part of that obstacle.
    if needs.ufw and not system.packages & RIVAL_FIREWALLS:
        found += _firewall_flaws(system.rules)
    return found


def _firewall_flaws(rules: OtherRules) -> list[str]:
    found = []
    if rules.catch_all:
        way = "Delete it, also from whatever loads it at boot, and put the ports that you need in ufw_allow."
        found.append(
            f"The iptables rule `{rules.catch_all}` comes before ufw's, so nothing that ufw allows gets in, not even "
            f"a sandbox on its way to its bridge or proxy. {_ORACLES_WAY if rules.oracle_saved else way}"
        )
    if rules.oracle_saved and not rules.oracle_loaded:
        found.append(
            f"Oracle Cloud's rules in {SAVED_RULES} are not loaded, so any user can reach the boot volume over "
            f"iSCSI. {_ORACLES_WAY}"
        )
    return found


def _obstacles(system: System, needs: Needs) -> list[str]:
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
    if needs.docker and system.snap_docker:
        found.append(
            "Its Docker is a snap, which cannot mount our folders. Run `snap remove docker`; we install apt's."
        )
    if system.memory_mb < needs.minimum_memory_mb:
        found.append(
            f"It has {system.memory_mb} MB of memory, and a gateway needs {needs.minimum_memory_mb} MB before its "
            "sandboxes. Use a larger server, or lower openclaw_minimum_memory_mb."
        )
    if system.cpus < needs.minimum_cpus:
        found.append(
            f"It has {system.cpus} CPUs, so Docker would refuse sandbox.cpus: {needs.minimum_cpus:g}. Lower that."
        )
    if needs.ufw and (rivals := sorted(system.packages & RIVAL_FIREWALLS)):
        way = _ORACLES_WAY if system.rules.oracle_saved else "Note what those rules allow, then remove it."
        found.append(f"ufw cannot run beside {' and '.join(rivals)}. {way}")
    if needs.fleet and system.fleet not in (None, needs.fleet):
        found.append(
            f"It was built with fleet_name {system.fleet}, not {needs.fleet}, and what bears the old name would stay "
            "in force. Put the name back, or first run the teardown playbook with the old one."
        )
    return found
