"""A diff of two OpenClaw configs that cannot leak a secret. Pure."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

KeyPath = tuple[str, ...]
_SECRET_KEY = re.compile(
    r"(token|secret|password|passwd|passphrase|credentials?|_key|(api|private|secret|access|signing)[_-]?keys?)$"
)
# Places where a secret goes by any name, or by none.
_OPAQUE_KEYS = {"env", "headers", "args"}
# A webhook's token is a long part of its path.
_URL_WITH_SECRET = re.compile(r"://([^/]*@|.*\?|[^/]*/.*[\w-]{16})")
_MISSING = object()


def is_secret_key(key: str) -> bool:
    lowered = key.lower()
    return _SECRET_KEY.search(lowered) is not None or lowered in ("authorization", "cookie")


def is_secret_path(path: KeyPath) -> bool:
    """A list's items go by the list's key."""
    return is_secret_key(next((key for key in reversed(path) if not key.isdecimal()), ""))


def leaves(data: object, path: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    if isinstance(data, dict) and data:
        for key, value in data.items():
            yield from leaves(value, (*path, str(key)))
    elif isinstance(data, list) and data:
        for index, value in enumerate(data):
            yield from leaves(value, (*path, str(index)))
    else:
        yield path, data


def changed_paths(old: object, new: object) -> list[KeyPath]:
    before, after = dict(leaves(old)), dict(leaves(new))
    return sorted(path for path in {*before, *after} if before.get(path, _MISSING) != after.get(path, _MISSING))


def describe(old: object, new: object) -> tuple[str, str]:
    """One line for each value that differs. Text that only the old file has may be anything, so it stays hidden."""
    before, after = dict(leaves(old)), dict(leaves(new))

    def line(path: KeyPath, value: object) -> str:
        secret = type(value) in (str, int) and (is_secret_path(path) or not _OPAQUE_KEYS.isdisjoint(path))
        unknown = isinstance(value, str) and (path not in after or _URL_WITH_SECRET.search(value))
        shown = "(hidden)" if secret or unknown else json.dumps(value, ensure_ascii=False)
        return f"{'.'.join(path)}: {shown}\n"

    paths = [path for path in changed_paths(old, new) if path]
    return (
        "".join(line(path, before[path]) for path in paths if path in before),
        "".join(line(path, after[path]).replace("(hidden)", "(new, hidden)") for path in paths if path in after),
    )
