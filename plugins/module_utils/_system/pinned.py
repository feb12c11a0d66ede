"""Root's way through folders that another user can write, such as the home of a gateway that was taken over.

A user's link is followed only to something that this user owns. What is reached is held open, so that swapping a part
of the path afterwards changes nothing.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MOST_LINKS = 40


class ForeignLinkError(PermissionError):
    def __init__(self, path: str, uid: int) -> None:
        super().__init__(
            f"{path} goes through a link of the user with uid {uid}, to something that this user does not own. "
            "Remove that link, or give it to root with chown --no-dereference if you made it."
        )


def _only_root_writes(folder: os.stat_result) -> bool:
    return folder.st_uid == 0 and not folder.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _open(path: str, *, follow_last: bool) -> int:
    here, parts, links = os.open("/", os.O_PATH), str(Path(path).absolute()).split("/")[::-1], 0
    planters: set[int] = set()
    try:
        while parts:
            if not (part := parts.pop()):
                continue
            inner = os.open(part, os.O_PATH | os.O_NOFOLLOW, dir_fd=here)
            if stat.S_ISLNK((found := os.fstat(inner)).st_mode) and (parts or follow_last):
                target = os.readlink("", dir_fd=inner)
                os.close(inner)
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
                if found.st_uid and not _only_root_writes(os.fstat(here)):
                    planters.add(found.st_uid)
                parts += target.split("/")[::-1]
                inner = os.open("/" if target.startswith("/") else ".", os.O_PATH, dir_fd=here)
            os.close(here)
            here = inner
        if strangers := planters - {os.fstat(here).st_uid}:
            raise ForeignLinkError(path, min(strangers))
        return os.dup(here)
    except OSError as error:
        if error.errno:
            error.filename = path
        raise
    finally:
        os.close(here)


@contextmanager
def pinned(path: str, *, follow_last: bool = True) -> Iterator[str]:
    """A name for what `path` leads to now. It holds for this process alone, and until the block ends."""
    # Only root has more to lose than a link's owner, and a controller need not have /proc.
    if os.geteuid():
        yield path
        return
    descriptor = _open(path, follow_last=follow_last)
    name = f"/proc/self/fd/{descriptor}"
    try:
        yield name
    except OSError as error:
        for key in ("filename", "filename2"):
            if f"{(shown := getattr(error, key))}/".startswith(f"{name}/"):
                setattr(error, key, path + shown.removeprefix(name))
        raise
    finally:
        os.close(descriptor)


@contextmanager
def in_pinned_folder(path: str) -> Iterator[str]:
    """For making, replacing or removing `path` itself."""
    folder, name = os.path.split(path.rstrip("/"))
    with pinned(folder or ".") as held:
        yield f"{held}/{name}"
