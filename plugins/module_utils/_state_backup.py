"""Archives of a gateway's state that stay on its host, for the moment before something risky."""

from __future__ import annotations

import glob
import shutil
from collections.abc import Callable, Iterable, Sequence

from . import _archive_writer
from ._archive import is_within
from ._files import ensure_folder
from ._host import Host
from ._names import STATE_DIR

FOLDER = f"{STATE_DIR}/backups"


def out_of_agents_reach(state: str, workspaces: Sequence[str] = ()) -> Callable[[str], bool]:
    """OpenClaw keeps workspaces, and sandboxes' copies of them, in its state folder too."""

    def is_trusted(path: str) -> bool:
        folders = path.removeprefix(state).split("/")[1:-1]
        # An agent's id may be any word.
        named = folders[2:] if folders[:1] == ["agents"] else folders
        return (
            is_within(path, state)
            and not any(name.startswith(("workspace", "sandbox")) for name in named)
            and not any(is_within(path, workspace) for workspace in workspaces)
        )

    return is_trusted


def archive_path(name: str) -> str:
    return f"{FOLDER}/{name}.tar.gz"


def save(host: Host, name: str, state: str, *, workspaces: Sequence[str] = (), also: Iterable[str] = ()) -> str:
    """Archive the state folder, the workspaces, and the files or folders in `also`. It replaces one of that name."""
    path = archive_path(name)
    ensure_folder(host, FOLDER, 0o700)
    if host.change(f"backup of {state}", "absent", path):
        for abandoned in glob.glob(f"{FOLDER}/.draft-*"):
            shutil.rmtree(abandoned)
        _archive_writer.write(host, path, [state, *workspaces, *also], {}, out_of_agents_reach(state, workspaces))
    return path
