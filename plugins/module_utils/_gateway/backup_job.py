"""What the backup timer runs: make an archive, remove the oldest, and upload those that the remote lacks."""

# systemd runs this, not Ansible, and what it prints goes to the journal.
# pylint: disable=ansible-bad-function
from __future__ import annotations

import contextlib
import glob
import os
import pwd
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from .._archive.naming import ENCRYPTED, SIGNATURE
from .._archive.rclone import Remote
from .._archive.writer import DRAFT_PREFIX
from .._core.errors import HostError
from .._core.names import CONFIG_DIR
from .._system import run_lock
from .._system.files import ensure_folder, json_object, read_record, read_text, write_record
from .._system.host import Host, wait_until
from . import backup_maker
from .backup_records import BACKUP_RECORD, TIMER_RECORD
from .backup_scope import series_of

SETTINGS_PATH = f"{CONFIG_DIR}/backup/settings.json"
UPLOAD_PATH = f"{CONFIG_DIR}/backup/upload.json"
FOLDER = "/var/backups/clawfleet"
UPLOADS_RECORD = "backup-uploads"
PATIENCE_SECONDS = 2 * 3600
# A run gives a host back between some of its plays, and may not be over when it does.
QUIET_SECONDS = 10
Settings = dict[str, Any]


class _RunBeganError(Exception):
    pass


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _log(line: str) -> None:
    print(line, file=sys.stderr)


def _last_run() -> float | None:
    """When a run of any fleet last worked here, or None while one does."""
    claims = glob.glob(run_lock.claim_path("*"))
    return None if any(map(run_lock.is_claimed, claims)) else max(map(os.path.getmtime, claims), default=0)


def _is_quiet() -> bool:
    return (last := _last_run()) is not None and abs(time.time() - last) >= QUIET_SECONDS


def _settings() -> Settings:
    if not (settings := json_object(read_text(SETTINGS_PATH))).get("encrypt_to"):
        raise HostError(f"{SETTINGS_PATH} is missing or damaged, so run site.yml.")
    return settings


def _clear_leftovers() -> None:
    for draft in Path(FOLDER).glob(f"{DRAFT_PREFIX}*"):
        shutil.rmtree(draft)
    for path in Path(FOLDER).glob(f"*{ENCRYPTED}{SIGNATURE}"):
        if not path.with_suffix("").exists():
            path.unlink()


def _make_once(host: Host) -> None:
    began = _last_run()

    def give_way() -> None:
        if began is None or _last_run() != began:
            raise _RunBeganError

    settings = _settings()
    series = series_of(settings["scope"])
    # As they are now, so that a revoked agent's home is still saved.
    accounts = [entry.pw_name for entry in pwd.getpwall() if entry.pw_gecos == settings["account_mark"]]
    scope = {**settings["scope"], "accounts": [*settings["scope"]["accounts"], *accounts]}
    backup_maker.refuse_unfit(scope)
    ensure_folder(host, FOLDER, 0o700)
    _clear_leftovers()
    # Also beforehand, so that a lower `keep` makes room on a disk that has none.
    series.prune(Path(FOLDER), settings["keep"])
    while os.path.lexists(f"{FOLDER}/{(name := series.new_name(ENCRYPTED))}"):
        time.sleep(1)
    manifest = backup_maker.make(host, scope, f"{FOLDER}/{name}", settings["encrypt_to"], give_way)
    write_record(host, BACKUP_RECORD, {"made": manifest["made"], "archive": name})
    series.prune(Path(FOLDER), settings["keep"], spare=name)
    _log(f"Made {FOLDER}/{name}")


def make(host: Host) -> None:
    """A backup takes no claim, which would turn the owner's run away. It waits for runs, and gives way to them."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while wait_until(_is_quiet, deadline - time.monotonic(), pause=1):
        try:
            return _make_once(host)
        except _RunBeganError:
            _log("A run has begun on this host. The backup starts again after it.")
    raise HostError(f"Runs kept this host busy for {PATIENCE_SECONDS // 3600} hours, so no backup was made.")


def upload(host: Host) -> None:
    """The record says what has gone, because the remote's key may not be allowed to look."""
    if not (settings := _settings())["uploads"]:
        return
    if "path" not in (options := json_object(read_text(UPLOAD_PATH))):
        raise HostError(f"{UPLOAD_PATH} is missing or damaged, so run site.yml.")
    archives = series_of(settings["scope"]).within(Path(FOLDER))
    # The newest matters most. Its signature goes first, so that no archive is ever there without one.
    files = [path.name + ending for path in reversed(archives) for ending in (SIGNATURE, "")]
    done = {*read_record(UPLOADS_RECORD).get("files", [])}.intersection(files)
    for name in (name for name in files if name not in done):
        Remote.of(options).add(f"{FOLDER}/{name}")
        done.add(name)
        write_record(host, UPLOADS_RECORD, {"files": sorted(done)})
        _log(f"Uploaded {name}")


@contextlib.contextmanager
def _noting(errors: list[str]) -> Iterator[None]:
    try:
        yield
    except (HostError, OSError) as error:
        errors.append(" ".join(str(error).split()))


def run() -> int:
    host, errors = Host(), list[str]()
    try:
        with _noting(errors):
            make(host)
        # Even so, since older archives may be waiting.
        with _noting(errors):
            upload(host)
    except BaseException as error:
        errors.append(f"The backup was cut off ({type(error).__name__}), and its journal may say why.")
        raise
    finally:
        outcome = {"error": errors[0]} if errors else {"made": now(), "error": None}
        write_record(host, TIMER_RECORD, {"since": now(), "made": None, **read_record(TIMER_RECORD), **outcome})
        for line in (*host.warnings, *errors):
            _log(line)
    return int(bool(errors))


def _stop(*_: object) -> NoReturn:
    raise SystemExit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _stop)
    sys.exit(run())
