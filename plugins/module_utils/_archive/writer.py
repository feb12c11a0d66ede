"""Saves folders that may be in use, and that an agent may be changing: below a root, no link is followed."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import sqlite3
import stat
import tarfile
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from .._core.errors import HostError
from .._system import acl
from .._system.files import json_text
from .._system.host import Host
from .._system.hostile import MAX_DEPTH
from . import reader as archive
from .reader import FILES, Manifest, Seal, is_within
from .state_folder import StateFolder

# Leaves room within PATH_MAX for the folder in which a restore unpacks.
MAX_PATH_BYTES = 3500
# Holes cost an agent nothing, and would be saved and restored as zeros.
MAX_HOLE_BYTES = 2**30
_SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_SIDECARS = ("-wal", "-shm", "-journal")


class _Content:
    """Exactly as many bytes as the entry's header promised, even if the file shrinks meanwhile."""

    def __init__(self, file: IO[bytes], seal: Seal) -> None:
        self.file, self.seal = file, seal

    def read(self, size: int = 0, /) -> bytes:
        chunk = self.file.read(size).ljust(size, b"\0")
        self.seal.digest.update(chunk)
        return chunk


def _expire_leases(copy: sqlite3.Connection) -> None:
    """They name the running gateway. On a host of another name OpenClaw would not start until they ran out."""
    if copy.execute("SELECT 1 FROM pragma_table_info('state_leases') WHERE name = 'expires_at'").fetchall():
        with copy:
            copy.execute("UPDATE state_leases SET expires_at = 0 WHERE expires_at > 0")


def _snapshot(path: str, copy: str) -> None:
    try:
        with (
            contextlib.closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, timeout=60)) as source,
            contextlib.closing(sqlite3.connect(copy)) as target,
        ):
            # backup() would wait for a lock for ever. This takes it, or gives up.
            source.execute("BEGIN")
            source.execute("PRAGMA schema_version").fetchall()
            source.backup(target)
            _expire_leases(target)
    except sqlite3.Error as error:
        raise HostError(f"No consistent copy of {path} could be made: {error}. Mend it, or move it away.") from error


