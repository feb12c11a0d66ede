"""Which of the controller's folders a skill may be given. Unlike a gateway's, these can be looked into."""

from __future__ import annotations

import os
from pathlib import Path

from ...module_utils._core.mounts import CREDENTIAL_NAMES, SYSTEM_FOLDERS, overlap, system_folder_reason

MAX_ENTRIES = 500_000
# Projects have a .config or a .cargo of their own, so deep in a folder only these count.
_TELLTALES = {".aws", ".gnupg", ".kube", ".netrc", ".ssh", "docker.sock", "openclaw.json"}
_STATE, _OPEN_PARTS_OF_STATE = ".openclaw", ("sandbox", "skills", "workspace")
_ROOTS_HOME = "/root"


def _place_reason(path: Path) -> str | None:
    home = Path(os.path.realpath(Path.home()))
    if home.is_relative_to(path):
        return "it would expose your home"
    # Dotfiles are often links to another place, and so is /etc on macOS.
    for forbidden in (*(f"{home}/{name}" for name in sorted(CREDENTIAL_NAMES)), *SYSTEM_FOLDERS):
        if forbidden != _ROOTS_HOME and overlap(str(path), os.path.realpath(forbidden)):
            return f"it would expose {forbidden}"
    states = (Path(os.path.realpath(home / _STATE)), *(one for one in (path, *path.parents) if one.name == _STATE))
    for state in filter(path.is_relative_to, states):
        if not str(path.relative_to(state)).startswith(_OPEN_PARTS_OF_STATE):
            return "it would expose OpenClaw's own files"
    return None


def _contents_reason(path: Path) -> str | None:
    waiting, count = [str(path)], 0
    while waiting:
        folder = waiting.pop()
        try:
            entries = list(os.scandir(folder))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            return f"{folder!r} cannot be looked into ({error.strerror})"
        if (count := count + len(entries)) > MAX_ENTRIES:
            return f"it holds more than {MAX_ENTRIES} files, too many to look through"
        for entry in entries:
            if entry.name in _TELLTALES:
                return f"it would expose {entry.path!r}"
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            elif not entry.is_symlink() and not entry.is_file():
                # A read-only mount does not stop anyone from using these.
                return f"{entry.path!r} is a socket, a pipe or a device"
    return None


def forbidden_reason(path: Path) -> str | None:
    """`path` is absolute, and has no link in it."""
    # Root's projects are as fit as anyone's.
    judged = Path("/home/root", *path.parts[2:]) if path.is_relative_to(_ROOTS_HOME) else path
    return system_folder_reason(str(judged)) or _place_reason(path) or _contents_reason(path)
