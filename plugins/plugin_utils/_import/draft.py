"""An import in progress. Each step moves what it understands out of the config; what is left becomes raw config."""

from __future__ import annotations

import enum
import json
import re
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._core.config_diff import KeyPath
from ...module_utils._core.config_keys import dig
from ...module_utils._core.releases import TESTED
from .._inventory.locks import Release
from .._inventory.model import Data
from .._inventory.problems import Findings, Place
from .._inventory.readers import Reader
from .._inventory.secret_marker import is_secret_marker

AGENTS = ("agents", "entries")
DEFAULTS = ("agents", "defaults")


class ImportRefusedError(Exception):
    """Its message says what is wrong and what to do, and quotes no value."""


class UnfitError(Exception):
    """Why our keys cannot say what a part of the config says."""


class Kind(enum.Enum):
    TO_DO = "To do"
    OPEN = "Open"
    TIGHTENED = "Tightened"
    NOT_CARRIED = "Not carried"
    TRANSLATED = "Translated"


@dataclass(frozen=True)
class Note:
    kind: Kind
    path: KeyPath
    text: str


@dataclass(frozen=True)
class Template:
    """The only text that Ansible is to render. `value` is what that will give, or None until the user defines it."""

    text: str
    value: str | None = field(repr=False)


@dataclass
class Draft:
    config: Data = field(repr=False)
    notes: list[Note] = field(default_factory=list)
    variables: Data = field(default_factory=dict)
    agents: dict[str, Data] = field(default_factory=dict)
    # None is for a secret that the config only refers to.
    vault: dict[str, str | None] = field(default_factory=dict, repr=False)
    # The agent that got unbound messages and the first workspace.
    owner: str | None = None
    home: str = "/home/openclaw"
    # Differs from `home` where the old gateway ran as root.
    old_home: str = "/home/openclaw"
    release: Release = field(default_factory=lambda: Release(TESTED[-1]))
    # The config before any translation, in today's spelling and without its secrets.
    old: Data = field(default_factory=dict, repr=False)
    # The variables that the old gateway had, as far as the host or the config shows.
    old_variables: set[str] = field(default_factory=set)
    # By channel and account. None if the gateway's state could not be read.
    paired: Data | None = None
    # What the planner is given in place of a variable whose plugin is still to be locked.
    unlocked: Data = field(default_factory=dict)

    def is_sandboxed(self, agent: str) -> bool:
        return dig(self.agents[agent], "sandbox").get("mode") == "all"

    def keep_raw(self, path: KeyPath, reason: object) -> None:
        self.note(Kind.OPEN, path, f"stays raw config, without our guards, because {reason}")

    def note(self, kind: Kind, path: KeyPath, text: str) -> None:
        self.notes.append(Note(kind, path, text))

    def get(self, *path: str) -> Any:
        return dig(self.config, *path[:-1]).get(path[-1])

    def take(self, *path: str) -> Any:
        """Remove a key, and the mappings that this leaves empty."""
        if path[-1] not in (parent := dig(self.config, *path[:-1])):
            return None
        value = parent.pop(path[-1])
        if not parent and path[:-1]:
            self.take(*path[:-1])
        return value

    def put(self, path: KeyPath, value: object) -> None:
        parent = self.config
        for depth, key in enumerate(path[:-1], 1):
            parent = parent.setdefault(key, {})
            if not isinstance(parent, dict):
                raise ImportRefusedError(f"{'.'.join(path[:depth])} must be an object. Correct it.")
        parent[path[-1]] = value

    def move(self, path: KeyPath, reader: Reader, variable: str) -> Any:
        """Take a value that our key can hold, as that key reads it. Any other stays where it is."""
        if (value := as_read(reader, self.get(*path))) is not None:
            self.take(*path)
            self.note(Kind.TRANSLATED, path, f"is now {variable}")
        return value

    def acknowledge(self, path: KeyPath) -> None:
        self.variables.setdefault("openclaw_acknowledge", []).append(".".join(path))


def as_read(reader: Reader, value: object) -> Any:
    """None for a value that the planner would refuse."""
    findings = Findings()
    found = None if value is None else reader(value, Place(findings, ""))
    return None if findings.problems else found


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def openclaw_id(name: object) -> str:
    """An agent's or an account's id as OpenClaw normalises it. Its history is filed under that."""
    lowered = str(name).strip().lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", lowered):
        return lowered
    return re.sub(r"[^a-z0-9_-]+", "-", lowered).strip("-")[:64] or "main"


def _is_plain(value: object) -> bool:
    """Only a switch or a short word is quoted: other text may be a secret that we did not recognise."""
    return isinstance(value, bool) or (isinstance(value, str) and re.fullmatch(r"[a-z-]{1,14}", value) is not None)


def was(value: object) -> str:
    return f"was {json.dumps(value)}, and " if _is_plain(value) else ""


def _first(items: list[str]) -> str:
    return ", ".join([*items[:3], "..."] if items[3:] else items)


def shown(value: object) -> str:
    """In outline, and with no secret."""
    if isinstance(value, dict):
        pairs = [f"{key}: {shown(inner)}" for key, inner in value.items()]
        return "a secret" if is_secret_marker(value) else f"{{{_first(pairs)}}}"
    if isinstance(value, list):
        return f"[{_first(list(map(shown, value)))}]"
    return "some text" if isinstance(value, str) and not _is_plain(value) else json.dumps(value)
