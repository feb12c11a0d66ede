"""Archives of a gateway's state that stay on its host, for the moment before something risky."""

from __future__ import annotations

import glob
import shutil
from collections.abc import Iterable, Sequence

from .._core.names import STATE_DIR
from .._system.files import ensure_folder
from .._system.host import Host
from . import writer as archive_writer
from .state_folder import StateFolder

FOLDER = f"{STATE_DIR}/backups"


def archive_path(name: str) -> str:
    return f"{FOLDER}/{name}.tar.gz"


def save(host: Host, name: str, state: str, *, workspaces: Sequence[str] = (), also: Iterable[str] = ()) -> str:
    """Archive the state folder, the workspaces, and the files or folders in `also`. It replaces one of that name."""
    path = archive_path(name)
    ensure_folder(host, FOLDER, 0o700)
    if host.change(f"backup of {state}", "absent", path):
        for abandoned in glob.glob(f"{FOLDER}/.draft-*"):
            shutil.rmtree(abandoned)
        archive_writer.write(host, path, [state, *workspaces, *also], {}, StateFolder(state, workspaces))
    return path
