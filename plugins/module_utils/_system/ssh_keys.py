"""ssh-keygen, and the names of an agent's keys."""

from __future__ import annotations

import base64
import os
import re
import tempfile

from .._core.names import SSH_MOUNT
from .files import ensure_access, read_text, staged
from .host import Account, Host

KEY = "id_ed25519"
# Only during a rotation.
NEXT_KEY = f"{KEY}.next"
_KEY_TYPE = "ssh-ed25519"
# Exactly what ensure_private_key has ssh-keygen write: no cipher, one key, its check twice, and no comment.
_ARMOUR = re.compile(
    r"-----BEGIN OPENSSH PRIVATE KEY-----\n((?:[A-Za-z0-9+/]{70}\n){4}[A-Za-z0-9+/]{32}\n)"
    r"-----END OPENSSH PRIVATE KEY-----\n"
)
_LAYOUT = re.compile(
    rb"openssh-key-v1\0(?:\0{3}\x04none){2}\0{7}\x01\0{3}\x33(?P<public>\0{3}\x0bssh-ed25519\0{3}\x20(?P<point>.{32}))"
    rb"\0{3}\x88(?P<check>.{4})(?P=check)(?P=public)\0{3}\x40.{32}(?P=point)\0{4}\x01\x02\x03\x04\x05",
    re.DOTALL,
)


def ensure_private_key(host: Host, path: str, owner: Account) -> str | None:
    """Make the key unless a usable one is there, and return its public half. None under --check, for a new key."""
    if public := public_key_of(host, path):
        ensure_access(host, path, 0o600, owner)
        return public
    if not host.change(path, "absent" if read_text(path) is None else "not a usable key", "a new key"):
        return None
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as scratch:
        host.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", f"{scratch}/key")
        os.chown(f"{scratch}/key", owner.uid, owner.gid)
        os.replace(f"{scratch}/key", path)
    return public_key_of(host, path)


def public_key_of(host: Host, path: str) -> str | None:
    if not (private := read_text(path)):
        return None
    # Every run reads every agent's key, so those of our own making cost no process.
    if (armoured := _ARMOUR.fullmatch(private)) and (key := _LAYOUT.fullmatch(base64.b64decode(armoured[1]))):
        return f"{_KEY_TYPE} {base64.b64encode(key['public']).decode()}"
    # From a copy, because ssh-keygen refuses a file whose mode has drifted, and that is no reason for a new key.
    with staged("/run/key", private, 0o600) as copy:
        words = host.run("ssh-keygen", "-y", "-P", "", "-f", copy, check=False).stdout.split()
    return " ".join(words[:2]) if words[:1] == [_KEY_TYPE] else None


def with_identities(config: str, folder: str) -> str:
    """An agent's ssh config, which offers the next key too for as long as there is one."""
    line = f"    IdentityFile {SSH_MOUNT}/{NEXT_KEY}\n"
    return config.replace(line, "") + (line if os.path.exists(f"{folder}/{NEXT_KEY}") else "")
