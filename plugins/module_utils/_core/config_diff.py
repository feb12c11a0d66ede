"""A diff of two OpenClaw configs that cannot leak a secret. Pure."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator

from .names import FINGERPRINT_VARIABLE, PLUGIN_ID

KeyPath = tuple[str, ...]
_SECRET_KEY = re.compile(
    r"(token|secret|password|passwd|passphrase|credentials?|_key|(api|private|secret|access|signing)[_-]?keys?)$"
)
# Places where a secret goes by any name, or by none.
_OPAQUE_KEYS = {"headers", "args"}
# Variables have shorter names for secrets than a config has.
_SECRET_VARIABLE = re.compile(r"(^|_)(pass|pw|pwd|pat|key|auth|dsn|pin|salt)(_|$)|token|secret|passw", re.IGNORECASE)
# A long word, a long number, or a word that mixes letters and digits.
_RANDOM = re.compile(r"[^\W_]{20}|\d{6}|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6}", re.IGNORECASE)
# What goes when an agent or one of its grants does.
_OF_AGENTS = (("agents", "entries"), ("bindings",), ("plugins", "entries", PLUGIN_ID))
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


def _may_be_secret(path: KeyPath, value: object, *, wanted: bool) -> bool:
    """`wanted` is whether the new config has that key. Text that only the old one has may be anyone's."""
    if type(value) not in (str, int) or path[-1] == FINGERPRINT_VARIABLE:
        return False
    if is_secret_path(path) or not _OPAQUE_KEYS.isdisjoint(path) or _URL_WITH_SECRET.search(str(value)):
        return True
    if "env" in path and (_SECRET_VARIABLE.search(path[-1]) or _RANDOM.search(str(value))):
        return True
    if wanted or not isinstance(value, str):
        return False
    ours = any(path[: len(start)] == start for start in _OF_AGENTS)
    return not ours or (path[-1] not in ("image", "workspace", "model") and _RANDOM.search(value) is not None)


def describe(old: object, new: object, secrets: Container[object] = ()) -> tuple[str, str]:
    """One line for each value that differs. `secrets` are hidden under any key."""
    before, after = dict(leaves(old)), dict(leaves(new))

    def line(path: KeyPath, value: object) -> str:
        hidden = (isinstance(value, str) and value in secrets) or _may_be_secret(path, value, wanted=path in after)
        return f"{'.'.join(path)}: {'(hidden)' if hidden else json.dumps(value, ensure_ascii=False)}\n"

    paths = [path for path in changed_paths(old, new) if path]
    return (
        "".join(line(path, before[path]) for path in paths if path in before),
        "".join(line(path, after[path]).replace("(hidden)", "(new, hidden)") for path in paths if path in after),
    )
