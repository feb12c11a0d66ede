"""The controller's folder of archives, and what a host's plan says is to be in one."""

from __future__ import annotations

import json
import time
from pathlib import Path

from ansible import constants

from ...module_utils._archive import reader
from ...module_utils._core.errors import HostError
from ...module_utils._core.names import ascii_name, digest
from ...module_utils._system.files import read_text, write_file
from ...module_utils._system.host import own_account
from .._inventory.model import Data


def _name(scope: Data, stamp: str) -> str:
    return f"{scope['fleet']}.{ascii_name(scope['name'], 64)}.{stamp}.tar.gz"


def new_name(scope: Data) -> str:
    return _name(scope, time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()))


def archives(folder: Path, scope: Data) -> list[Path]:
    """The host's, oldest first."""
    return sorted(folder.glob(_name(scope, f"{'[0-9]' * 8}T{'[0-9]' * 6}Z")))


def choose(source: Path, scope: Data) -> Path:
    if source.is_file():
        return source
    if not (found := archives(source, scope)):
        raise HostError(
            f"There is no backup of {scope['name']} in {source}. Set backup_dir to the folder, or restore_file to one."
        )
    return found[-1]


def verified_manifest(archive: Path) -> Data:
    """An archive is read through once in a run. Its host verifies what arrives in any case."""
    found = archive.stat()
    identity = digest(repr((str(archive), found.st_ino, found.st_size, found.st_ctime_ns)), 32)
    kept = f"{constants.DEFAULT_LOCAL_TMP}/clawfleet-manifest-{identity}.json"
    if not (text := read_text(kept)):
        text = json.dumps(reader.read(str(archive)))
        write_file(kept, text, 0o600, own_account())
    manifest: Data = json.loads(text)
    return manifest


def prune(folder: Path, scope: Data, keep: int) -> list[str]:
    old = archives(folder, scope)[:-keep] if keep else []
    for path in old:
        path.unlink()
    return [str(path) for path in old]
