"""What an entry of an agent's egress list means. Pure, and shared with the plan."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .errors import HostError

PUBLIC = "public"
WEB_PORTS = (80, 443)
_ENTRY = re.compile(r"(?:https?://)?(\*\.)?([^:/*]+?)\.?(?::(\d{1,5}))?/?", re.IGNORECASE | re.ASCII)
# The last label starts with a letter, so no spelling of an IP address is a domain.
_DOMAIN = re.compile(r"([a-z0-9_][a-z0-9_-]{0,62}\.)+[a-z][a-z0-9-]{0,62}")


@dataclass(frozen=True)
class Destination:
    domain: str
    subdomains: bool
    port: int | None

    @property
    def ports(self) -> tuple[int, ...]:
        return (self.port,) if self.port else WEB_PORTS

    def __str__(self) -> str:
        return f"{'*.' * self.subdomains}{self.domain}{f':{self.port}' if self.port else ''}"


def reachable(egress: Sequence[str], credential_hosts: Sequence[str]) -> list[str]:
    """A credential's hosts need no entry of their own."""
    return [PUBLIC] if PUBLIC in egress else list(dict.fromkeys([*egress, *credential_hosts]))


def parse_destination(entry: str) -> Destination:
    parts = _ENTRY.fullmatch(entry.strip())
    try:
        domain = parts[2].encode("idna").decode().lower() if parts else ""
    except UnicodeError:
        domain = ""
    if not parts or not _DOMAIN.fullmatch(domain) or not 0 < int(parts[3] or 1) < 2**16:
        raise HostError(f"{entry[:80]!r} is not a domain such as pypi.org, *.example.com or example.com:8443.")
    return Destination(domain, bool(parts[1]), int(parts[3]) if parts[3] else None)
