"""Root's work in a folder that an agent can write: no link is followed, and reads are capped."""

from __future__ import annotations

import errno
import os
import secrets
import stat
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from .host import Account, Host
from .pinned import in_pinned_folder, pinned

MAX_READ_BYTES = 1024 * 1024
MAX_DEPTH = 200
_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class UnusableFileError(Exception):
    """What stands at this name is not a small text file."""


class File(NamedTuple):
    content: bytes
    executable: bool = False


def _read(path: str, limit: int, folder: int | None = None) -> File | None:
    try:
        # Without O_NONBLOCK, a FIFO would hang the run.
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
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
        content = os.read(descriptor, min(found.st_size, limit) + 1)
    finally:
        os.close(descriptor)
    if len(content) > limit:
        raise UnusableFileError(f"is larger than {limit >> 20} MiB")
    return File(content, bool(found.st_mode & stat.S_IXUSR))


def read_small_file(path: str) -> str | None:
    """Only the last part of `path` may be under an agent's control."""
    with suppress(FileNotFoundError), in_pinned_folder(path) as name:
        if found := _read(name, MAX_READ_BYTES):
            return found.content.decode("utf-8", "surrogateescape")
    return None


def _open_top(path: str) -> int:
    with pinned(path, follow_last=False) as held:
        # A pinned name is itself a link, to what stood at `path`.
        return os.open(held, _OPEN_FOLDER if held == path else _OPEN_FOLDER & ~os.O_NOFOLLOW)


def _make_folder(name: str, parent: int) -> bool:
    try:
        os.mkdir(name, 0o700, dir_fd=parent)
    except FileExistsError:
        return False
    return True


@dataclass(frozen=True)
class Tree:
    """What lies below `top`, by relative names without `..`. Every part of a name may be under an agent's control."""

    host: Host
    top: str
    owner: Account

    def _enter(self, path: str, parent: int) -> int:
        """Open a folder that is made if need be."""
        name = os.path.basename(path)
        with suppress(FileNotFoundError):
            if not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
                aside = f"{name}.unusable-{time.time_ns()}"
                os.rename(name, aside, src_dir_fd=parent, dst_dir_fd=parent)
                self.host.warnings.append(f"{self.top}/{path} stood where a folder is needed, and is now {aside}.")
        is_new = _make_folder(name, parent)
        folder = os.open(name, _OPEN_FOLDER, dir_fd=parent)
        if is_new:
            os.fchown(folder, self.owner.uid, self.owner.gid)
            os.fchmod(folder, 0o755)
        return folder

    @contextmanager
    def _parent(self, name: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
        """The open folder that holds `name`, and the last part of that."""
        *parts, last = name.split("/")
        folder = _open_top(self.top)
        try:
            for count, part in enumerate(parts, 1):
                outer = folder
                path = "/".join(parts[:count])
                folder = self._enter(path, outer) if make else os.open(part, _OPEN_FOLDER, dir_fd=outer)
                os.close(outer)
            yield folder, last
        finally:
            os.close(folder)

    def read(self, name: str, limit: int) -> File | None:
        with suppress(FileNotFoundError, NotADirectoryError), self._parent(name) as (folder, last):
            return _read(last, limit, folder)
        return None

    def has_folder(self, name: str) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError), self._parent(f"{name}/"):
            return True
        return False

    def make_folder(self, name: str) -> None:
        with self._parent(f"{name}/", make=True):
            pass

    def move(self, name: str, to: str) -> None:
        with self._parent(name) as (source, old), self._parent(to, make=True) as (target, new):
            os.rename(old, new, src_dir_fd=source, dst_dir_fd=target)

    @contextmanager
    def creating(self, name: str, file: File) -> Iterator[None]:
        """The file is written first, and gets its name after the block, unless that name is taken by then."""
        temporary = f".clawfleet-{secrets.token_hex(8)}"
        with self._parent(name, make=True) as (folder, last):
            descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            try:
                with open(descriptor, "wb") as opened:
                    os.fchown(descriptor, self.owner.uid, self.owner.gid)
                    os.fchmod(descriptor, 0o755 if file.executable else 0o644)
                    opened.write(file.content)
                yield
                os.link(temporary, last, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
            finally:
                os.unlink(temporary, dir_fd=folder)

    def delete(self, name: str) -> None:
        with self._parent(name) as (folder, last):
            os.unlink(last, dir_fd=folder)

    def prune(self, name: str, spared: Container[str] = ()) -> None:
        """Remove the folders above `name` that are empty."""
        with suppress(OSError):
            while (name := os.path.dirname(name)) and name not in spared:
                with self._parent(name) as (folder, last):
                    os.rmdir(last, dir_fd=folder)


def replace_file(path: str, text: str, owner: Account) -> None:
    with in_pinned_folder(path) as name:
        temporary = f"{os.path.dirname(name)}/.clawfleet-{secrets.token_hex(8)}"
        with open(temporary, "xb") as file:
            os.fchown(file.fileno(), owner.uid, owner.gid)
            os.fchmod(file.fileno(), 0o644)
            file.write(text.encode("utf-8", "surrogateescape"))
        os.replace(temporary, name)


def move_aside(path: str, suffix: str) -> None:
    with in_pinned_folder(path) as name:
        os.rename(name, name + suffix)


def mend_owners(host: Host, top: str, owner: Account) -> None:
    """Give everything below `top` to `owner`. Modes stay as they are."""
    if not os.path.isdir(top):
        return
    descriptor = _open_top(top)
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
