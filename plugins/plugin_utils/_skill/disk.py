"""Writing a skill's files: all or none, and never over anything."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path

from ...module_utils._system.files import staged
from ...module_utils._system.host import own_account
from .._controller.new_files import holds, make_folder
from .request import Request


def in_the_way(files: dict[Path, str]) -> list[Path]:
    """A link is in the way wherever it leads."""
    return [
        path
        for path, text in files.items()
        if os.path.realpath(path) != str(path) or (os.path.lexists(path) and not holds(path, text))
    ]


def create(request: Request, files: dict[Path, str]) -> None:
    operator = own_account()
    with ExitStack() as undo:
        for path, text in files.items():
            make_folder(path.parent, undo)
            with staged(str(path), text, 0o755 if text.startswith("#!") else 0o644, operator) as finished:
                # Unlike a rename, this fails if something has taken the name meanwhile.
                os.link(finished, path)
            undo.callback(path.unlink)
        if request.workspace and not request.workspace.exists():
            make_folder(request.workspace, undo)
            if operator.uid == 0:
                os.chown(request.workspace, request.uid, request.gid)
        undo.pop_all()
