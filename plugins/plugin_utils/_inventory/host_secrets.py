"""The secrets that root keeps on any host for its timers, apart from the gateway's."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import alert_schema
from .gather import Secret
from .secret_marker import FROM_SECRET, is_secret_marker

# A module finds each in its option host_secrets, under these keys joined by dots. gather.py must know them too.
# A mapping travels as one secret, in JSON, or Ansible would mask a value such as 22 or root in every result.
HOST_SECRETS: tuple[tuple[str, ...], ...] = (*alert_schema.SECRETS, ("fleet_backups", "upload"))
VARIABLES = tuple(dict.fromkeys(path[0] for path in HOST_SECRETS))


def secrets_in(settings: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Secret]]:
    def below(value: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Secret]]:
        if isinstance(value, Secret):
            yield path, value
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from below(inner, (*path, key))

    return (found for name in VARIABLES for found in below(settings[name], (name,)))


def without_secrets(value: Any) -> Any:
    """For the plan, which says only that each is there."""
    if isinstance(value, dict):
        return {key: without_secrets(inner) for key, inner in value.items()}
    return True if isinstance(value, Secret) else value


def host_secrets(
    settings: Mapping[str, Any], variables: Mapping[str, Any], render: Callable[[Any], Any]
) -> dict[str, str]:
    """The values of those that the plan's `settings` have. Nothing else is rendered, so a VPS needs no other secret."""

    def given(*path: str) -> Any:
        found: Any = variables
        for key in path:
            found = {str(name): one for name, one in (found if isinstance(found, Mapping) else render(found)).items()}[
                key
            ]
        return render(found)

    def text(value: Any) -> str:
        value = given("openclaw_secrets", str(value[FROM_SECRET])) if is_secret_marker(value) else value
        # A vaulted file usually ends in a line break.
        return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value).strip()

    values = {}
    for path in HOST_SECRETS:
        planned: Any = settings
        for key in path:
            planned = planned and planned[key]
        if isinstance(planned, dict):
            own = {str(key): found for key, one in given(*path).items() if (found := text(one))}
            values[".".join(path)] = json.dumps(
                own | {k: v for k, v in planned.items() if v is not True}, sort_keys=True
            )
        elif planned:
            values[".".join(path)] = text(given(*path))
    return values
