"""Saves folders that may be in use, and that an agent may be changing: below a root, no link is followed."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import stat
import tarfile
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from .._core.errors import HostError
from .._system import acl
from .._system.files import json_text, write_file
from .._system.host import Host, own_account
from .._system.hostile import MAX_DEPTH
from . import age, database, signature
from . import reader as archive
from .naming import SIGNATURE
from .reader import CHUNK_BYTES, FILES, Manifest, Seal, is_within
from .state_folder import StateFolder
from .table import Table, table

DRAFT_PREFIX = ".draft-"
# Leaves room within PATH_MAX for the folder in which a restore unpacks.
MAX_PATH_BYTES = 3500
# Holes cost an agent nothing, and would be saved and restored as zeros.
MAX_HOLE_BYTES = 2**30
_MOST_EXAMPLES = 5
# In the table, the group of the files with several names. Each other group lists the open folder of that depth.
_FIRST_NAMES = -1


class _Content:
    """Exactly as many bytes as the entry's header promised, even if the file shrinks meanwhile."""

    def __init__(self, file: IO[bytes], writer: _Writer) -> None:
        self.file, self.writer = file, writer

    def read(self, size: int = 0, /) -> bytes:
        chunk = self.file.read(size).ljust(size, b"\0")
        self.writer.seal.digest.update(chunk)
        self.writer.count(size)
        return chunk


@dataclass
class _Notes:
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, note: str, path: str) -> None:
        self.counts[note] += 1
        if self.counts[note] <= _MOST_EXAMPLES:
            self.examples[note].append(ascii(path[:200]))

    def sentences(self) -> Iterable[str]:
        for note, count in self.counts.items():
            more = f" and {count - _MOST_EXAMPLES} more" if count > _MOST_EXAMPLES else ""
            yield f"{note}: {', '.join(self.examples[note])}{more}."


@dataclass
class _Writer:
    tar: tarfile.TarFile
    table: Table
    scratch: str
    state: StateFolder | None
    watch: Callable[[], None]
    seal: Seal = field(default_factory=Seal)
    notes: _Notes = field(default_factory=_Notes)
    databases: set[str] = field(default_factory=set)
    holes: int = 0
    unwatched: int = 0

    def count(self, size: int) -> None:
        self.unwatched += size
        if self.unwatched >= CHUNK_BYTES:
            self.unwatched = 0
            self.watch()

    def put(self, entry: tarfile.TarInfo, file: IO[bytes] | None = None) -> None:
        self.seal.add(entry)
        self.count(tarfile.BLOCKSIZE)
        self.tar.addfile(entry, _Content(file, self) if file else None)
        archive.forget_entries(self.tar)

    def put_text(self, name: str, text: str) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode, entry.mtime = len(text.encode()), 0o600, int(time.time())
        self.put(entry, io.BytesIO(text.encode()))

    def add_root(self, root: str) -> None:
        self.table.clear(_FIRST_NAMES)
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
        self.table.clear(depth)
        with os.scandir(folder) as listing:
            self.table.add(depth, ((found.name, "") for found in listing))
        # Sorted, a database comes before its log.
        for name in self.table.names(depth):
            inner = f"{path}/{name}"
            is_log = name.endswith(database.SIDECARS) and inner.rpartition("-")[0] in self.databases
            if is_log or (self.state and self.state.is_disposable(inner)):
                continue
            try:
                pinned = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            except FileNotFoundError:
                continue
            try:
                found = os.fstat(pinned)
                if depth >= MAX_DEPTH or len(os.fsencode(inner)) > MAX_PATH_BYTES:
                    self.notes.add("Left out, as nested too deeply", inner)
                elif stat.S_ISDIR(found.st_mode) and found.st_dev != os.fstat(folder).st_dev:
                    self.notes.add("Left out, as another file system", inner)
                else:
                    self.add(pinned, inner, depth + 1)
            finally:
                os.close(pinned)

    def add_file(self, descriptor: int, entry: tarfile.TarInfo, path: str) -> None:
        found = os.fstat(descriptor)
        inode = f"{found.st_dev} {found.st_ino}"
        if found.st_nlink > 1 and (first := self.table.get(_FIRST_NAMES, inode)):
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
                self.table.add(_FIRST_NAMES, [(inode, entry.name)])
            if os.fstat(descriptor).st_mtime_ns != found.st_mtime_ns:
                self.notes.add("Changed while being saved", path)
        else:
            self.notes.add("Left out, as mostly holes", path)

    def is_database(self, descriptor: int, path: str) -> bool:
        """SQLite opens files by name, so it gets none that an agent could swap for a link."""
        is_safe = self.state is not None and self.state.is_out_of_agents_reach(path)
        return is_safe and os.pread(descriptor, len(database.MAGIC), 0) == database.MAGIC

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
        with database.snapshot(path, self.scratch, self.watch) as file:
            entry.size = os.fstat(file.fileno()).st_size
            self.put(entry, file)
        self.databases.add(path)


def outermost(paths: Iterable[str]) -> list[str]:
    distinct = set(paths)
    return sorted(path for path in distinct if not any(is_within(path, other) for other in distinct - {path}))


def _stream(
    sink: IO[bytes], manifest: Manifest, scratch: str, state: StateFolder | None, watch: Callable[[], None]
) -> _Notes:
    with (
        gzip.GzipFile("", "wb", 3, sink) as stream,
        tarfile.open(fileobj=stream, mode="w:", format=tarfile.PAX_FORMAT, encoding="utf-8") as tar,
        table() as notes,
    ):
        writer = _Writer(tar, notes, scratch, state, watch)
        writer.put_text(archive.MANIFEST, json_text(manifest))
        for root in manifest["roots"]:
            writer.add_root(root)
        writer.put_text(archive.SEAL, writer.seal.digest.hexdigest())
    watch()
    return writer.notes


def write(
    host: Host,
    path: str,
    roots: Iterable[str],
    about: Manifest,
    state: StateFolder | None,
    *,
    encrypt_to: Sequence[str] = (),
    watch: Callable[[], None] = lambda: None,
) -> Manifest:
    """The archive appears, with mode 0600, only once it has been read back. Roots that do not exist are left out.

    An encrypted one has its signature beside it. `watch` is called after each MiB and at the end, and may raise.
    """
    present = outermost(filter(os.path.exists, roots))
    if holder := next((root for root in present if is_within(os.path.realpath(path), os.path.realpath(root))), None):
        raise HostError(f"{path} lies in {holder}, which it is to hold. Put it elsewhere.")
    made = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    manifest = {**about, "format": archive.FORMAT, "made": made, "roots": present}
    # For reading it back. This key is never written down, so it ends with the process.
    own = age.new_pair() if encrypt_to else None
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path), prefix=DRAFT_PREFIX) as scratch:
        draft = Path(scratch, "archive")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with age.encrypting(file, [*encrypt_to, own.recipient]) if own else contextlib.nullcontext(file) as sink:
                notes = _stream(sink, manifest, scratch, state, watch)
            file.flush()
            os.fsync(file.fileno())
        manifest = archive.read(str(draft), identities=own.identity if own else None)
        if own:
            write_file(path + SIGNATURE, signature.sign(str(draft), os.path.basename(path)), 0o600, own_account())
        draft.replace(path)
    host.warnings.extend(notes.sentences())
    return manifest
