"""One run at a time on a host.

A run is many module calls, so its claim is a file that names it. Each call holds the file's lock while it works, and
renews the claim. A run whose claim was taken over changes nothing more.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from typing import TextIO

from .._core.errors import HostError
from .files import read_text, write_file
from .host import own_account, wait_until

# The playbooks set it for all their tasks, to the fleet's name, a space and the run's.
VARIABLE = "CLAWFLEET_RUN"
FOLDER = "/run"
LEASE_SECONDS = 900
# How long the last call of a killed run may take to finish.
ORPHAN_SECONDS = 900


class BusyError(HostError):
    def __init__(self, holder: str) -> None:
        super().__init__(
            f"Another run is changing this host: {holder}. Let it end, then run again. If it was killed, its claim "
            f"lapses {LEASE_SECONDS // 60} minutes after its last step, or at once with -e fleet_unlock=true."
        )
        self.holder = holder


def _try_lock(file: TextIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holder(file: TextIO) -> str:
    file.seek(0)
    return file.read()


def _write(file: TextIO, run: str) -> None:
    file.truncate(0)
    file.write(run)
    file.flush()


def last_visit(fleet: str) -> str:
    """The run that last worked on the host, and when. A survey stands only while no other run has."""
    return read_text(f"{FOLDER}/clawfleet-{fleet}.last") or ""


def claim_path(fleet: str) -> str:
    return f"{FOLDER}/clawfleet-{fleet}.run"


def is_claimed(path: str) -> bool:
    """A step that is at work holds the lock, also when it has outlasted the lease."""
    try:
        with open(path, encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return bool(file.read()) and time.time() - os.stat(path).st_mtime <= LEASE_SECONDS
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True


def _note_visit(fleet: str, run: str) -> None:
    write_file(f"{FOLDER}/clawfleet-{fleet}.last", f"{run} at {time.time_ns()}", 0o600, own_account(), sync=False)


@contextlib.contextmanager
def claimed(fleet: str, run: str, *, ended: str | None = None, release: bool = False) -> Iterator[str | None]:
    """`ended` is a run that is known to be over. A failure ends the claim, because it ends the run on this host.

    Yields the last visit before this one, or None if a run was cut off here, and so could not note its end.
    """
    descriptor = os.open(claim_path(fleet), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    with open(descriptor, "a+", encoding="utf-8") as file:
        # A run that lost its connection to the host has left a step behind too.
        patience = ORPHAN_SECONDS if _holder(file) in (ended, run if release else None) else 2
        if not wait_until(lambda: _try_lock(file), patience):
            raise BusyError(_holder(file))
        lapsed = time.time() - os.fstat(descriptor).st_mtime > LEASE_SECONDS
        if (holder := _holder(file)) not in ("", run, ended) and not lapsed:
            raise BusyError(holder)
        _write(file, run)
        kept = ""
        try:
            yield last_visit(fleet) if holder in ("", run) else None
            kept = "" if release else run
        finally:
            _note_visit(fleet, run)
            _write(file, kept)


def in_a_run() -> bool:
    return VARIABLE in os.environ


def guard(*, needed: bool) -> contextlib.AbstractContextManager[object]:
    """A module that is used alone belongs to no run."""
    fleet, _sep, run = os.environ.get(VARIABLE, "").partition(" ")
    return claimed(fleet, run) if run and needed else contextlib.nullcontext()
