"""Reading someone else's systemd service from its text, since a user's manager may not be running. Pure."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Service:
    user: str | None = None
    command: list[str] = field(default_factory=list, repr=False)
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    environment_files: list[str] = field(default_factory=list)


def _assignments(texts: Iterable[str]) -> Iterable[tuple[str, str]]:
    for text in texts:
        # Not splitlines(), which also breaks at characters that systemd takes as text.
        lines = [line.strip() for line in text.split("\n") if not line.lstrip().startswith(("#", ";"))]
        for line in "\n".join(lines).replace("\\\n", " ").split("\n"):
            key, _sep, value = line.partition("=")
            yield key.strip(), value.strip()


def parse_service(texts: Iterable[str], home: str) -> Service:
    """`texts` are the unit and its drop-ins. A quote that is not closed raises ValueError."""
    service = Service()
    for key, raw in _assignments(texts):
        value = re.sub("%([%h])", lambda found: home if found[1] == "h" else "%", raw)
        if key == "User":
            service.user = value or None
        elif key == "ExecStart":
            service.command = shlex.split(value.lstrip("-+!:"))
        elif key == "Environment":
            given = dict(word.split("=", 1) for word in shlex.split(value) if "=" in word)
            service.environment = service.environment | given if value else {}
        elif key == "EnvironmentFile":
            files = [*service.environment_files, value.removeprefix("-").strip('"')]
            service.environment_files = files if value else []
    return service
