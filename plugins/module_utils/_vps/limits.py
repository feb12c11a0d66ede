"""What an agent's account on the VPS may use: network, memory, processes and disk. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._core.names import AGENTS_GROUP, AGENTS_HOMES, CONFIG_DIR, header
from .._sandbox.fence import PUBLIC_ONLY_RULES

SLICE = "clawfleet_agents.slice"
TABLE = "inet clawfleet_vps"
FENCE_PATH = "/usr/local/libexec/clawfleet/fence-agents"
DISK_PATH = "/usr/local/libexec/clawfleet/limit-disk"
DISK_SERVICE, DISK_TIMER = "clawfleet-disk.service", "clawfleet-disk.timer"
# sshd reads this at each connection.
FULL_PATH = f"{CONFIG_DIR}/sshd/over-disk-limit.conf"

# The accounts change between runs of the module, so the table is made at each connection.
FENCE = f"""#!/bin/sh
{header()}set -eu
uids=$(getent group {AGENTS_GROUP} | cut -d: -f4 | tr , ' ' | xargs -r id --user | paste -sd,)
resolvers=$(awk '$1 == "nameserver" && $2 ~ /^[0-9.]+$/ {{print $2}}' /etc/resolv.conf | paste -sd,)
exec nft --file - <<RULES
table {TABLE}
delete table {TABLE}
table {TABLE} {{
\tchain public_only {{
\t\tip daddr {{ ${{resolvers:-127.0.0.53}} }} udp dport 53 return
{PUBLIC_ONLY_RULES}\t}}
\tchain output {{
\t\ttype filter hook output priority filter - 10; policy accept;
\t\tmeta skuid {{ $uids }} jump public_only
\t}}
}}
RULES
"""

SLICE_UNIT = f"""{header()}[Unit]
Description=All agents' connections

[Slice]
MemoryMax=75%
CPUWeight=50
"""

DISK_UNIT = f"""{header()}[Unit]
Description=Lock out agents that are over their disk limit

[Service]
Type=oneshot
ExecStart={DISK_PATH}
Nice=10
LogLevelMax=notice
SyslogLevel=warning
"""

DISK_TIMER_UNIT = f"""{header()}[Unit]
Description=Measure agents' disk use

[Timer]
OnActiveSec=30
OnUnitInactiveSec=30
AccuracySec=5

[Install]
WantedBy=timers.target
"""


@dataclass(frozen=True)
class Limits:
    egress: str = "none"
    memory_mb: int = 1024
    processes: int = 256
    disk_mb: int = 5120

    @classmethod
    def strictest(cls, fleets: Iterable[Mapping[str, Any]]) -> Limits:
        """One sshd serves all the fleets of a VPS."""
        each = [cls(**fleet.get("limits", {})) for fleet in fleets]
        return cls(
            "public" if all(found.egress == "public" for found in each) else "none",
            *(min(getattr(found, key) for found in each) for key in ("memory_mb", "processes", "disk_mb")),
        )

    def unit_lines(self) -> str:
        network = f"ExecStartPre=+{FENCE_PATH}" if self.egress == "public" else "PrivateNetwork=yes"
        return (
            f"{network}\nProtectProc=invisible\nSlice={SLICE}\nMemoryMax={self.memory_mb}M\nMemorySwapMax=0\n"
            f"OOMPolicy=continue\nLimitNPROC={self.processes}\nLimitFSIZE={self.disk_mb}M\n"
        )

    def disk_script(self, shared_folders: Iterable[str]) -> str:
        """Kernel quotas would need the root file system remounted. Each file counts as 4 kB or more."""
        folders = " ".join([AGENTS_HOMES, *sorted(set(shared_folders)), "/tmp", "/var/tmp", "/dev/shm"])
        return f"""#!/bin/sh
{header()}set -eu
agents=",$(getent group {AGENTS_GROUP} | cut -d: -f4),"
over=$(find {folders} -xdev -printf '%u %k\\n' 2>/dev/null | awk -v agents="$agents" '
    {{ used[$1] += $2 < 4 ? 4 : $2 }}
    END {{ for (name in used) if (used[name] > {self.disk_mb * 1024} && index(agents, "," name ",")) print name }}')
for name in $over; do echo "DenyUsers $name"; done >/run/clawfleet-disk
cmp -s /run/clawfleet-disk {FULL_PATH} || install -m 644 /run/clawfleet-disk {FULL_PATH}
for name in $over; do
    echo "$name is over its disk limit, and locked out until some of its files are deleted."
    pkill --signal=KILL --uid="$name" || true
done
"""
