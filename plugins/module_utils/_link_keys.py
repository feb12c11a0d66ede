"""A token for each ordered pair of agents, which both gateways work out and nothing carries between them."""

from __future__ import annotations

import hashlib
import hmac
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._files import ensure_access, read_record, read_text, write_file
from ._host import ROOT, Host
from ._names import STATE_DIR, Form

KEY_PATH = f"{STATE_DIR}/link/key.pem"
RECORD = "link"
LINK_KEY = Form(r"MCowBQYDK2VuAyEA[A-Za-z0-9+/]{43}=", "another gateway's public_key, as this module returns it")
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")


def public_key(host: Host) -> str | None:
    """None unless there is a usable private key."""
    if read_text(KEY_PATH) is None or not host.has_program("openssl"):
        return None
    lines = host.run("openssl", "pkey", "-in", KEY_PATH, "-passin", "pass:", "-pubout", check=False).stdout.splitlines()
    return next(filter(LINK_KEY.matches, lines), None)


def ensure_key(host: Host) -> str | None:
    if public := public_key(host):
        ensure_access(host, KEY_PATH, 0o600, ROOT)
    elif host.change(KEY_PATH, "absent, or not a usable key", "a new key"):
        write_file(KEY_PATH, host.run("openssl", "genpkey", "-algorithm", "X25519").stdout, 0o600)
    return public or public_key(host)


def known_peers() -> dict[str, Any]:
    """The last known address and public key of each linked gateway."""
    peers: dict[str, Any] = read_record(RECORD).get("peers", {})
    return peers


def _shared_secret(host: Host, peer_key: str) -> bytes:
    with tempfile.TemporaryDirectory(dir="/run") as scratch:
        peer, secret = Path(scratch, "peer"), Path(scratch, "secret")
        peer.write_text(f"-----BEGIN PUBLIC KEY-----\n{peer_key}\n-----END PUBLIC KEY-----\n", encoding="ascii")
        host.run("openssl", "pkeyutl", "-derive", "-inkey", KEY_PATH, "-peerkey", str(peer), "-out", str(secret))
        return secret.read_bytes()


def pair_tokens(host: Host, wanted: Mapping[str, str | None], own_secret: str) -> dict[str, str]:
    """With a gateway whose key is unknown the token comes from our own secret, so that path stays closed."""
    peers = known_peers() if any(wanted.values()) and public_key(host) else {}
    shared = {name: _shared_secret(host, peers[name]["public_key"]) for name in peers.keys() & set(wanted.values())}
    return {
        name: hmac.new(shared.get(peer or "", own_secret.encode()), name.encode(), hashlib.sha256).hexdigest()
        for name, peer in wanted.items()
    }


def with_tokens(value: Any, tokens: Mapping[str, str], key: str = "") -> Any:
    """Only under the key `token`, so that no name or prompt can be made to hold one."""
    if isinstance(value, dict):
        return {name: with_tokens(inner, tokens, name) for name, inner in value.items()}
    found = key == "token" and isinstance(value, str) and _PLACEHOLDER.fullmatch(value)
    return tokens.get(found[1], value) if found else value
