"""An openclaw.json and its $include files as one config. Files come from a function, so they can be on any host."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from .._inventory.gather import MAX_VALUES, whole_characters
from .._inventory.model import Data
from .draft import Draft, ImportRefusedError, Kind, Note, as_list

# Gives at most that many bytes of the file at an absolute path, or raises OSError.
ReadFile = Callable[[str, int], bytes]
# Each limit is for all files together, however often one is included.
MAX_BYTES = 512 * 1024
MAX_FILES = 200
# An inventory's variables may be 24 deep, and add levels of their own.
MAX_NESTING = 20
MAX_INCLUDE_DEPTH = 10
INCLUDE = "$include"
# A comment or a string that never ends takes the rest of the text, so that nothing is read twice.
_TOKEN = re.compile(
    r"//[^\n\r\u2028\u2029]*|/\*.*?(?:\*/|\Z)|(?P<colon>:)"
    r"""|(?P<value>[{\[]|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[^\s{}\[\]:,/"']+)""",
    re.DOTALL,
)


def merged(first: Any, second: Any) -> Any:
    """As OpenClaw merges includes: lists are joined."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: merged(first.get(key), value) for key, value in second.items()}
    return first + second if isinstance(first, list) and isinstance(second, list) else second


def _count_values(text: str) -> int:
    """Without the parser, which takes seconds for that many. A key looks like a value, and has a colon."""
    kinds = Counter(token.lastgroup for token in _TOKEN.finditer(text))
    return kinds["value"] - kinds["colon"]


def _too_deep(path: str) -> ImportRefusedError:
    return ImportRefusedError(f"{path} is nested more than {MAX_NESTING} deep. Flatten it.")


@dataclass
class _Loader:
    read: ReadFile
    folder: str
    notes: list[Note] = field(default_factory=list)
    size: int = 0
    files: int = 0
    values: int = 0

    def text(self, path: str) -> str:
        self.files += 1
        if self.files > MAX_FILES:
            raise ImportRefusedError(f"The config includes more than {MAX_FILES} files. Join some.")
        try:
            content = self.read(path, MAX_BYTES - self.size + 1)
        except OSError as error:
            raise ImportRefusedError(f"Cannot read {path}: {error.strerror}.") from None
        self.size += len(content)
        if self.size > MAX_BYTES:
            raise ImportRefusedError(f"With {path}, the config is over {MAX_BYTES // 1024} KiB. Make it smaller.")
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise ImportRefusedError(f"{path}, line {line}: this is not UTF-8. Save it as that.") from None

    def parse(self, path: str) -> Any:
        import json5  # noqa: PLC0415 - fleet_import has asked for it

        def mapping(pairs: Iterable[tuple[str, Any]]) -> Data:
            listed = list(pairs)
            for key, count in Counter(key for key, _value in listed).items():
                if count > 1:
                    text = f"is in one object of {posixpath.basename(path)} {count} times; OpenClaw too reads the last"
                    self.notes.append(Note(Kind.NOT_CARRIED, (), f"{whole_characters(key)} {text}"))
            return dict(listed)

        text = self.text(path)
        if not text:
            raise ImportRefusedError(f"{path}, line 1: the file is empty.")
        self.values += _count_values(text)
        if self.values > MAX_VALUES:
            raise ImportRefusedError(f"With {path}, the config holds more than {MAX_VALUES} values. Make it smaller.")
        try:
            value, error, position = json5.parse(text, object_pairs_hook=mapping)
        except RecursionError:
            raise _too_deep(path) from None
        if error:
            # The parser's own message quotes the text.
            line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
            raise ImportRefusedError(
                f"{path}, line {line}, column {column}: this is not JSON5. "
                "Look for a missing comma, quote or bracket there or just before."
            )
        return value

    def include(self, name: object, chain: tuple[str, ...], depth: int) -> Any:
        if not isinstance(name, str) or not name.isprintable():
            raise ImportRefusedError(f"{chain[-1]}: {INCLUDE} must be a file's name, or a list of names.")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(chain[-1]), name))
        if not path.startswith(posixpath.join(self.folder, "")):
            raise ImportRefusedError(
                f"{chain[-1]} includes {path}, which is outside {self.folder}. Copy it in, and name it relatively."
            )
        if path in chain:
            raise ImportRefusedError(f"These files include each other: {' -> '.join([*chain, path])}. Break the cycle.")
        if len(chain) > MAX_INCLUDE_DEPTH:
            raise ImportRefusedError(f"{path} is included more than {MAX_INCLUDE_DEPTH} files deep. Join some.")
        self.notes.append(Note(Kind.TRANSLATED, (INCLUDE,), f"{posixpath.relpath(path, self.folder)} is merged in"))
        return self.resolve(self.parse(path), (*chain, path), depth)

    def resolve(self, value: Any, chain: tuple[str, ...], depth: int) -> Any:
        if depth > MAX_NESTING:
            raise _too_deep(chain[-1])
        if isinstance(value, list):
            return [self.resolve(inner, chain, depth + 1) for inner in value]
        if not isinstance(value, dict):
            return whole_characters(value) if isinstance(value, str) else value
        own = {
            whole_characters(key): self.resolve(inner, chain, depth + 1)
            for key, inner in value.items()
            if key != INCLUDE
        }
        if INCLUDE not in value:
            return own
        included: Any = reduce(merged, (self.include(name, chain, depth) for name in as_list(value[INCLUDE])), {})
        if own and not isinstance(included, dict):
            raise ImportRefusedError(f"{chain[-1]}: an {INCLUDE} with keys beside it must give an object.")
        return merged(included, own) if own else included


def load(path: str, read: ReadFile) -> Draft:
    """`path` is absolute and normalised."""
    loader = _Loader(read, posixpath.dirname(path))
    config = loader.resolve(loader.parse(path), (path,), 0)
    if not isinstance(config, dict):
        raise ImportRefusedError(f"{path}, line 1: an OpenClaw config is an object, in braces.")
    return Draft(config, loader.notes)
