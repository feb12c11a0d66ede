"""Our nftables table. It only drops, so no accept by Docker, ufw or Tailscale can open it, and it opens nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_network
from typing import Any

from .._core.names import CONFIG_DIR, INTERFACE_PREFIX, header
from .._system.host import Host
from .._system.network import TAILNET_INTERFACE, TAILNET_RANGE
from . import credential_names

TABLE = "inet clawfleet"
RULES_PATH = f"{CONFIG_DIR}/fence.nft"
UNIT = "clawfleet-fence.service"
LOAD = f"/usr/sbin/nft --file {RULES_PATH}"

# Requires= would stop Docker, and everyone's containers, along with the fence's unit, and would not notice a
# flushed table. Loading it again is atomic, and a failure stops the start.
GUARD_LINE = f"ExecStartPre=+{LOAD}\n"

PRIVATE_RANGES = (
    *("0.0.0.0/8", "10.0.0.0/8", TAILNET_RANGE, "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    # The last is Azure's host agent.
    *("192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "168.63.129.16"),
)
PUBLIC_ONLY_RULES = (
    f'\t\tfib daddr type != unicast drop\n\t\toifname "{TAILNET_INTERFACE}" drop\n'
    + "".join(f"\t\tip daddr {found} drop\n" for found in PRIVATE_RANGES)
    + "\t\tip6 daddr != 2000::/3 drop\n"
)


def is_private(address: IPv4Address | IPv6Address) -> bool:
    if address.version == 6:
        return address not in ip_network("2000::/3")
    return any(address in ip_network(found) for found in PRIVATE_RANGES)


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


def _proxy_chains(uid: int, credentials_gid: int | None) -> str:
    chain, rules = "", f"\t\tmeta skuid {uid} jump public_only\n"
    if credentials_gid is not None:
        # Only a Squid may call a credential proxy, which is then kept to public addresses in its turn.
        chain = f"\tchain to_credentials {{\n\t\tmeta skuid {uid} return\n\t\tct state new drop\n\t}}\n\n"
        rules = (
            f"\t\tip daddr {credential_names.ADDRESSES} tcp dport {credential_names.PORT} goto to_credentials\n"
            f"{rules}\t\tmeta skgid {credentials_gid} jump public_only\n"
        )
    return (
        # The resolver is often on loopback or the tailnet.
        f"\n\tchain public_only {{\n\t\tct direction reply return\n\t\tudp dport 53 return\n{PUBLIC_ONLY_RULES}\t}}\n\n"
        f"{chain}\tchain proxy_output {{\n\t\ttype filter hook output priority filter - 10; policy accept;\n"
        f"{rules}\t}}\n"
    )


def _logs(verb: str, names: Mapping[str, str], match: str = "") -> str:
    limit = "limit rate 10/minute burst 20 packets"
    return "".join(
        f'\t\tiifname "{interface}" {match}{limit} log prefix "clawfleet {verb} {name} "\n'
        for interface, name in sorted(names.items())
    )


def table(
    openings: Sequence[Mapping[str, Any]],
    link: Mapping[str, Any] | None = None,
    names: Mapping[str, str] | None = None,
    proxy_uid: int | None = None,
    credentials_gid: int | None = None,
) -> str:
    """The table as `nft list table` prints it, so that the live one can be compared with it line by line."""
    sandboxes = f'"{INTERFACE_PREFIX}*"'
    # A bridge listens on its interface's own address. A wildcard listener on that port is some other service.
    bridges = "".join(
        f'\t\tiifname "{interface}" tcp dport {port} fib daddr . iif type local goto allowed\n'
        for interface, port in sorted({(one["interface"], one["port"]) for one in openings if not one.get("served")})
    )
    answers = "".join(
        f'\t\tiifname "{interface}" tcp sport {port} ct direction reply return\n'
        for interface, port in sorted({(one["interface"], one["port"]) for one in openings if one.get("served")})
    )
    proxy = "" if proxy_uid is None else _proxy_chains(proxy_uid, credentials_gid)
    return (
        f"table {TABLE} {{\n"
        f"\tchain allowed {{\n{_logs('allowed', names or {}, 'ct state new ')}\t}}\n\n"
        f"\tchain denied {{\n{_logs('denied', names or {})}\t\tdrop\n\t}}\n\n"
        "\tchain from_sandbox {\n\t\tmeta nfproto ipv6 drop\n\t\tsocket wildcard 1 goto denied\n"
        f"{answers}{bridges}\t\tgoto denied\n\t}}\n\n"
        "\tchain input {\n\t\ttype filter hook input priority filter - 10; policy accept;\n"
        f"\t\tiifname {sandboxes} jump from_sandbox\n\t}}\n\n"
        "\tchain forward {\n\t\ttype filter hook forward priority filter - 10; policy accept;\n"
        f"\t\tiifname {sandboxes} goto denied\n\t\toifname {sandboxes} drop\n\t}}\n"
        f"{_link_chains(link) if link else ''}{proxy}}}\n"
    )


def live_table(host: Host, name: str = TABLE) -> str:
    return host.run("nft", "list", "table", *name.split(), check=False).stdout if host.has_program("nft") else ""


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
