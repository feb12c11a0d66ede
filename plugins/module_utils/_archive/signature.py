"""A host's signature on an archive. Anyone can encrypt to the owner's public key, so only this says who made one.

The archive's name is the signature's namespace. It therefore holds for one fleet, one host and one time.
"""

from __future__ import annotations

import os
import subprocess

from .._core.errors import HostError
from .._core.names import CONFIG_DIR
from .naming import SIGNATURE
from .programs import complaint, located

# It is in no archive: a replacement makes its own.
KEY_PATH = f"{CONFIG_DIR}/backup/signing-key"


def _ssh_keygen(content: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    with open(content, "rb") as file:
        return subprocess.run([located("ssh-keygen"), "-Y", *arguments], stdin=file, capture_output=True, check=False)


def sign(content: str, name: str) -> str:
    done = _ssh_keygen(content, "sign", "-f", KEY_PATH, "-n", name)
    if done.returncode:
        raise HostError(f"The archive could not be signed: {complaint(done.stderr)}. Run site.yml.")
    return done.stdout.decode()


def is_signed_by(archive: str, owner: str, signers: str) -> bool:
    """`signers` is a file in ssh-keygen's format for allowed signers."""
    name = os.path.basename(archive)
    return not _ssh_keygen(
        archive, "verify", "-f", signers, "-I", owner, "-n", name, "-s", archive + SIGNATURE
    ).returncode
