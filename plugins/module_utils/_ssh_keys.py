"""ssh-keygen."""

from __future__ import annotations

import os
import tempfile

from ._files import ensure_access, read_text, staged
from ._host import Account, Host

_KEY_TYPE = "ssh-ed25519"


def ensure_private_key(host: Host, path: str, owner: Account) -> str | None:
    """Make the key unless a usable one is there, and return its public half. None under --check, for a new key."""
    existing = read_text(path)
    public = _public_half(host, existing) if existing else None
    if public:
        ensure_access(host, path, 0o600, owner)
        return public
    if not host.change(path, "absent" if existing is None else "not a usable key", "a new key"):
        return None
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as scratch:
        host.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", f"{scratch}/key")
        os.chown(f"{scratch}/key", owner.uid, owner.gid)
        os.replace(f"{scratch}/key", path)
    return _public_half(host, read_text(path) or "")


def _public_half(host: Host, private: str) -> str | None:
    # From a copy, because ssh-keygen refuses a file whose mode has drifted, and that is no reason for a new key.
    with staged("/run/key", private, 0o600) as copy:
        words = host.run("ssh-keygen", "-y", "-P", "", "-f", copy, check=False).stdout.split()
    return " ".join(words[:2]) if words[:1] == [_KEY_TYPE] else None
