"""An agent's `files`: a folder on the controller, read and checked."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import IGNORED
from ansible.parsing.vault import VaultLib, VaultSecretsContext, is_encrypted

from ...module_utils._core.workspace_files import (
    AGENTS_OWN,
    INSTRUCTIONS,
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_NESTING,
    SKILL,
    SOUL,
    digest_of,
    is_skill,
    may_be_deployed,
    source_of,
)
from . import readers as r
from .problems import Place

MAX_FOLDER_BYTES = 20 * 2**20
# OpenClaw passes over a larger SKILL.md, and cuts the others short long before.
MAX_PROMPT_BYTES = 256_000
_IN_PROMPT = (INSTRUCTIONS, SOUL, "USER.md", "IDENTITY.md")
# Hidden files, and what editors, Python, macOS and Windows leave behind.
_LITTER = re.compile(
    r"\..*|#.*#|.*(~|\.(sw[op]|orig|bak|pyc)|:Zone\.Identifier)|__pycache__|__MACOSX|Icon\r|Thumbs\.db|desktop\.ini"
)

files = r.text


@dataclass(frozen=True)
class Source:
    # None if it is vaulted, and no password of this run opens it.
    digest: str | None
    executable: bool


@dataclass(frozen=True)
class Folder:
    # As the inventory names it.
    name: str
    path: Path
    files: Mapping[str, Source]


class _UnfitError(Exception):
    """What is wrong, and the fix."""


def content_of(folder: Path, name: str) -> bytes | None:
    """What is deployed. None if it is vaulted, and no password of this run opens it."""
    content = (folder / name).read_bytes()
    if is_encrypted(content[:64]):
        context = VaultSecretsContext.current(optional=True)
        try:
            content = VaultLib(context.secrets if context else []).decrypt(content)
        except AnsibleError:
            return None
    return source_of(name, content)


def _walk(top: Path, inner: str, place: Place) -> Iterator[str]:
    """The names of files, and those of folders with a slash."""
    for entry in sorted(os.listdir(top / inner)):
        name, path = inner + entry, top / inner / entry
        if _LITTER.fullmatch(entry):
            continue
        if name in AGENTS_OWN:
            place.warn(f"holds {name}, which is the agent's to write and is not deployed", "Take it out of the folder.")
        elif not Path(os.path.realpath(path)).is_relative_to(top):
            raise _UnfitError(f"holds {name!r}, a link that leads out of the folder", "Put a copy in its place.")
        elif not may_be_deployed(name):
            what = f"is nested more than {MAX_NESTING} deep, or has a name that is too long or not printable"
            raise _UnfitError(f"holds {name[:200]!r}, which {what}", "Rename or remove it.")
        elif path.is_dir():
            yield f"{name}/"
            yield from _walk(top, f"{name}/", place)
        elif path.is_file():
            yield name
        else:
            raise _UnfitError(f"holds {name}, which is a broken link or no plain file", "Remove it.")


def _names(top: Path, place: Place) -> list[str]:
    names, total = [], 0
    for count, name in enumerate(_walk(top, "", place), 1):
        if not name.endswith("/"):
            names.append(name)
            total += (size := (top / name).stat().st_size)
            if size > MAX_FILE_BYTES:
                raise _UnfitError(f"holds {name}, which is larger than {MAX_FILE_BYTES >> 20} MiB", "Mount it instead.")
        if count > MAX_FILES or total > MAX_FOLDER_BYTES:
            what = f"holds more than {MAX_FILES} files and folders, or more than {MAX_FOLDER_BYTES >> 20} MiB"
            raise _UnfitError(what, "Put programs in sandbox.packages, and data in sandbox.mounts.")
    return names


def _check_content(name: str, content: bytes, place: Place) -> None:
    if name in _IN_PROMPT or is_skill(name):
        if len(content) > MAX_PROMPT_BYTES:
            place.refuse(f"holds {name}, which is larger than {MAX_PROMPT_BYTES:,} bytes", "Shorten it.")
        elif b"\0" in content or content.decode("utf-8", "ignore").encode() != content:
            place.refuse(f"holds {name}, which is not in UTF-8, so the model would read nonsense", "Save it as UTF-8.")
    elif re.match(rb"#!.*\r\n|\xef\xbb\xbf#!", content):
        what = f"holds {name}, a script with Windows line endings or a byte order mark, which Linux cannot run"
        place.warn(what, "Save it as UTF-8 with LF.")


def _check_spelling(name: str, place: Place) -> None:
    folder, _slash, last = name.rpartition("/")
    known = (SKILL,) if folder.startswith("skills/") else () if folder else _IN_PROMPT
    for right in known:
        if last != right and last.lower().removesuffix(".txt") == right.lower():
            place.warn(f"holds {name}, which OpenClaw does not read", f"Did you mean {right}?")


def _refuse_if_read_as_hosts(path: Path, names: list[str], sources: list[str]) -> None:
    """Given a folder, Ansible reads most files below it as inventories, and runs those that can be run."""
    for source in (Path(os.path.abspath(source)) for source in sources):
        for name in names if path.is_relative_to(source) else ():
            parts = (path / name).relative_to(source).parts
            if not any(IGNORED.search(os.fsencode(part)) for part in parts):
                raise _UnfitError(
                    f"holds {name}, which Ansible takes for a list of hosts, and runs if it can",
                    f"Put `ignore_patterns = ^{re.escape(parts[0])}$` under [inventory] in ansible.cfg, or give -i "
                    "the hosts file in place of its folder.",
                )


def _read(name: str, variables: Mapping[str, Any], place: Place) -> Folder:
    inventory = Path(os.path.abspath(variables.get("inventory_dir") or "."))
    path = Path(os.path.abspath(inventory / os.path.expanduser(name)))
    if not path.is_dir():
        raise _UnfitError(f"names {path}, which is no folder", "A relative path starts at the inventory's folder.")
    top, inventory = path.resolve(), inventory.resolve()
    if inventory.is_relative_to(top) or {"group_vars", "host_vars"} & set(top.parts):
        raise _UnfitError("would give the agent the inventory and its secrets", "Use a folder such as personas/NAME.")
    names, found = _names(top, place), {}
    _refuse_if_read_as_hosts(path, names, variables.get("ansible_inventory_sources") or [])
    if not names:
        place.warn(f"names {path}, which holds nothing to deploy", "Put a SOUL.md there, or remove the key.")
    for inner in names:
        _check_spelling(inner, place)
        if (content := content_of(top, inner)) is not None:
            _check_content(inner, content, place)
        # On a Windows drive every file can be run.
        executable = bool((top / inner).stat().st_mode & 0o100) and not inner.endswith(".md")
        found[inner] = Source(None if content is None else digest_of(inner, content), executable)
    return Folder(name, top, found)


def read_folder(name: str | None, variables: Mapping[str, Any], place: Place) -> Folder | None:
    try:
        return _read(name, variables, place) if name else None
    except _UnfitError as error:
        place.refuse(*error.args)
    except (OSError, ValueError) as error:
        place.refuse(f"cannot be read ({error})", "Correct the path or its permissions.")
    return None
