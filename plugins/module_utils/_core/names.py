"""What each kind of name may look like, and the names and paths that we derive.

Text reaches a unit, rule, Dockerfile or ssh config only after it matched one of these forms.
"""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from .errors import HostError

DEFAULT_FLEET = "fleet"
MARK = "Managed by clawfleet.sandbox"
CONFIG_DIR = "/etc/clawfleet"
STATE_DIR = "/var/lib/clawfleet"
SSH_DIR = f"{STATE_DIR}/ssh"
SSH_MOUNT = "/opt/agent-ssh"
PLUGIN_ID = "clawfleet"
PLUGIN_DIR = "/opt/clawfleet/plugin"
DEFAULT_LINK_PORT = 18790
DEFAULT_EGRESS_PORT = 13128
PROXY_USER = "clawfleet-egress"
AGENTS_GROUP = "clawfleet-agents"
AGENTS_HOMES = "/home/clawfleet"
INTERFACE_PREFIX = "claw-"
CONTAINER_PREFIX = "clawfleet-"
FINGERPRINT_VARIABLE = "CLAWFLEET_SANDBOX"
FLEET_LABEL = "clawfleet.fleet"


@dataclass(frozen=True)
class Form:
    pattern: str
    description: str

    def matches(self, text: str) -> bool:
        return re.fullmatch(self.pattern, text, re.ASCII) is not None


FLEET_NAME = Form(r"[a-z][a-z0-9-]{0,15}", "up to 16 lower-case letters, digits and hyphens, starting with a letter")
AGENT_ID = Form(r"[a-z0-9][a-z0-9_-]{0,63}", "up to 64 lower-case letters, digits, hyphens and underscores")
LABEL = Form(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", "up to 100 letters, digits, dots, hyphens and underscores")
USER_NAME = Form(r"[a-z_][a-z0-9_-]{0,31}", "an account name: up to 32 lower-case letters, digits, - and _")
INTERFACE = Form(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,14}", "an interface name of up to 15 characters")
HOST_ADDRESS = Form(r"[A-Za-z0-9]([A-Za-z0-9.-]{0,251}[A-Za-z0-9])?", "an IPv4 address or a host name")
TAILNET_ADDRESS = Form(
    r"100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])(\.(25[0-5]|2[0-4]\d|1?[1-9]?\d|10\d)){2}", "a tailnet IPv4 address"
)
PATH = Form(r"(/(?!\.\.?(/|$))[A-Za-z0-9_.@+-]+)+", "an absolute path of letters, digits and _.@+-")
URL = Form(r"https?://[\w.~:\[\]-]+(/[\w.~%+/-]*)?", "an http or https URL with no password or query")
PACKAGE = Form(r"[a-z0-9][a-z0-9+.-]+(=[A-Za-z0-9+.:~-]+)?", "a Debian package name, with =version if you like")
IMAGE = Form(r"[a-z0-9][\w./:-]{0,254}(@sha256:[0-9a-f]{64})?", "an image reference such as debian:trixie-slim")
SUITE = Form(r"[a-z]{2,20}", "a release's code name, such as trixie")
TAG = Form(r"tag:[A-Za-z][A-Za-z0-9-]{0,62}", "a Tailscale tag such as tag:clawfleet-gateway")
VERSION = Form(r"\d+(\.\d+){2}", "a version such as 24.16.0")
SHA256 = Form(r"[0-9a-f]{64}", "a SHA-256 sum: 64 hex digits")
KEY_FINGERPRINT = Form(r"[0-9A-Fa-f]{40}", "an OpenPGP fingerprint: 40 hex digits")
VARIABLE = Form(r"[A-Za-z_]\w{0,127}", "an environment variable's name")
PUBLIC_KEY = Form(
    r"(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(256|384|521)) AAAA[A-Za-z0-9+/]{40,3000}={0,2}( [^\r\n]*)?",
    "one line of a .pub file, such as `ssh-ed25519 AAAA...`",
)


def require(form: Form, text: str | None, option: str) -> str:
    if text is None or not form.matches(text):
        raise HostError(f"{option} must be {form.description}, not {text!r}.")
    return text


def require_port(port: int | None, option: str, lowest: int = 1) -> int:
    if port is None or not lowest <= port <= 65535:
        raise HostError(f"{option} must be a port from {lowest} to 65535, not {port!r}.")
    return port


def bare_public_key(text: str | None, option: str) -> str:
    """The key's type and body, without its comment."""
    if text and "PRIVATE KEY" in text:
        raise HostError(f"{option} holds a private key. Give the line of its .pub file.")
    return " ".join(require(PUBLIC_KEY, text and text.strip(), option).split()[:2])


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def ascii_name(text: str, limit: int) -> str:
    """Any text as a short ASCII name. Where letters are lost, a digest keeps different texts apart."""
    lowered = text.lower()
    if len(lowered) <= limit and AGENT_ID.matches(lowered):
        return lowered
    stem = re.sub(r"[^a-z0-9]+", "-", lowered).strip("-")[: limit - 9].rstrip("-")
    return f"{stem or 'x'}-{digest(lowered, 8)}"


def network_name(agent: str) -> str:
    return f"clawfleet-{agent}"


def interface_name(agent: str) -> str:
    return INTERFACE_PREFIX + digest(agent, 10)


def header(fleet: str | None = None) -> str:
    """The first line of each file that we write. Files that all fleets on a host share name none."""
    return f"# {MARK}{f' for fleet {fleet}' if fleet else ''}. Edits are overwritten.\n"


def fleet_in(text: str) -> str | None:
    found = re.match(rf"# {re.escape(MARK)} for fleet ({FLEET_NAME.pattern})\.", text)
    return found[1] if found else None
