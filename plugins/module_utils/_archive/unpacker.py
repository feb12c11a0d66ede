"""Puts an archive's roots in place. All is unpacked where only root can reach, and then renamed."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tarfile
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from .._system import acl
from .._system.files import holds_files, make_parents
from .._system.host import Account, Host
from . import reader


def is_occupied(root: str) -> bool:
    return holds_files(root) if os.path.isdir(root) else os.path.exists(root)


def _move_contents(source: str, target: str, *, but: str = "") -> None:
    for name in set(os.listdir(source)) - {but, "lost+found"}:
        os.rename(f"{source}/{name}", f"{target}/{name}")


class _Place:
    """One root, with a private folder on its file system for the new content, and then for the old."""

    def __init__(self, root: str) -> None:
        self.path = os.path.realpath(root)
        # On an overlay file system a file can look like a mount point.
        self.volume = os.stat(self.path) if os.path.isdir(self.path) and os.path.ismount(self.path) else None
        self.swapped = False
        make_parents(self.path)
        # A mounted volume cannot be renamed, so the work is done inside it, with everyone else shut out.
        if self.volume:
            os.chown(self.path, 0, -1)
            os.chmod(self.path, 0o700)
        folder, name = (self.path, "") if self.volume else os.path.split(self.path)
        self.private = tempfile.mkdtemp(dir=folder, prefix=f"{name}.before-restore-{time.strftime('%Y%m%d')}-")
        acl.write(self.private, {})
        self.new, self.old = f"{self.private}/new", f"{self.private}/old"

    def swap(self) -> None:
        if self.volume:
            os.mkdir(self.old)
            _move_contents(self.path, self.old, but=os.path.basename(self.private))
            _move_contents(self.new, self.path)
        else:
            if os.path.lexists(self.path):
                os.rename(self.path, self.old)
            os.rename(self.new, self.path)
        self.swapped = True

    def tidy(self, *, keep_old: bool) -> str | None:
        """Where the old content is, if it stays."""
        kept = is_occupied(self.old) and (keep_old or not self.swapped)
        if not kept:
            shutil.rmtree(self.private)
        if self.volume and not self.swapped:
            os.chown(self.path, self.volume.st_uid, -1)
            os.chmod(self.path, stat.S_IMODE(self.volume.st_mode))
        return self.old if kept else None


@dataclass
class _Unpacker:
    heir: Callable[[str], Account]
    places: dict[str, _Place] = field(default_factory=dict)
    tops: dict[str, tarfile.TarInfo] = field(default_factory=dict)
    # Those that the last entry lies in, outermost first.
    folders: list[tuple[str, str, tarfile.TarInfo]] = field(default_factory=list)
    strangers: set[str] = field(default_factory=set)

    def staged(self, root: str, name: str) -> str:
        return self.places[root].new + reader.path_of(name).removeprefix(root)

    def leave_folders(self, name: str = "") -> None:
        """Finish those that do not hold `name`. Any sooner, what is made in one would inherit its default ACL."""
        while self.folders and not reader.is_within(name, self.folders[-1][2].name):
            self.set_access(*self.folders.pop())

    def visit(self, root: str, entry: tarfile.TarInfo, content: Iterator[bytes]) -> None:
        if root not in self.places:
            return
        self.tops.setdefault(root, entry)
        self.leave_folders(entry.name)
        path = self.staged(root, entry.name)
        if entry.isdir():
            os.mkdir(path, 0o700)
            self.folders.append((root, path, entry))
        elif entry.islnk():
            os.link(self.staged(root, entry.linkname), path, follow_symlinks=False)
        elif entry.issym():
            os.symlink(entry.linkname, path)
            self.set_access(root, path, entry)
        else:
            with open(path, "xb") as file:
                file.writelines(content)
            self.set_access(root, path, entry)

    def set_access(self, root: str, path: str, entry: tarfile.TarInfo) -> None:
        uid, gid = acl.number_of("user", entry.uname), acl.number_of("group", entry.gname)
        if uid is None:
            self.strangers.add(entry.uname or f"uid {entry.uid}")
            uid = self.heir(root).uid
        os.chown(path, uid, self.heir(root).gid if gid is None else gid, follow_symlinks=False)
        if not entry.issym():
            acl.write(path, entry.pax_headers)
            # No program may come back setuid or setgid, least of all with a new owner.
            os.chmod(path, entry.mode & (0o3777 if entry.isdir() else 0o777))
        os.utime(path, (entry.mtime, entry.mtime), follow_symlinks=False)


def unpack(
    host: Host,
    archive: str,
    roots: Collection[str],
    *,
    heir: Callable[[str], Account],
    make_way: Callable[[], None],
    keep_old: Collection[str],
    identities: str | None = None,
) -> list[str]:
    """Returns the folders that now hold what was in the roots of `keep_old`.

    `heir` says who gets a root's files if this host lacks their owner. `make_way` runs once all is unpacked and sound.
    """
    unpacker = _Unpacker(heir)
    kept: dict[str, str | None] = {}

    def tidy(root: str) -> None:
        place = unpacker.places[root]
        kept[root] = place.tidy(keep_old=root in keep_old)
        if place.volume and place.swapped:
            unpacker.set_access(root, place.path, unpacker.tops[root])

    with contextlib.ExitStack() as afterwards:
        for root in roots:
            unpacker.places[root] = _Place(root)
            afterwards.callback(tidy, root)
        reader.read(archive, unpacker.visit, identities=identities)
        unpacker.leave_folders()
        make_way()
        for place in unpacker.places.values():
            host.run("sync", "--file-system", place.private, timeout=1800)
        for place in unpacker.places.values():
            place.swap()
    if unpacker.strangers:
        host.warnings.append(
            f"This host lacks {', '.join(sorted(unpacker.strangers))}, so their files have a new owner."
        )
    return sorted(filter(None, kept.values()))
