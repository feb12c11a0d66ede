"""Our nftables table. It only drops, so no accept by Docker, ufw or Tailscale can open it, and it opens nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ._names import CONFIG_DIR, INTERFACE_PREFIX, header
from ._network import TAILNET_INTERFACE, TAILNET_RANGE

TABLE = "inet clawfleet"
RULES_PATH = f"{CONFIG_DIR}/fence.nft"
UNIT = "clawfleet-fence.service"
LOAD = f"/usr/sbin/nft --file {RULES_PATH}"

# Requires= would stop Docker, and everyone's containers, along with the fence's unit, and would not notice a
# flushed table. Loading it again is atomic, and a failure stops the start.
GUARD_LINE = f"ExecStartPre=+{LOAD}\n"


def _link_chains(link: Mapping[str, Any]) -> str:
    on_link, tailnet = f"ip daddr {TAILNET_RANGE} tcp dport {link['port']}", f'"{TAILNET_INTERFACE}"'
    admitted = "".join(f"\t\tiifname {tailnet} ip saddr {address} return\n" for address in sorted(link["callers"]))
    return (
        f"\n\tchain from_gateway {{\n{admitted}\t\tdrop\n\t}}\n\n"
        "\tchain link_input {\n\t\ttype filter hook input priority filter - 10; policy accept;\n"
        f"\t\t{on_link} jump from_gateway\n\t}}\n\n"
        # With Tailscale down, a message and its token would take the default route.
        "\tchain link_output {\n\t\ttype filter hook output priority filter - 10; policy accept;\n"
        f"\t\toifname != {tailnet} {on_link} drop\n\t}}\n"
    )


def table(openings: Iterable[Mapping[str, Any]], link: Mapping[str, Any] | None = None) -> str:
    """The table as `nft list table` prints it, so that the live one can be compared with it line by line."""
    sandboxes = f'"{INTERFACE_PREFIX}*"'
    # A bridge listens on its interface's own address. A wildcard listener on that port is some other service.
    bridges = "".join(
        f'\t\tiifname "{interface}" tcp dport {port} fib daddr . iif type local return\n'
        for interface, port in sorted({(opening["interface"], opening["port"]) for opening in openings})
    )
    return (
        f"table {TABLE} {{\n"
        f"\tchain from_sandbox {{\n\t\tmeta nfproto ipv6 drop\n\t\tsocket wildcard 1 drop\n{bridges}\t\tdrop\n\t}}\n\n"
        "\tchain input {\n\t\ttype filter hook input priority filter - 10; policy accept;\n"
        f"\t\tiifname {sandboxes} jump from_sandbox\n\t}}\n\n"
        "\tchain forward {\n\t\ttype filter hook forward priority filter - 10; policy accept;\n"
        f"\t\tiifname {sandboxes} drop\n\t\toifname {sandboxes} drop\n\t}}\n"
        f"{_link_chains(link) if link else ''}}}\n"
    )


def rules_file(fleet: str, wanted_table: str) -> str:
    # Declare, delete, define: one transaction, so there is no moment without a fence.
    return f"{header(fleet)}table {TABLE}\ndelete table {TABLE}\n{wanted_table}"


def unit(fleet: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=Keep each OpenClaw sandbox to its own bridges
DefaultDependencies=no
After=local-fs.target nftables.service
Before=network-pre.target docker.service
Wants=network-pre.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={LOAD}
ExecReload={LOAD}

[Install]
WantedBy=sysinit.target
"""


def drop_ins(fleet: str) -> dict[str, str]:
    return {
        "docker.service": f"{header(fleet)}[Service]\n{GUARD_LINE}",
        # The distribution's unit flushes the whole ruleset when it starts, reloads and stops.
        "nftables.service": f"{header(fleet)}[Service]\nExecStartPost={LOAD}\nExecReload={LOAD}\nExecStopPost={LOAD}\n",
    }