@dataclass
class _Writer:
    tar: tarfile.TarFile
    scratch: str
    state: StateFolder | None
    seal: Seal = field(default_factory=Seal)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    first_names: dict[tuple[int, int], str] = field(default_factory=dict)
    databases: set[str] = field(default_factory=set)
    holes: int = 0

    def put(self, entry: tarfile.TarInfo, file: IO[bytes] | None = None) -> None:
        self.seal.add(entry)
        self.tar.addfile(entry, _Content(file, self.seal) if file else None)

    def put_text(self, name: str, text: str) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode, entry.mtime = len(text.encode()), 0o600, int(time.time())
        self.put(entry, io.BytesIO(text.encode()))

    def add_root(self, root: str) -> None:
        self.first_names.clear()
        # A root's own name is the operator's, who may have made it a link to another disk.
        pinned = os.open(root, os.O_PATH)
        try:
            self.add(pinned, root, depth=0)
        finally:
            os.close(pinned)

    def add(self, pinned: int, path: str, depth: int) -> None:
        found, entry = os.fstat(pinned), tarfile.TarInfo(FILES + path)
        entry.mode, entry.mtime = stat.S_IMODE(found.st_mode), int(found.st_mtime)
        entry.uid, entry.uname = found.st_uid, acl.name_of("user", found.st_uid)
        entry.gid, entry.gname = found.st_gid, acl.name_of("group", found.st_gid)
        if stat.S_ISLNK(found.st_mode):
            entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink("", dir_fd=pinned)
            self.put(entry)
        elif stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode):
            # This opens the very file that was looked at, whatever has its name by now.
            descriptor = os.open(f"/proc/self/fd/{pinned}", os.O_RDONLY)
            try:
                entry.pax_headers = acl.read(descriptor)
                if stat.S_ISDIR(found.st_mode):
                    self.add_folder(descriptor, entry, path, depth)
                else:
                    self.add_file(descriptor, entry, path)
            finally:
                os.close(descriptor)

    def add_folder(self, folder: int, entry: tarfile.TarInfo, path: str, depth: int) -> None:
        entry.type = tarfile.DIRTYPE
        self.put(entry)
        # Sorted, a database comes before its log.
        for name in sorted(os.listdir(folder)):
            inner = f"{path}/{name}"
            is_log = name.endswith(_SQLITE_SIDECARS) and inner.rpartition("-")[0] in self.databases
            if is_log or (self.state and self.state.is_disposable(inner)):
                continue
            try:
                pinned = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            except FileNotFoundError:
                continue
            try:
                found = os.fstat(pinned)
                if depth >= MAX_DEPTH or len(os.fsencode(inner)) > MAX_PATH_BYTES:
                    self.notes["Left out, as nested too deeply"].append(inner)
                elif stat.S_ISDIR(found.st_mode) and found.st_dev != os.fstat(folder).st_dev:
                    self.notes["Left out, as another file system"].append(inner)
                else:
                    self.add(pinned, inner, depth + 1)
            finally:
                os.close(pinned)

    def add_file(self, descriptor: int, entry: tarfile.TarInfo, path: str) -> None:
        found = os.fstat(descriptor)
        if found.st_nlink > 1 and (first := self.first_names.get((found.st_dev, found.st_ino))):
            entry.type, entry.linkname = tarfile.LNKTYPE, first
            self.put(entry)
        elif self.is_database(descriptor, path):
            self.add_database(entry, path)
        elif self.has_room_for_holes(descriptor, found):
            entry.size = found.st_size
            with open(descriptor, "rb", closefd=False) as file:
                file.seek(0)
                self.put(entry, file)
            if found.st_nlink > 1:
                self.first_names[found.st_dev, found.st_ino] = entry.name
            if os.fstat(descriptor).st_mtime_ns != found.st_mtime_ns:
                self.notes["Changed while being saved"].append(path)
        else:
            self.notes["Left out, as mostly holes"].append(path)

    def is_database(self, descriptor: int, path: str) -> bool:
        """SQLite opens files by name, so it gets none that an agent could swap for a link."""
        is_safe = self.state is not None and self.state.is_out_of_agents_reach(path)
        return is_safe and os.pread(descriptor, len(_SQLITE_MAGIC), 0) == _SQLITE_MAGIC

    def has_room_for_holes(self, descriptor: int, found: os.stat_result) -> bool:
        holes = found.st_size - found.st_blocks * 512
        # A file system that compresses also uses fewer blocks.
        with contextlib.suppress(OSError):
            if holes <= 0 or os.lseek(descriptor, 0, os.SEEK_HOLE) >= found.st_size:
                return True
        if self.holes + holes > MAX_HOLE_BYTES:
            return False
        self.holes += holes
        return True

    def add_database(self, entry: tarfile.TarInfo, path: str) -> None:
        copy = Path(self.scratch, "database")
        _snapshot(path, str(copy))
        entry.size = copy.stat().st_size
        with copy.open("rb") as file:
            self.put(entry, file)
        copy.unlink()
        self.databases.add(path)


def outermost(paths: Iterable[str]) -> list[str]:
    distinct = set(paths)
    return sorted(path for path in distinct if not any(is_within(path, other) for other in distinct - {path}))


def write(host: Host, path: str, roots: Iterable[str], about: Manifest, state: StateFolder | None) -> Manifest:
    """The archive appears, with mode 0600, only once it has been read back. Roots that do not exist are left out."""
    present = outermost(filter(os.path.exists, roots))
    if holder := next((root for root in present if is_within(os.path.realpath(path), os.path.realpath(root))), None):
        raise HostError(f"{path} lies in {holder}, which it is to hold. Put it elsewhere.")
    made = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path), prefix=".draft-") as scratch:
        draft = Path(scratch, "archive")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with (
                gzip.GzipFile("", "wb", 3, file) as stream,
                tarfile.open(fileobj=stream, mode="w:", format=tarfile.PAX_FORMAT, encoding="utf-8") as tar,
            ):
                writer = _Writer(tar, scratch, state)
                manifest = {**about, "format": archive.FORMAT, "made": made, "roots": present}
                writer.put_text(archive.MANIFEST, json_text(manifest))
                for root in present:
                    writer.add_root(root)
                writer.put_text(archive.SEAL, writer.seal.digest.hexdigest())
            file.flush()
            os.fsync(file.fileno())
        manifest = archive.read(str(draft))
        draft.replace(path)
    for note, paths in writer.notes.items():
        more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
        host.warnings.append(f"{note}: {', '.join(ascii(name[:200]) for name in paths[:5])}{more}.")
    return manifest
