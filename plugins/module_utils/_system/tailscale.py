"""The tailscale command."""

from __future__ import annotations

import ipaddress
import json
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from typing import Any

from .._core.errors import HostError
from .files import read_text, staged
from .host import Host, output_tail, wait_until
from .network import TAILNET_RANGE, first_ipv4

OAUTH_PREFIX = "tskey-client-"
HEADSCALE_PREFIX = "hskey-"
# Tailscale SSH answers this port on the tailnet's addresses, in place of sshd.
SSH_PORT = 22
_RANGES = (TAILNET_RANGE, "fd7a:115c:a1e0::/48")
# Settings that `tailscale set` can change, and their names in `tailscale debug prefs`.
SETTABLE = {"hostname": "Hostname", "ssh": "RunSSH", "accept_dns": "CorpDNS"}


@dataclass(frozen=True)
class Node:
    state: str
    address: str | None = None
    tags: list[str] = field(default_factory=list)
    prefs: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    health: list[str] = field(default_factory=list)

    @property
    def server(self) -> str:
        return str(self.prefs.get("ControlURL", ""))

    @property
    def joined(self) -> bool:
        return self.state in ("Running", "Stopped", "Starting", "NeedsMachineAuth")


def read_node(host: Host) -> Node:
    # The exit status is 0 in every state, as long as the daemon answers.
    status = host.run("tailscale", "status", "--json", "--peers=false", check=False)
    if status.returncode:
        return Node("NoDaemon")
    found = json.loads(status.stdout)
    prefs = json.loads(host.run("tailscale", "debug", "prefs").stdout)
    own, address = found.get("Self") or {}, first_ipv4(found.get("TailscaleIPs") or [])
    return Node(
        found["BackendState"], address, own.get("Tags") or [], prefs, own.get("ID", ""), found.get("Health") or []
    )


def settled_node(host: Host, seconds: int) -> Node:
    """A daemon that has just started passes through states that say nothing about its login."""
    passing = ("NoDaemon", "NoState", "Starting")
    if (node := read_node(host)).state not in passing:
        return node
    wait_until(lambda: read_node(host).state not in passing, seconds)
    return read_node(host)


def is_tailscales(server: str | None) -> bool:
    """Whether a control server is Tailscale's own, which is the default."""
    return not server or bool(re.match(r"https?://([\w-]+\.)*tailscale\.com\.?([:/]|$)", server, re.IGNORECASE))


def is_tailnet_address(text: str) -> bool:
    try:
        return any(ipaddress.ip_address(text) in ipaddress.ip_network(found) for found in _RANGES)
    except ValueError:
        return False


def same_server(first: str, second: str) -> bool:
    """Tailscale's own control server has two names."""
    return (
        len({url.rstrip("/").replace("//login.tailscale.", "//controlplane.tailscale.") for url in (first, second)})
        == 1
    )


def direct_port() -> int | None:
    """Where peers reach tailscaled directly. With it closed, traffic may take a slow relay."""
    found = re.search(r'^PORT="?([1-9]\d*)', read_text("/etc/default/tailscaled") or "", re.MULTILINE)
    return int(found[1]) if found else None


def flag(name: str, value: object) -> str:
    return f"--{name.replace('_', '-')}={str(value).lower() if isinstance(value, bool) else value}"


def server_key(secret: str) -> str:
    """An OAuth secret makes an ephemeral, unapproved node unless told otherwise, and no server wants that."""
    if not secret.startswith(OAUTH_PREFIX):
        return secret
    bare, _sep, query = secret.partition("?")
    given = [part for part in query.split("&") if part]
    names = {part.partition("=")[0] for part in given}
    defaults = [part for part in ("ephemeral=false", "preauthorized=true") if part.partition("=")[0] not in names]
    return f"{bare}?{'&'.join(given + defaults)}"


def completed_flags(refusal: str) -> list[str] | None:
    """`tailscale up` refuses to drop settings that we did not mention, and prints the command that keeps them."""
    command = next((line for line in refusal.splitlines() if line.startswith("\ttailscale up ")), None)
    return shlex.split(command)[2:] if command else None


def _up(host: Host, flags: list[str], seconds: int) -> subprocess.CompletedProcess[str]:
    done = host.run("tailscale", "up", *flags, f"--timeout={seconds}s", check=False, timeout=seconds + 30)
    if done.returncode and (complete := completed_flags(done.stderr)):
        return host.run("tailscale", "up", *complete, check=False, timeout=seconds + 30)
    return done


def up(host: Host, flags: list[str], seconds: int, secret: str | None = None) -> None:
    if secret:
        host.secrets.update({secret, secret.partition("?")[0]})
        with staged("/run/key", server_key(secret), 0o600) as key_file:
            done = _up(host, [*flags, f"--auth-key=file:{key_file}"], seconds)
    else:
        done = _up(host, flags, seconds)
    # The daemon may report the failure of an earlier key while it logs in with this one.
    if done.returncode and not (secret and wait_until(lambda: read_node(host).state == "Running", 5)):
        raise HostError(f"`tailscale up` failed: {output_tail(done)}")


def tag_owners_lines(tags: list[str]) -> list[str]:
    return ['"tagOwners": {', *(f'  "{tag}": ["autogroup:admin"],' for tag in tags), "}"]
