"""Root's work in a folder that an agent can write: no link is followed, and reads are capped."""

from __future__ import annotations

import errno
import os
import secrets
import stat

from .host import Account, Host

MAX_READ_BYTES = 1024 * 1024
MAX_DEPTH = 200
_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class UnusableFileError(Exception):
    """What stands at this name is not a small text file."""


def read_small_file(path: str) -> str | None:
    """Only the last part of `path` may be under an agent's control."""
    try:
        # Without O_NONBLOCK, a FIFO would hang the run.
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return None
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENXIO):
            raise UnusableFileError("is not a regular file") from error
        raise
    try:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode) or found.st_nlink > 1:
            raise UnusableFileError("is not a regular file with one name")
        content = os.read(descriptor, MAX_READ_BYTES + 1)
    finally:
        os.close(descriptor)
    if len(content) > MAX_READ_BYTES:
        raise UnusableFileError("is larger than 1 MiB")
    return content.decode("utf-8", "surrogateescape")


def replace_file(path: str, text: str, owner: Account) -> None:
    temporary = f"{os.path.dirname(path)}/.clawfleet-{secrets.token_hex(8)}"
    with open(temporary, "xb") as file:
        os.fchown(file.fileno(), owner.uid, owner.gid)
        os.fchmod(file.fileno(), 0o644)
        file.write(text.encode("utf-8", "surrogateescape"))
    os.replace(temporary, path)


def mend_owners(host: Host, top: str, owner: Account) -> None:
    """Give everything below `top` to `owner`. Modes stay as they are."""
    if not os.path.isdir(top):
        return
    descriptor = os.open(top, _OPEN_FOLDER)
    mended: list[str] = []
    try:
        _walk(host, descriptor, top, owner, mended, depth=0)
    finally:
        os.close(descriptor)
    if mended:
        shown = "\n".join(repr(path) for path in mended[:20])
        host.change(f"owners in {top}", f"{len(mended)} not owned by {owner.name}:\n{shown}", f"all {owner.name}'s")


def _walk(host: Host, folder: int, path: str, owner: Account, mended: list[str], depth: int) -> None:
    device = os.fstat(folder).st_dev
    for name in os.listdir(folder):
        try:
            # O_PATH pins the very file that we look at, whatever is renamed meanwhile.
            entry = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
        except FileNotFoundError:
            continue
        try:
            found = os.fstat(entry)
            is_folder = stat.S_ISDIR(found.st_mode)
            if found.st_dev != device or not (is_folder or stat.S_ISREG(found.st_mode)):
                continue
            if found.st_uid != owner.uid:
                if not is_folder and found.st_nlink > 1:
                    host.warnings.append(f"{path + '/' + name!r} is a hard link to another user's file. Left alone.")
                    continue
                mended.append(f"{path}/{name}")
                if not host.check_mode:
                    os.chown(f"/proc/self/fd/{entry}", owner.uid, owner.gid)
            if is_folder and depth < MAX_DEPTH:
                child = os.open(".", _OPEN_FOLDER, dir_fd=entry)
                try:
                    _walk(host, child, f"{path}/{name}", owner, mended, depth + 1)
                finally:
                    os.close(child)
        finally:
            os.close(entry)
