"""What keeps a host that has joined its tailnet from working there. Each fault comes with the way round it."""

from __future__ import annotations

import ipaddress
import json
import re
import socket

from .files import json_object
from .host import Host, wait_until
from .tailscale import Node, is_tailnet_address, is_tailscales

DNS_PORT = 53
# Asks for the root's name servers. Any answer shows that the way is open.
_QUESTION = bytes.fromhex("0001 0100 0001 0000 0000 0000 00 0002 0001")
# The first packets to a peer are lost while the tunnel is made.
_PATIENCE = 6


def other_tags(node: Node, tags: list[str]) -> str | None:
    if not tags or tags == sorted(node.tags):
        return None
    fix = (
        "Change them in the admin console, or run `tailscale logout` and join again."
        if is_tailscales(node.server)
        else f"On Headscale, a host takes the tags of its key, and this corrects them: `headscale nodes tag "
        f"--identifier {node.id} --tags {','.join(tags)}`."
    )
    found, wanted = ", ".join(node.tags), ", ".join(tags)
    return f"This host has joined with the tags [{found}], and tailscale_tags says [{wanted}]. {fix}"


def locked_out(host: Host, node: Node) -> str | None:
    if not any("locked out" in line for line in node.health):
        return None
    command = re.search(r"tailscale lock sign \S+ \S+", host.run("tailscale", "lock", "status", check=False).stdout)
    return (
        "Tailnet lock keeps this host from all others until it is signed. On a device with a trusted key, run "
        f"{f'`{command[0]}`' if command else 'the command that `tailscale lock status` shows here'}."
    )


def _answers(resolver: str) -> bool:
    family = socket.AF_INET if ipaddress.ip_address(resolver).version == 4 else socket.AF_INET6
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as line:
            line.settimeout(1)
            line.connect((resolver, DNS_PORT))
            line.send(_QUESTION)
            return bool(line.recv(512))
    except OSError:
        return False


def silent_resolvers(host: Host) -> str | None:
    """The policy decides only about resolvers on the tailnet, and one that answers is enough."""
    dns = json_object(host.run("tailscale", "dns", "status", "--json", check=False).stdout)
    resolvers = [found["Addr"] for found in dns.get("Resolvers", [])]
    if not resolvers or not all(map(is_tailnet_address, resolvers)):
        return None
    if wait_until(lambda: any(map(_answers, resolvers)), _PATIENCE):
        return None
    return (
        f"This host can look up no names, because the tailnet's resolver {' or '.join(resolvers)} does not answer it. "
        f"If that is running, set `tailscale_resolvers: {json.dumps(resolvers)}` and apply the policy that plan.yml "
        f"then writes, which opens port {DNS_PORT}. Or set `tailscale_accept_dns: false`."
    )
