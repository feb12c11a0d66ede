"""The seal of an installed program: what its folder held when it was built from checked downloads.

Hashing it all takes seconds. So the seal also lists each file's change time, which no edit can keep, and only files
whose time has moved are hashed.
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from .._system.files import read_text, write_file
from .._system.host import Host, own_account

# In the format of sha256sum.
SUMS = ".clawfleet-sha256sums"
LISTING = ".clawfleet-listing"
UNSEALED = "it has no checksums to compare with"
MOST_NAMED = 3
# Path, then type, mode and owner, then a file's change time or a link's target.
_FIND = (
    *("-mindepth", "1", "(", "-name", SUMS, "-o", "-name", LISTING, ")", "-o"),
    *("-type", "f", "-printf", r"%P\t%y %m %U\t%C@\n", "-o", "-printf", r"%P\t%y %m %U\t%l\n"),
)


def _listing(host: Host, folder: str) -> str:
    return host.run("find", folder, *_FIND).stdout


def _entries(listing: str) -> dict[str, tuple[str, str]]:
    rows = (line.rsplit("\t", 2) for line in listing.split("\n"))
    return {row[0]: (row[1], row[2]) for row in rows if len(row) == 3}


def _sum_line(folder: str, path: str) -> str:
    with open(os.open(f"{folder}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NOATIME), "rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path}"


def seal(host: Host, folder: str) -> None:
    listing = _listing(host, folder)
    files = sorted(path for path, (kind, _rest) in _entries(listing).items() if kind.startswith("f"))
    Path(folder, SUMS).write_text("".join(f"{_sum_line(folder, path)}\n" for path in files), encoding="utf-8")
    Path(folder, LISTING).write_text(listing, encoding="utf-8")


def _differences(folder: str, then: dict[str, tuple[str, str]], now: dict[str, tuple[str, str]]) -> list[str]:
    sums = set((read_text(f"{folder}/{SUMS}") or "").split("\n"))

    def is_intact(path: str) -> bool:
        kind = now[path][0]
        return kind == then[path][0] and kind.startswith("f") and _sum_line(folder, path) in sums

    gone, added = then.keys() - now.keys(), now.keys() - then.keys()
    changed = (path for path in then.keys() & now.keys() if then[path] != now[path] and not is_intact(path))
    return [
        *(f"{path} was changed" for path in sorted(changed)),
        *(f"{path} is missing" for path in sorted(gone) if os.path.dirname(path) not in gone),
        *(f"{path} was added" for path in sorted(added) if os.path.dirname(path) not in added),
    ]


def flaw(host: Host, folder: str) -> str | None:
    """Why the folder cannot be trusted, if it cannot."""
    if not os.path.isdir(folder):
        return "absent"
    then = read_text(f"{folder}/{LISTING}")
    if not then or not os.path.isfile(f"{folder}/{SUMS}"):
        return UNSEALED
    if (now := _listing(host, folder)) == then:
        return None
    found = _differences(folder, _entries(then), _entries(now))
    if not found and host.check_mode:
        host.has_chores = True
    elif not found:
        # As after a copy to another disk. The next look need not hash them again.
        write_file(f"{folder}/{LISTING}", now, owner=own_account())
    more = [f"and {len(found) - MOST_NAMED} more"] if len(found) > MOST_NAMED else []
    return ", ".join([*found[:MOST_NAMED], *more]) or None
