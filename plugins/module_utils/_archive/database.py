"""A copy of a SQLite database that is in use, as of one moment."""

from __future__ import annotations

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from .._core.errors import HostError

MAGIC = b"SQLite format 3\0"
SIDECARS = ("-wal", "-shm", "-journal")
# SQLite copies only to a file. Up to this size that file is in memory, and a larger one could cost the gateway its own.
MEMORY_FOLDER, MAX_MEMORY_BYTES = "/dev/shm", 2**28
_STEP_PAGES = 256


def _expire_leases(copy: sqlite3.Connection) -> None:
    """They name the running gateway. On a host of another name OpenClaw would not start until they ran out."""
    if copy.execute("SELECT 1 FROM pragma_table_info('state_leases') WHERE name = 'expires_at'").fetchall():
        with copy:
            copy.execute("UPDATE state_leases SET expires_at = 0 WHERE expires_at > 0")


def _fits_in_memory(source: sqlite3.Connection) -> bool:
    (size,) = source.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    room = shutil.disk_usage(MEMORY_FOLDER).free // 2 if os.path.isdir(MEMORY_FOLDER) else 0
    return bool(size <= min(MAX_MEMORY_BYTES, room))


def _copy(path: str, scratch: str, watch: Callable[[], None]) -> IO[bytes]:
    with contextlib.closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, timeout=60)) as source:
        # backup() would wait for a lock for ever. This takes it, or gives up.
        source.execute("BEGIN")
        source.execute("PRAGMA schema_version").fetchall()
        with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER if _fits_in_memory(source) else scratch) as folder:
            with contextlib.closing(sqlite3.connect(f"{folder}/copy")) as target:
                source.backup(target, pages=_STEP_PAGES, progress=lambda *_: watch())
                _expire_leases(target)
            return open(f"{folder}/copy", "rb")


@contextlib.contextmanager
def snapshot(path: str, scratch: str, watch: Callable[[], None]) -> Iterator[IO[bytes]]:
    """The file that it yields no longer has a name."""
    try:
        copy = _copy(path, scratch, watch)
    except sqlite3.Error as error:
        raise HostError(f"No consistent copy of {path} could be made: {error}. Mend it, or move it away.") from error
    with copy:
        yield copy
