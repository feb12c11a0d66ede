"""The format of a backup, and the one way to read it. The controller uses this too.

A gzipped tar of manifest.json, then files/PATH for all that was saved, then a seal: a digest of everything before it.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import tarfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from .._core.errors import HostError
from .._core.names import PATH
from .._system.acl import ATTRIBUTES
from . import age
from .table import Table, table

FORMAT = 1
MANIFEST, FILES, SEAL = "manifest.json", "files", "seal"
CHUNK_BYTES = 2**20
Manifest = dict[str, Any]
# Takes the root that an entry belongs to, the entry, and its content.
Visitor = Callable[[str, tarfile.TarInfo, Iterator[bytes]], None]


class _DamageError(Exception):
    pass


_SIGNS_OF_DAMAGE = (_DamageError, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, OverflowError, ValueError)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def path_of(name: str) -> str:
    return name.removeprefix(FILES)


def forget_entries(tar: tarfile.TarFile) -> None:
    """tarfile keeps every entry that it has seen, and only Python 3.13 can be told not to."""
    tar.members.clear()  # type: ignore[attr-defined]


class Seal:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()

    def add(self, entry: tarfile.TarInfo) -> None:
        access = [entry.mode, entry.uname, entry.gname, *map(entry.pax_headers.get, ATTRIBUTES)]
        facts = [entry.name, entry.type.decode("latin-1"), entry.linkname, entry.size, int(entry.mtime), *access]
        self.digest.update(json.dumps(facts).encode())

    def content(self, tar: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
        source = tar.extractfile(entry) if entry.isreg() else None
        while source and (chunk := source.read(CHUNK_BYTES)):
            self.digest.update(chunk)
            yield chunk


class _Layout:
    """Admits an entry only into a folder that the archive itself has made, so none can lead through a link."""

    def __init__(self, roots: list[str], kinds: Table) -> None:
        self.awaited = set(roots)
        self.root = ""
        self.kinds = kinds

    def _kind(self, name: str) -> bytes:
        return (self.kinds.get(len(self.awaited), name) or "").encode()

    def admit(self, entry: tarfile.TarInfo) -> str:
        parent, _sep, last = entry.name.rpartition("/")
        if entry.name == FILES + path_of(entry.name) and path_of(entry.name) in self.awaited:
            self.root = path_of(entry.name)
            # That also begins a new group of kinds.
            self.awaited.remove(self.root)
            placed = entry.isdir() or entry.isreg()
        else:
            placed = self._kind(parent) == tarfile.DIRTYPE and last not in ("", ".", "..")
        linked = entry.islnk() and self._kind(entry.linkname) == tarfile.REGTYPE
        usable = linked or entry.type in (tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE)
        # We write no sparse file, and a forged one gives zeros without end.
        if not (placed and usable) or entry.issparse() or self._kind(entry.name):
            raise _DamageError(f"{entry.name[:200]!r} does not belong in it")
        self.kinds.add(len(self.awaited), [(entry.name, entry.type.decode())])
        return self.root


def _manifest(path: str, tar: tarfile.TarFile, seal: Seal) -> Manifest:
    entry = tar.next()
    if not entry or entry.name != MANIFEST or entry.size > CHUNK_BYTES:
        raise _DamageError(f"it does not begin with {MANIFEST}")
    seal.add(entry)
    manifest = json.loads(b"".join(seal.content(tar, entry)))
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise _DamageError("its manifest names no format")
    if manifest["format"] > FORMAT:
        raise HostError(
            f"{path} has format {manifest['format']}, and this release reads up to {FORMAT}. Upgrade the collection."
        )
    roots = manifest.get("roots")
    if not isinstance(roots, list) or not all(isinstance(root, str) and PATH.matches(root) for root in roots):
        raise _DamageError("its manifest does not say what it holds")
    return manifest


def _read(path: str, tar: tarfile.TarFile, kinds: Table, visit: Visitor | None) -> Manifest:
    seal = Seal()
    manifest = _manifest(path, tar, seal)
    layout = _Layout(manifest["roots"], kinds)
    while (entry := tar.next()) and entry.name != SEAL:
        forget_entries(tar)
        root = layout.admit(entry)
        seal.add(entry)
        content = seal.content(tar, entry)
        if visit:
            visit(root, entry, content)
        for _chunk in content:
            pass
    digest = seal.digest.hexdigest()
    if not entry or layout.awaited:
        raise _DamageError("it ends too early")
    if next(seal.content(tar, entry), b"") != digest.encode() or tar.next():
        raise _DamageError("its content does not match its seal")
    return {**manifest, "seal": digest}


def read(path: str, visit: Visitor | None = None, *, identities: str | None = None) -> Manifest:
    """Read and verify all of it. What `visit` was given can be trusted only once this has returned.

    `identities` are the age keys for an encrypted one, a line each.
    """
    try:
        with (
            age.decrypting(path, identities) if identities else open(path, "rb") as source,
            gzip.open(source) as stream,
            tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as tar,
            table() as kinds,
        ):
            manifest = _read(path, tar, kinds, visit)
            # gzip checks its own sum at the very end.
            while stream.read(CHUNK_BYTES):
                pass
    except _SIGNS_OF_DAMAGE as error:
        raise HostError(f"{path} is damaged, or is not a backup: {error}. Use another archive.") from error
    return manifest
