"""The import's only I/O: reading a config on the controller, and adding files to an inventory."""

from __future__ import annotations

import errno
import os
from contextlib import ExitStack
from pathlib import Path

from .._controller.new_files import holds, make_folder
from .draft import ImportRefusedError
from .source import ReadFile
from .text import VAULT


def local_reader(config: str) -> ReadFile:
    """The config itself may be a link to anywhere. What it includes must really be beside it."""

    def read(path: str, limit: int) -> bytes:
        real = Path(os.path.realpath(path, strict=True))
        if path != config and not real.is_relative_to(Path(config).parent.resolve()):
            raise OSError(errno.EPERM, "it is a link that leaves the config's folder")
        if not real.is_file():
            raise OSError(errno.EINVAL, "it is not a regular file")
        with real.open("rb") as file:
            return file.read(limit)

    return read


def missing_files(folder: Path, host: str, files: dict[str, str]) -> dict[str, str]:
    # Ansible reads a host's folder instead of its file, so ours would hide the one that is there.
    rivals = [folder / "host_vars" / f"{host}{suffix}" for suffix in (".yml", ".yaml", ".json")]
    there = {folder / name: text for name, text in files.items() if os.path.lexists(folder / name)}
    clashes = [path for path in rivals if path.is_file()]
    clashes += [path for path, text in there.items() if not holds(path, text)]
    if clashes:
        raise ImportRefusedError(
            f"An import never overwrites, and these are in its way: {', '.join(map(str, clashes))}. "
            "Move them, or choose another import_host or import_dir."
        )
    return {name: text for name, text in files.items() if folder / name not in there}


def create_files(folder: Path, files: dict[str, str]) -> None:
    """All of them or none."""
    with ExitStack() as undo:
        for name, text in files.items():
            path = folder / name
            make_folder(path.parent, undo)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if path.name == VAULT else 0o644)
            undo.callback(path.unlink)
            with os.fdopen(descriptor, "wb") as file:
                file.write(text.encode())
        undo.pop_all()
