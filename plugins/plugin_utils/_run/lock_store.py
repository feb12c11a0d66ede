"""Writing locks into an inventory."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ...module_utils._core import lock_files
from ...module_utils._core.errors import HostError
from ...module_utils._system.files import read_text, write_file
from ...module_utils._system.host import Host, own_account
from .._inventory.locks import own_folder

_NO_HOSTS = """\
---
# Ansible warns of a folder in an inventory in which it can read no file. The locks are in the folders beside this.
all: {}
"""


def save_locks(controller: Host, locks: Path, version: str, files: Mapping[str, str], specs: list[str]) -> None:
    """A release counts as locked once its facts are there, so they go last."""
    order = [lock_files.MANIFEST, lock_files.PACKAGES, lock_files.CONFIG_KEYS, *map(lock_files.pin_file, specs)]
    order.append(lock_files.FACTS)
    # They may come from a gateway, which must not choose what is written here.
    if strange := sorted(files.keys() - set(order)):
        raise HostError(f"The answer has a file that no lock has: {strange[0]!r}.")
    texts = {own_folder(locks, version) / name: files[name] for name in order if name in files}
    for path, text in {locks / "no-hosts.yml": _NO_HOSTS, **texts}.items() if texts else ():
        old = read_text(str(path))
        if old != text and controller.change(str(path), "absent" if old is None else "an earlier lock", "locked"):
            write_file(str(path), text, owner=own_account())
