"""For those that add files to a user's folder on the controller: all or none, and never over anything."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path


def holds(path: Path, text: str) -> bool:
    wanted = text.encode()
    return path.is_file() and path.stat().st_size == len(wanted) and path.read_bytes() == wanted


def make_folder(folder: Path, undo: ExitStack) -> None:
    for path in (*reversed(folder.parents), folder):
        if not path.is_dir():
            path.mkdir()
            undo.callback(path.rmdir)
