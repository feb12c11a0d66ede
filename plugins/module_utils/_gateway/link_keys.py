"""A token for each ordered pair of agents, which both gateways work out and nothing carries between them."""

from __future__ import annotations

import hashlib
import hmac
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._core.names import STATE_DIR, Form
from .._system.files import ensure_access, read_record, read_text, write_file
from .._system.host import ROOT, Host
from .unit import GATEWAY_TOKEN

KEY_PATH = f"{STATE_DIR}/link/key.pem"
# A rotation holds a second key: first the one to come, and after the switch the one to go.
NEXT_PATH, PREVIOUS_PATH = (f"{STATE_DIR}/link/{name}.pem" for name in ("next", "previous"))
RECORD = "link"
# In the secrets file, once a rotation has put it there. It renews local tokens under a gateway token that stays.
LOCAL_SALT = "pairs"
SPARE_TOKENS = "spareCredentials"
LINK_KEY = Form(r"MCowBQYDK2VuAyEA[A-Za-z0-9+/]{43}=", "another gateway's public_key, as this module returns it")
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")


def public_key(host: Host, path: str | None = None) -> str | None:
    """None unless there is a usable private key."""
    path = path or KEY_PATH
    if read_text(path) is None or not host.has_program("openssl"):
        return None
    lines = host.run("openssl", "pkey", "-in", path, "-passin", "pass:", "-pubout", check=False).stdout.splitlines()
    return next(filter(LINK_KEY.matches, lines), None)


def ensure_key(host: Host, path: str | None = None) -> str | None:
    path = path or KEY_PATH
    if public := public_key(host, path):
        ensure_access(host, path, 0o600, ROOT)
    elif host.change(path, "absent, or not a usable key", "a new key"):
        write_file(path, host.run("openssl", "genpkey", "-algorithm", "X25519").stdout, 0o600)
    return public or public_key(host, path)


def known_peers() -> dict[str, Any]:
    """The last known address and public key of each linked gateway, and its spare_key while it rotates."""
    peers: dict[str, Any] = read_record(RECORD).get("peers", {})
    return peers


def keys_of(peer: Mapping[str, Any]) -> list[str]:
    return [peer[key] for key in ("public_key", "spare_key") if peer.get(key)]


def with_keys(peer: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {"address": peer["address"], **dict(zip(("public_key", "spare_key"), dict.fromkeys(keys), strict=False))}


def _shared_secret(host: Host, own_path: str, peer_key: str) -> bytes:
    with tempfile.TemporaryDirectory(dir="/run") as scratch:
        peer, secret = Path(scratch, "peer"), Path(scratch, "secret")
        peer.write_text(f"-----BEGIN PUBLIC KEY-----\n{peer_key}\n-----END PUBLIC KEY-----\n", encoding="ascii")
        host.run("openssl", "pkeyutl", "-derive", "-inkey", own_path, "-peerkey", str(peer), "-out", str(secret))
        return secret.read_bytes()


def local_secret(secrets: Mapping[str, Any]) -> str:
    return f"{secrets[GATEWAY_TOKEN]}{secrets.get(LOCAL_SALT, '')}"


def pair_tokens(host: Host, wanted: Mapping[str, str | None], own_secret: str) -> dict[str, list[str]]:
    """For each name its token and then, during a rotation, the others that the far gateway may have arrived at.

    With a gateway whose key is unknown the token comes from our own secret, so that path stays closed.
    """
    peers = known_peers() if any(wanted.values()) and public_key(host) else {}
    own = [KEY_PATH, *(path for path in (NEXT_PATH, PREVIOUS_PATH) if peers and public_key(host, path))]
    shared = {
        name: [_shared_secret(host, path, key) for path in own for key in keys_of(peers[name])]
        for name in peers.keys() & set(wanted.values())
    }
    return {
        name: [
            hmac.new(secret, name.encode(), hashlib.sha256).hexdigest()
            for secret in shared.get(peer or "", [own_secret.encode()])
        ]
        for name, peer in wanted.items()
    }


def token_name(holder: Mapping[str, Any]) -> str | None:
    """Only under the key `token`, so that no name or prompt can be made to hold one."""
    found = isinstance(token := holder.get("token"), str) and _PLACEHOLDER.fullmatch(token)
    return found[1] if found else None


def with_tokens(value: Any, tokens: Mapping[str, Sequence[str]]) -> Any:
    """A receiver takes one token. A sender, which names the far gateway, tries them all."""
    if not isinstance(value, dict):
        return value
    filled = {name: with_tokens(inner, tokens) for name, inner in value.items()}
    if found := tokens.get(token_name(value) or ""):
        filled["token"], *spare = found
        if spare and "gateway" in value:
            filled[SPARE_TOKENS] = spare
    return filled
