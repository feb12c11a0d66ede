"""The ufw command, and the files in which it keeps its rules."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._core.errors import HostError
from .files import read_text
from .host import Host

RECORD = "ufw"
ANYWHERE = ("0.0.0.0/0", "::/0")


@dataclass(frozen=True)
class Rule:
    """An incoming rule. Ours are for one port, or one range."""

    interface: str | None
    ports: str
    protocol: str = "tcp"
    address: str | None = None
    source: str | None = None
    action: str = "allow"
    comment: str = ""

    @property
    def match(self) -> tuple[str | None, ...]:
        """To ufw, rules that agree in these are one rule: adding the second would rewrite the first."""
        return self.interface, self.ports, self.protocol, self.address, self.source

    @property
    def admits(self) -> bool:
        return self.action in ("allow", "limit")

    def applies_on(self, interface: str | None) -> bool:
        """A name that ends in + stands for all that start so."""
        if self.interface and self.interface.endswith("+"):
            return (interface or "").startswith(self.interface[:-1])
        return self.interface in (None, interface)

    def covers(self, port: int, protocol: str) -> bool:
        if self.protocol not in (protocol, "any"):
            return False
        spans = [] if self.ports == "any" else [span.split(":") for span in self.ports.split(",")]
        return not spans or any(int(span[0]) <= port <= int(span[-1]) for span in spans)

    def words(self) -> list[str]:
        return [
            *(self.action, "in", *(("on", self.interface) if self.interface else ())),
            *("from", self.source or "any", "to", self.address or "any", "port", self.ports, "proto", self.protocol),
        ]

    def __str__(self) -> str:
        return " ".join(self.words())


def _incoming(line: str) -> Rule | None:
    body, _sep, comment = line.partition(" comment=")
    action, protocol, ports, address, _source_port, source, *rest = body.split()
    direction, _sep, interface = (rest[-1] if rest else "in").partition("_")
    if direction != "in" or action.startswith("route:"):
        return None
    if not re.fullmatch(r"any|\d+([:,]\d+)*", ports):
        raise ValueError(f"{ports!r} is no port")
    return Rule(
        interface=interface or None,
        ports=ports,
        protocol=protocol,
        address=None if address in ANYWHERE else address,
        source=None if source in ANYWHERE else source,
        action=action.partition("_")[0],
        comment=bytes.fromhex(comment).decode("utf-8", "replace"),
    )


def parse_rules(text: str) -> list[Rule]:
    """Incoming rules, from the `### tuple ###` lines of user.rules. One call to ufw costs more than all of this."""
    rules = []
    for line in re.findall(r"^### tuple ### (.*)$", text, re.MULTILINE):
        try:
            rules.append(_incoming(line))
        except ValueError as error:
            raise HostError(f"/etc/ufw/user.rules or user6.rules has a damaged rule: {line!r}. Mend it.") from error
    return [rule for rule in rules if rule]


@dataclass(frozen=True)
class Firewall:
    rules: list[Rule]
    enabled: bool
    default_incoming: str
    # Whether the kernel holds what the files say; `iptables -F` changes one and not the other.
    in_force: bool
    # The rules in their order for IPv4, and for IPv6 if ufw handles it. Deleting by number takes a rule from one alone.
    by_family: Sequence[Sequence[Rule]] = ()

    @property
    def denying(self) -> bool:
        return self.enabled and self.default_incoming != "allow"


def read_firewall(host: Host) -> Firewall:
    ipv4 = read_text("/etc/ufw/user.rules") or ""
    defaults, by_family = read_text("/etc/default/ufw") or "", [parse_rules(ipv4)]
    if re.search(r"^IPV6=.?yes", defaults, re.MULTILINE | re.IGNORECASE) and os.path.exists("/proc/sys/net/ipv6"):
        by_family.append(parse_rules(read_text("/etc/ufw/user6.rules") or ""))
    rules = list(dict.fromkeys(rule for family in by_family for rule in family))
    enabled = re.search(r"^ENABLED=.?yes", read_text("/etc/ufw/ufw.conf") or "", re.MULTILINE) is not None
    policy = re.search(r'^DEFAULT_INPUT_POLICY="?(\w+)', defaults, re.MULTILINE)
    default = {"ACCEPT": "allow", "REJECT": "reject"}.get(policy[1] if policy else "", "deny")
    live = "\n" + host.run("iptables", "--list-rules", check=False).stdout if enabled else ""
    in_force = (
        "\n-P INPUT DROP" in live
        and "\n-A INPUT -j ufw-before-input" in live
        and live.count("\n-A ufw-user-input ") == ipv4.count("\n-A ufw-user-input ")
    )
    return Firewall(rules, enabled, default, in_force, by_family)


def add(host: Host, rule: Rule) -> None:
    if host.change(f"ufw rule {rule.comment}", "absent", str(rule)):
        host.run("ufw", *rule.words(), "comment", rule.comment)


def delete(host: Host, rule: Rule) -> None:
    if host.change(f"ufw rule {rule.comment}", str(rule), "absent"):
        host.run("ufw", "delete", *rule.words())


def set_default(host: Host, firewall: Firewall, policy: str) -> None:
    if host.change("ufw's default for incoming traffic", firewall.default_incoming, policy):
        host.run("ufw", "default", policy, "incoming")


def reload_from_files(host: Host) -> None:
    if not host.change("ufw's rules in the kernel", "not those in its files", "reloaded"):
        return
    # `ufw reload` takes chains that exist for chains that are hooked in, so it does not mend a flushed INPUT.
    host.run("/usr/lib/ufw/ufw-init", "force-reload")
    hooked = host.run("iptables", "--list-rules", "INPUT").stdout
    if "-j ufw-before-input" not in hooked:
        for program in ("iptables", "ip6tables"):
            _rehook(host, program)


def _rehook(host: Host, program: str) -> None:
    prefix = "ufw6" if program == "ip6tables" else "ufw"
    for chain in ("input", "output", "forward"):
        for stage in ("before-logging", "before", "after", "after-logging", "reject", "track"):
            jump = (chain.upper(), "-j", f"{prefix}-{stage}-{chain}")
            if host.run(program, "--check", *jump, check=False).returncode:
                host.run(program, "--append", *jump, check=False)
