"""Files and folders that only root or the gateway's user can write. For agents' folders see hostile.py."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._core.errors import HostError
from .._core.names import STATE_DIR
from .host import ROOT, Account, Host
from .pinned import ForeignLinkError, in_pinned_folder, pinned

RECORD_FORMAT = 1
_MAY_BE_SECRET = re.compile(r"environment|token|secret|password|key\W{0,3}[=:]", re.IGNORECASE)


def read_text(path: str) -> str | None:
    """What a user put there to mislead root or to hang it counts as no file, so that it cannot hold up a revocation."""
    try:
        with pinned(path) as held:
            return None if Path(held).is_fifo() else Path(held).read_bytes().decode("utf-8", "replace")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ForeignLinkError):
        return None


def _make_folder(path: str, mode: int, owner: Account | None = None) -> None:
    with in_pinned_folder(path) as name:
        os.mkdir(name, 0o700)
        folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if owner:
            os.fchown(folder, owner.uid, owner.gid)
        os.fchmod(folder, mode)
    finally:
        os.close(folder)


def make_parents(path: str) -> None:
    """Parents are world-searchable whatever the umask that Ansible gave us."""
    for parent in reversed(Path(path).parents):
        if not parent.exists():
            _make_folder(str(parent), 0o755)


@contextlib.contextmanager
def _draft(folder: str, text: str, mode: int, owner: Account, *, sync: bool) -> Iterator[str]:
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=".clawfleet-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fchown(descriptor, owner.uid, owner.gid)
            os.fchmod(descriptor, mode)
            if sync:
                os.fsync(descriptor)
        yield name
    finally:
        Path(name).unlink(missing_ok=True)


@contextlib.contextmanager
def staged(path: str, text: str, mode: int = 0o644, owner: Account = ROOT) -> Iterator[str]:
    """A finished file beside `path`, to check or to rename. It is removed if it is still there afterwards."""
    with pinned(folder := os.path.dirname(path) or ".") as held, _draft(held, text, mode, owner, sync=True) as name:
        yield os.path.abspath(os.path.join(folder, os.path.basename(name)))


def write_file(path: str, text: str, mode: int = 0o644, owner: Account = ROOT, *, sync: bool = True) -> None:
    make_parents(path)
    with in_pinned_folder(path) as target, _draft(os.path.dirname(target), text, mode, owner, sync=sync) as name:
        os.replace(name, target)


def file_holds(path: str, text: str) -> bool:
    return not os.path.islink(path) and read_text(path) == text


def ensure_file(host: Host, path: str, text: str, mode: int = 0o644, owner: Account = ROOT) -> bool:
    """True if the content had to change."""
    if file_holds(path, text):
        ensure_access(host, path, mode, owner)
        return False
    old = read_text(path)
    if host.change(path, "absent" if old is None else without_secrets(old, text), text):
        write_file(path, text, mode, owner)
    return True


def ensure_private_file(host: Host, subject: str, path: str, text: str) -> bool:
    if file_holds(path, text):
        ensure_access(host, path, 0o600, ROOT)
        return False
    if host.change(subject, "(absent, or different)", "(new, hidden)"):
        write_file(path, text, 0o600)
    return True


def without_secrets(old: str, new: str) -> str:
    """A line that someone added by hand may hold a secret."""
    ours = set(new.splitlines())
    return "\n".join(
        "(line hidden)" if line not in ours and _MAY_BE_SECRET.search(line) else line for line in old.splitlines()
    )


def ensure_access(host: Host, path: str, mode: int, owner: Account) -> None:
    found = os.lstat(path)
    before = f"owner {found.st_uid}:{found.st_gid}, mode {stat.S_IMODE(found.st_mode):04o}"
    after = f"owner {owner.uid}:{owner.gid}, mode {mode:04o}"
    if before != after and host.change(path, before, after):
        with pinned(path, follow_last=False) as held:
            os.chown(held, owner.uid, owner.gid)
            os.chmod(held, mode)


def ensure_folder(host: Host, path: str, mode: int = 0o755, owner: Account = ROOT) -> None:
    if not os.path.lexists(path):
        if host.change(path, "absent", "folder"):
            make_parents(path)
            _make_folder(path, mode, owner)
    elif stat.S_ISDIR(os.lstat(path).st_mode):
        ensure_access(host, path, mode, owner)
    else:
        raise HostError(f"{path} is a link or a file, where a folder is needed. Move it away.")


def _contents(folder: str) -> list[str]:
    return [name for name in os.listdir(folder) if name != "lost+found"] if os.path.isdir(folder) else []


def holds_files(folder: str) -> bool:
    return bool(_contents(folder))


def _delete(path: str) -> None:
    with in_pinned_folder(path) as name:
        if stat.S_ISDIR(os.lstat(name).st_mode):
            shutil.rmtree(name)
        else:
            os.unlink(name)


def remove(host: Host, path: str, *, keep_parent: bool = False) -> bool:
    """A mounted volume is only emptied. Folders of ours that become empty go too."""
    doomed = [f"{path}/{name}" for name in _contents(path)] if os.path.ismount(path) else [path]
    if not any(map(os.path.lexists, doomed)):
        return False
    if host.change(path, "present", "absent"):
        for name in doomed:
            _delete(name)
        if not keep_parent:
            _remove_empty_parents(path)
    return True


def _remove_empty_parents(path: str) -> None:
    for parent in Path(path).parents:
        ours = "clawfleet" in parent.parts or parent.name.endswith(".service.d")
        if not ours or parent.is_symlink() or os.path.ismount(parent) or any(parent.iterdir()):
            return
        with in_pinned_folder(str(parent)) as name:
            os.rmdir(name)


def back_up(host: Host, path: str) -> str:
    copy = f"{path}.before-clawfleet-{time.strftime('%Y%m%dT%H%M%S')}"
    if host.change(f"backup of {path}", "absent", copy):
        host.run("cp", "--archive", "--backup=numbered", "--no-target-directory", path, copy)
    return copy


def json_text(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False, sort_keys=True) + "\n"


def json_object(text: str | None) -> dict[str, Any]:
    """Empty for text that is absent or is no JSON object."""
    try:
        found = json.loads(text or "")
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def record_path(name: str) -> str:
    return f"{STATE_DIR}/records/{name}.json"


def read_record(name: str) -> dict[str, Any]:
    """What only we can know about this host, such as whether it was we who enabled ufw."""
    path = record_path(name)
    try:
        record: dict[str, Any] = {**json.loads(read_text(path) or "{}")}
    except (TypeError, ValueError) as error:
        raise HostError(f"{path} is damaged ({error}). Restore it, or remove it to start afresh.") from error
    if record.pop("format", RECORD_FORMAT) != RECORD_FORMAT:
        raise HostError(f"{path} was written by a newer clawfleet.sandbox. Upgrade the collection.")
    return record


def write_record(host: Host, name: str, record: dict[str, Any]) -> None:
    if record:
        ensure_file(host, record_path(name), json_text({"format": RECORD_FORMAT, **record}))
    else:
        remove(host, record_path(name))
