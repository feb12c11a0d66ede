"""Notes about any number of files, in a fixed amount of memory."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator

from .._core.errors import HostError

_PAGE_ROWS = 256


class Table:
    """Text by name, in numbered groups."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE notes(part, name, note, PRIMARY KEY (part, name)) WITHOUT ROWID")

    def add(self, part: int, notes: Iterable[tuple[str, str]]) -> None:
        rows = ((part, os.fsencode(name), os.fsencode(note)) for name, note in notes)
        self._database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def get(self, part: int, name: str) -> str | None:
        query = "SELECT note FROM notes WHERE part = ? AND name = ?"
        row = self._database.execute(query, (part, os.fsencode(name))).fetchone()
        return os.fsdecode(row[0]) if row else None

    def names(self, part: int) -> Iterator[str]:
        """In order. Other groups may change meanwhile."""
        query, last = "SELECT name FROM notes WHERE part = ? AND name > ? ORDER BY name LIMIT ?", b""
        while rows := self._database.execute(query, (part, last, _PAGE_ROWS)).fetchall():
            yield from (os.fsdecode(name) for (name,) in rows)
            (last,) = rows[-1]

    def clear(self, part: int) -> None:
        self._database.execute("DELETE FROM notes WHERE part = ?", (part,))


@contextlib.contextmanager
def table() -> Iterator[Table]:
    """SQLite holds 2 MB of it, and moves the rest to a temporary file that has no name."""
    try:
        with contextlib.closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield Table(database)
    except sqlite3.Error as error:
        raise HostError(f"The list of the archive's files could not be kept in /var/tmp: {error}.") from error
