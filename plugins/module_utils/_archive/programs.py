"""The programs that backups need, on a host or on the controller."""

from __future__ import annotations

import os
import shutil

from .._core.errors import HostError
from .._system.host import SYSTEM_PATH

_PACKAGES = {"age-keygen": "age", "ssh-keygen": "openssh-client"}


def located(name: str) -> str:
    if found := shutil.which(name, path=f"{SYSTEM_PATH}:{os.environ.get('PATH', '')}"):
        return found
    package = _PACKAGES.get(name, name)
    raise HostError(f"{name} is not installed on {os.uname().nodename}. Install it, as with `apt install {package}`.")


def complaint(output: bytes) -> str:
    """What a program said, as the end of a sentence of ours."""
    lines = [line for line in output.decode(errors="replace").splitlines() if line.strip() and "filippo.io" not in line]
    return " ".join(lines[-1].split()).rstrip(".") if lines else "it gave no reason"
