"""POSIX ACLs as text with names, so that they mean the same on a host with other uids."""

from __future__ import annotations

import contextlib
import errno
import grp
import os
import pwd
import struct
from collections.abc import Mapping

# By the header in which GNU tar keeps each.
ATTRIBUTES = {"SCHILY.acl.access": "system.posix_acl_access", "SCHILY.acl.default": "system.posix_acl_default"}
_VERSION, _ENTRY, _NOBODY = struct.pack("<I", 2), struct.Struct("<HHI"), 2**32 - 1
_UNNAMED = {"user": 1, "group": 4, "mask": 16, "other": 32}
_NAMED = {"user": 2, "group": 8}
_KINDS = {tag: kind for tags in (_UNNAMED, _NAMED) for kind, tag in tags.items()}
_RIGHTS = {"r": 4, "w": 2, "x": 1}
_NO_ACL = (errno.ENODATA, errno.EOPNOTSUPP)


def name_of(kind: str, number: int) -> str:
    """Empty for a user or group that does not exist."""
    with contextlib.suppress(KeyError):
        return pwd.getpwuid(number).pw_name if kind == "user" else grp.getgrgid(number).gr_name
    return ""


def number_of(kind: str, name: str) -> int | None:
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(name).pw_uid if kind == "user" else grp.getgrnam(name).gr_gid
    return None


def _as_text(value: bytes) -> str:
    entries = []
    for tag, bits, number in _ENTRY.iter_unpack(value[len(_VERSION) :]):
        name = name_of(_KINDS[tag], number) if tag in _NAMED.values() else ""
        if name or tag in _UNNAMED.values():
            rights = "".join(letter if bits & bit else "-" for letter, bit in _RIGHTS.items())
            entries.append(f"{_KINDS[tag]}:{name}:{rights}")
    return ",".join(entries)


def _as_value(text: str) -> bytes:
    entries = []
    for kind, name, rights in (entry.split(":") for entry in text.split(",")):
        number = number_of(kind, name) if name else _NOBODY
        if number is not None:
            bits = sum(_RIGHTS.get(letter, 0) for letter in rights)
            entries.append(((_NAMED if name else _UNNAMED)[kind], number, bits))
    return _VERSION + b"".join(_ENTRY.pack(tag, bits, number) for tag, number, bits in sorted(entries))


def read(descriptor: int) -> dict[str, str]:
    found = {}
    for header, attribute in ATTRIBUTES.items():
        try:
            found[header] = _as_text(os.getxattr(descriptor, attribute))
        except OSError as error:
            if error.errno not in _NO_ACL:
                raise
    return found


def write(path: str, headers: Mapping[str, str]) -> None:
    """Afterwards it has these ACLs and no others. Entries for names that this host lacks are dropped."""
    for header, attribute in ATTRIBUTES.items():
        if header in headers:
            os.setxattr(path, attribute, _as_value(headers[header]), follow_symlinks=False)
        elif attribute in os.listxattr(path, follow_symlinks=False):
            os.removexattr(path, attribute, follow_symlinks=False)
