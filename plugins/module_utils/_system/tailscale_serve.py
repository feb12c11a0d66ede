"""Tailscale Serve, at the root of a host's HTTPS port."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._core.config_keys import dig
from .._core.errors import HostError
from .files import json_object
from .host import Host, output_tail

PORT = 443
_ROOT = (f"--https={PORT}", "--set-path=/")


@dataclass(frozen=True)
class Serve:
    # The host's name in MagicDNS.
    name: str
    has_certificates: bool
    config: dict[str, Any]

    @property
    def root(self) -> dict[str, Any]:
        return dig(self.config, "Web", f"{self.name}:{PORT}", "Handlers", "/")

    @property
    def is_public(self) -> bool:
        return bool(dig(self.config, "AllowFunnel").get(f"{self.name}:{PORT}"))

    def obstacle(self, target: str) -> str | None:
        """What of someone else's would be lost if the root led to `target`. Other paths can stay beside it."""
        port = dig(self.config, "TCP", str(PORT))
        found = {
            "is open to the internet through Funnel": self.is_public,
            "is held by a running `tailscale serve`": any(
                dig(session, "TCP", str(PORT)) for session in dig(self.config, "Foreground").values()
            ),
            "is served, but not as HTTPS": port and not port.get("HTTPS"),
            "already serves something else": self.root and self.root.get("Proxy") != target,
        }
        return next((what for what, holds in found.items() if holds), None)


def read_serve(host: Host) -> Serve | None:
    """None unless the host is connected to its tailnet."""
    if not host.has_program("tailscale"):
        return None
    status = json_object(host.run("tailscale", "status", "--json", "--peers=false", check=False).stdout)
    if status.get("BackendState") != "Running":
        return None
    name = status["Self"]["DNSName"].rstrip(".")
    config = json_object(host.run("tailscale", "serve", "status", "--json").stdout)
    return Serve(name, name in (status.get("CertDomains") or []), config)


def start_serving(host: Host, target: str) -> None:
    done = host.run("tailscale", "serve", "--bg", "--yes", *_ROOT, target, check=False, timeout=60)
    # It also ends with 0 after it has only said how to turn Serve on.
    if done.returncode or not (now := read_serve(host)) or now.root.get("Proxy") != target:
        raise HostError(
            f"`tailscale serve` failed. If it cannot serve a socket, upgrade Tailscale.\n{output_tail(done)}"
        )


def stop_serving(host: Host) -> None:
    host.run("tailscale", "serve", "--yes", *_ROOT, "off")
