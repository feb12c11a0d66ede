"""Holds mount sources still while Docker reads them.

Docker resolves a source by name each time that a container starts, and an agent can put a link there before it does.
So each source is opened part by part, and what was opened is mounted in a folder that only root can change.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .names import PINS
from .policy import Mount
from .wire import RefusalError

_BIND, _RECURSIVE, _PRIVATE, _DETACH = 0x1000, 0x4000, 0x40000, 2
_MOST_LINKS = 8
_libc = ctypes.CDLL(None, use_errno=True)


def open_source(path: str, links: int = _MOST_LINKS) -> int:
    """A link is followed only where nobody but root could have put it, such as /home."""
    here, parts, only_roots = os.open("/", os.O_PATH), [part for part in path.split("/") if part], True
    try:
        for index, part in enumerate(parts):
            folder = os.fstat(here)
            only_roots &= folder.st_uid == 0 and not folder.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
            previous, here = here, os.open(part, os.O_PATH | os.O_NOFOLLOW, dir_fd=here)
            os.close(previous)
            if stat.S_ISLNK(os.fstat(here).st_mode):
                if not (only_roots and links):
                    raise RefusalError(f"the mount {path} goes through the link /{'/'.join(parts[: index + 1])}")
                target = os.path.join("/", *parts[:index], os.readlink("", dir_fd=here), *parts[index + 1 :])
                return open_source(target, links - 1)
        return os.dup(here)
    except OSError as error:
        raise RefusalError(f"the mount {path} cannot be opened: {error.strerror}") from error
    finally:
        os.close(here)


def _mount(source: str, target: str, flags: int) -> None:
    if _libc.mount(os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), target)


def _pin(source: str, pin: Path) -> None:
    descriptor = open_source(source)
    try:
        Path(PINS).mkdir(0o700, exist_ok=True)
        (pin.mkdir if stat.S_ISDIR(os.fstat(descriptor).st_mode) else pin.touch)()
        _mount(f"/proc/self/fd/{descriptor}", str(pin), _BIND | _RECURSIVE)
        # Otherwise unpinning would also unmount whatever is mounted below the source.
        _mount("none", str(pin), _PRIVATE | _RECURSIVE)
    finally:
        os.close(descriptor)


def _unpin(pin: Path) -> None:
    while not _libc.umount2(os.fsencode(pin), _DETACH):
        pass
    with contextlib.suppress(FileNotFoundError):
        (pin.rmdir if pin.is_dir() else pin.unlink)()


def unpin_all() -> None:
    """A broker that was killed may have left some."""
    for pin in Path(PINS).glob("*"):
        _unpin(pin)


@contextlib.contextmanager
def pinned(mounts: list[Mount], host_config: dict[str, Any]) -> Iterator[None]:
    """A running container holds its mounts itself, so a pin lasts for one call to Docker."""
    pins = {one["Target"]: Path(one["Source"]) for one in host_config.get("Mounts") or []}
    with contextlib.ExitStack() as stack:
        for mount in mounts:
            stack.callback(_unpin, pins[mount.target])
            _pin(mount.source, pins[mount.target])
        yield
