"""One Squid for each agent, so that changing or stopping one never cuts another's connections."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .._core.egress_rules import PUBLIC, parse_destination
from .._core.names import CONFIG_DIR, PROXY_USER, header
from .._system.systemd import CONFINED, UNIT_DIR
from . import credential_names
from .fence import GUARD_LINE, PRIVATE_RANGES

FOLDER = f"{CONFIG_DIR}/egress"
PAGES_FOLDER = f"{CONFIG_DIR}/egress-pages"
UNIT_PREFIX = "clawfleet-egress-"
# By the name that Squid puts in the header X-Squid-Error. %H is the host, and %p the port.
PAGES = {
    "ERR_NOT_ON_YOUR_EGRESS_LIST": "Denied: %H:%p is not in this agent's sandbox.egress. Only its owner can add it.\n",
    "ERR_PRIVATE_ADDRESS": "Denied: %H is a private address or the gateway's own, which no sandbox may reach.\n",
}
LOG_FORMAT = "logformat brief %Ss %>Hs %>rm %>rd:%>rP %<st %err_code\n"
QUIET = """cache_log /dev/null
pid_filename none
netdb_filename none
cache deny all
cache_mem 0 MB
pinger_enable off
visible_hostname proxy
via off
forwarded_for delete
httpd_suppress_version_string on
dns_packet_max 1232 bytes
connect_timeout 15 seconds
max_filedescriptors 1024
shutdown_lifetime 0 seconds
"""


def unit_name(agent: str) -> str:
    return f"{UNIT_PREFIX}{agent}.service"


def config_path(agent: str) -> str:
    return f"{FOLDER}/{agent}.conf"


def agents_with_traces() -> set[str]:
    units = (path.stem.removeprefix(UNIT_PREFIX) for path in Path(UNIT_DIR).glob(unit_name("*")))
    return {*units, *(path.stem for path in Path(FOLDER).glob("*.conf")), *credential_names.agents_with_credentials()}


def credential_route(agent: str, address: str, subnet: str, servers: Sequence[tuple[str, int]]) -> str:
    """The sandbox's tunnels to these names and ports go to its credential proxy, or nowhere."""
    peer, lines = credential_names.address_of(agent), [f"acl agent src {subnet}", f"acl gateway src {address}"]
    for port in sorted({port for _name, port in servers}):
        lines += [f"acl servers_{port} dstdomain -n {name}" for name, own in servers if own == port]
        lines += [f"acl to_{port} port {port}", f"acl credential all-of tunnel agent !gateway to_{port} servers_{port}"]
    lines += [
        # With a lower limit, Squid would go on refusing for a while after the peer is back.
        f"cache_peer {peer} parent {credential_names.PORT} 0 name=credentials no-query no-digest no-netdb-exchange "
        "connect-fail-limit=1000000000",
        "cache_peer_access credentials allow credential",
        "cache_peer_access credentials deny all",
        "never_direct allow credential",
        f"tcp_outgoing_address {peer} credential",
    ]
    return "".join(f"{line}\n" for line in lines)


def _listed(entries: Sequence[str], *, has_credentials: bool) -> str:
    patterns = defaultdict(set)
    for found in map(parse_destination, entries):
        for port in found.ports:
            patterns[port].add((r"\." if found.subdomains else "^") + re.escape(found.domain).replace(r"\-", "-") + "$")
    lines = []
    for port, wanted in sorted(patterns.items()):
        # -n: an address is not looked up to see whether its owner calls it by an allowed name.
        lines += [f"acl names_{port} dstdom_regex -n -i {pattern}" for pattern in sorted(wanted)]
        lines += [f"acl port_{port} port {port}", f"acl listed all-of port_{port} names_{port}"]
    unlisted = "!listed " * bool(patterns) + "!credential " * has_credentials
    # The page goes by the last rule that Squid looked at, so one that is always true comes last.
    lines += ["acl why src all", "deny_info ERR_NOT_ON_YOUR_EGRESS_LIST why", f"http_access deny {unlisted}why"]
    return "".join(f"{line}\n" for line in lines)


def access_rules(*, subnet: str, entries: Sequence[str], own: Sequence[str], route: str = "") -> str:
    private = [*PRIVATE_RANGES, "::1/128", "fc00::/7", "fe80::/10", *own]
    return f"""acl sandbox src {subnet}
acl web proto HTTP HTTPS
acl tunnel method CONNECT
{route}\
http_access deny !sandbox
http_access deny !tunnel !web
# Names are judged before any is looked up, so DNS carries nothing to a domain that is not listed.
{"" if PUBLIC in entries else _listed(entries, has_credentials=bool(route))}\
{"".join(f"acl private dst {found}{chr(10)}" for found in private)}\
deny_info ERR_PRIVATE_ADDRESS private
http_access deny private
http_access deny manager
http_access allow all
"""


def config(
    fleet: str,
    *,
    listen: str,
    subnet: str,
    entries: Sequence[str],
    own: Sequence[str],
    browser: tuple[str, str] | None = None,
    route: str = "",
) -> str:
    """`browser` is a second address to listen on, and its subnet. `route` is from credential_route."""
    second = f"http_port {browser[0]}\nacl sandbox src {browser[1]}\n" if browser else ""
    return f"""{header(fleet)}{second}http_port {listen}
{access_rules(subnet=subnet, entries=entries, own=own, route=route)}
error_directory {PAGES_FOLDER}
{LOG_FORMAT}access_log syslog:daemon.info logformat=brief
{QUIET}"""


def unit(fleet: str, agent: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=The way out of {agent}'s sandbox
After=docker.service
PartOf=docker.service
# It cannot start until Docker has made its address.
StartLimitIntervalSec=0

[Service]
{GUARD_LINE}\
ExecStart=/usr/sbin/squid -N -d 0 -f {config_path(agent)}
Restart=always
RestartSec=2
TimeoutStopSec=3
User={PROXY_USER}
{CONFINED.replace("DynamicUser=yes", "ProtectSystem=strict")}\
SystemCallErrorNumber=EPERM
PrivateTmp=yes
TemporaryFileSystem=/dev/shm:mode=1777
LogRateLimitIntervalSec=60
LogRateLimitBurst=600
TasksMax=16
MemoryMax=256M

[Install]
WantedBy=multi-user.target docker.service
"""
