"""The SSH connection that this very run came in on."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .host import Host
from .network import interface_addresses, interface_towards


@dataclass(frozen=True)
class Session:
    client: str
    port: int
    interface: str | None


def _arrival(host: Host, client: str, server: str) -> str | None:
    """With source routing the way out to the client is not the way in, so the address that it dialled counts first."""
    holders = (name for name, found in interface_addresses(host).items() if server in found and name != "lo")
    return next(holders, None) or interface_towards(host, client)


def operator_session(host: Host) -> Session | None:
    """None for a local run. sudo drops SSH_CONNECTION, so it is looked for in our ancestors too."""
    pid = os.getpid()
    while pid > 1:
        for entry in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            if entry.startswith(b"SSH_CONNECTION="):
                client, _client_port, server, port = entry.decode().partition("=")[2].split()
                client, _sep, zone = client.removeprefix("::ffff:").partition("%")
                return Session(client, int(port), zone or _arrival(host, client, server.removeprefix("::ffff:")))
        pid = int(re.findall(rb"^PPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_bytes(), re.MULTILINE)[0])
    return None
