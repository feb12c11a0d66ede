"""What a credential's hosts and its rules mean. Pure, and shared with the plan."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .egress_rules import PUBLIC, parse_destination
from .errors import HostError
from .names import Form

HTTPS_PORT = 443
# Not TRACE, which a server answers with the request's own headers.
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
EVERYTHING = "/*"
GIT_USER = "x-access-token"
USER = Form(r"[\w.@+-]{1,128}", "up to 128 letters, digits and _.@+-")
PLACEHOLDER = Form(r"[A-Za-z0-9][\w-]{15,127}", "16 to 128 letters, digits, hyphens and underscores")
HEADER = Form(
    r"(?!(?i:host|connection|upgrade|expect|te|trailer|keep-alive|(content|transfer|proxy|clawfleet)-.*)$)"
    r"[A-Za-z][\w-]{0,63}",
    "the name of a header that can hold a token, such as X-Api-Key",
)
_RULE = re.compile(r"(?:([A-Za-z]+(?:, ?[A-Za-z]+)*) +)?(/(?:[\w.~@:+=,/-]|%[2-7][0-9A-Fa-f]){0,500})(\*)?", re.ASCII)
_NEVER_SENT = re.compile(r"(/|%2f)(\.|%2e){2}|%25|%5c", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Server:
    name: str
    port: int

    def __str__(self) -> str:
        """As in a URL."""
        return self.name if self.port == HTTPS_PORT else f"{self.name}:{self.port}"


@dataclass(frozen=True)
class Rule:
    methods: tuple[str, ...]
    path: str
    is_prefix: bool

    def __str__(self) -> str:
        methods = "" if self.methods == METHODS else f"{','.join(self.methods)} "
        return f"{methods}{self.path}{'*' * self.is_prefix}"


def parse_server(entry: str) -> Server:
    found = parse_destination(entry)
    if found.subdomains:
        raise HostError(f"{entry[:80]!r} stands for many hosts, and a credential needs each one's name.")
    if found.port == 80 or entry.strip().lower().startswith("http://"):
        raise HostError(f"{entry[:80]!r} is plain HTTP, and a credential goes only over HTTPS.")
    return Server(found.domain, found.port or HTTPS_PORT)


def parse_rule(entry: str) -> Rule:
    if not (parts := _RULE.fullmatch(entry.strip())):
        raise HostError(f"{entry[:80]!r} is not a path with methods before it or a * after it.")
    if _NEVER_SENT.search(parts[2]):
        raise HostError(f"{entry[:80]!r} holds .., %25 or %5C, and no such path gets a credential.")
    named = set(re.findall(r"\w+", parts[1].upper())) if parts[1] else set(METHODS)
    if unknown := named.difference(METHODS):
        raise HostError(f"{min(unknown)[:20]} is not one of the methods {', '.join(METHODS)}.")
    methods = tuple(method for method in METHODS if method in named or (method == "HEAD" and "GET" in named))
    return Rule(methods, parts[2], bool(parts[3]))


def is_in_egress(server: Server, egress: list[str]) -> bool:
    return PUBLIC in egress or any(
        server.port in entry.ports
        and (server.name.endswith(f".{entry.domain}") if entry.subdomains else server.name == entry.domain)
        for entry in map(parse_destination, egress)
    )
