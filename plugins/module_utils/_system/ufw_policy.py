"""Which ufw rules a host needs, and what enabling ufw would break. Pure."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from .._core.errors import HostError
from .._core.names import INTERFACE_PREFIX
from .connection import Session
from .network import TAILNET_INTERFACE, Listener
from .ufw import Firewall, Rule

SSH_RULE = "ssh"
_MARK = "clawfleet:"
# Clients' and name discovery's sockets, which are no service to the public; Docker's published ports bypass ufw.
_NOT_SERVICES = {"docker-proxy", "tailscaled", "systemd-resolve", "systemd-network", "avahi-daemon"}
# Docker's bridges are br- and twelve hex digits; br-lan may well be the uplink.
_PRIVATE_INTERFACE = re.compile(rf"lo|{TAILNET_INTERFACE}|docker.*|br-[0-9a-f]{{12}}|{INTERFACE_PREFIX}.*")
# These hold a high UDP port only to hear answers. Anything else on one may be a VPN.
_UDP_CLIENTS = {"chronyd", "dhclient", "dnsmasq", "named", "ntpd", "rsyslogd", "systemd-timesyn", "unbound"}
_DHCP_CLIENT_PORTS = (68, 546)
_FIRST_EPHEMERAL_PORT = 32768


def comment(fleet: str, name: str) -> str:
    return f"{_MARK}{fleet}:{name}"


def parse_service(text: object) -> list[Rule]:
    """`443`, `443/tcp` or `60000:61000/udp`, as rules for every interface."""
    found = re.fullmatch(r"(\d{1,5})(?:[:-](\d{1,5}))?(?:/(tcp|udp))?", str(text).strip().lower(), re.ASCII)
    ports = [int(port) for port in found.groups()[:2] if port] if found else []
    if not found or not 1 <= ports[0] <= ports[-1] <= 65535:
        raise HostError(f"{text!r} is not a port. Write it like 443/tcp, 53/udp or 60000:61000/udp.")
    span = ":".join(str(port) for port in dict.fromkeys(ports))
    return [Rule(None, span, protocol) for protocol in ([found[3]] if found[3] else ["tcp", "udp"])]


def ssh_rules(
    *,
    fleet: str,
    firewall: Firewall,
    ports: Iterable[int],
    uplinks: Sequence[str],
    session: Session | None,
    tailnet_only: bool,
) -> list[Rule]:
    mark = comment(fleet, SSH_RULE)
    existing = [rule for rule in firewall.rules if rule.comment == mark and rule.admits]
    all_ports = sorted({*ports, *([session.port] if session else [])})
    if tailnet_only:
        wanted = [Rule(TAILNET_INTERFACE, str(port), comment=mark) for port in all_ports]
    else:
        # An earlier run may have come in another way, which its operator still needs.
        wanted = [rule for rule in existing if not all_ports or any(rule.covers(p, "tcp") for p in all_ports)]
        # With sshd stopped, the earlier rules tell its ports.
        public = [str(port) for port in all_ports] or [rule.ports for rule in existing]
        wanted += [Rule(None, port, comment=mark) for port in public]
    if session and session.interface and session.interface not in ("lo", TAILNET_INTERFACE):
        interface = None if session.interface in uplinks else session.interface
        wanted.append(Rule(interface, str(session.port), comment=mark))
    deciding = session and _first_match(firewall.rules, session)
    if firewall.denying and not existing and (firewall.in_force or (deciding and deciding.admits)):
        # The owner's own rule lets SSH in already, perhaps from a few addresses only. Ours would widen that.
        theirs = [rule for rule in firewall.rules if rule.admits and not rule.comment.startswith(comment(fleet, ""))]
        # Another fleet's rule for one card is no such choice, and would not outlast the card's name.
        theirs = [r for r in theirs if not r.comment.startswith(_MARK) or r.interface in (None, TAILNET_INTERFACE)]
        wanted = [rule for rule in wanted if not any(_serves(other, int(rule.ports)) for other in theirs)]
    return list(dict.fromkeys(wanted))


def _serves(rule: Rule, port: int) -> bool:
    return rule.covers(port, "tcp") and not (rule.interface or "").startswith(("docker", INTERFACE_PREFIX))


def _first_match(rules: Sequence[Rule], session: Session) -> Rule | None:
    client = ipaddress.ip_address(session.client)
    for rule in rules:
        from_client = rule.source is None or client in ipaddress.ip_network(rule.source, strict=False)
        if from_client and rule.applies_on(session.interface) and rule.covers(session.port, "tcp"):
            return rule
    return None


def rule_that_locks_out(rules: Sequence[Rule], session: Session) -> Rule | None:
    """The first rule that matches decides."""
    rule = _first_match(rules, session)
    return rule if rule and not rule.admits else None


def others_admitting(rules: Sequence[Rule], ports: Iterable[int], fleet: str) -> list[Rule]:
    """Rules of someone else's that open these TCP ports outside the tailnet."""
    theirs = [rule for rule in rules if rule.admits and not rule.comment.startswith(comment(fleet, ""))]
    return [
        rule for rule in theirs if rule.interface != TAILNET_INTERFACE and any(_serves(rule, port) for port in ports)
    ]


def side_interfaces(addresses: Mapping[str, Sequence[str]], uplinks: Sequence[str]) -> list[str]:
    """Private networks and VPNs, which may need more than the public services."""
    return sorted(name for name, found in addresses.items() if found and not _is_private(name) and name not in uplinks)


def services_cut_off(
    listeners: Iterable[Listener], rules: Sequence[Rule], addresses: Mapping[str, Sequence[str]]
) -> list[Listener]:
    public = {address for name, found in addresses.items() if not _is_private(name) for address in found}
    # A rule for all that one address sends says nothing about who else may use a service.
    deciding = [rule for rule in rules if not _is_private(rule.interface) and not (rule.source and rule.ports == "any")]
    cut_off: dict[tuple[int, str], Listener] = {}
    for listener in listeners:
        reachable = (listener.wildcard or listener.address in public) and not _is_private(listener.device)
        decided = any(
            rule.covers(listener.port, listener.protocol)
            and (listener.wildcard or not rule.interface or listener.address in addresses.get(rule.interface, ()))
            for rule in deciding
        )
        if reachable and not decided and not _is_client(listener):
            cut_off.setdefault((listener.port, listener.protocol), listener)
    return [cut_off[key] for key in sorted(cut_off)]


def _is_private(interface: str | None) -> bool:
    return _PRIVATE_INTERFACE.fullmatch(interface or "") is not None


def _is_client(listener: Listener) -> bool:
    high = listener.port >= _FIRST_EPHEMERAL_PORT
    asks_only = listener.port in _DHCP_CLIENT_PORTS or (high and listener.program in _UDP_CLIENTS)
    return listener.program in _NOT_SERVICES or (listener.protocol == "udp" and asks_only)


def public_rules(services: Iterable[object], mark: str) -> list[Rule]:
    return [replace(rule, comment=mark) for service in services for rule in parse_service(service)]
