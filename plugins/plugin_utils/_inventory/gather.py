"""Ansible's variables as plain data: rendered leaf by leaf, within limits, and without the secrets."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._core.names import digest
from .problems import Place, suggestion
from .secret_marker import FROM_SECRET, is_secret_marker

MAX_DEPTH = 24
MAX_VALUES = 50_000
MAX_TEXT = 65_536
# None stands for any key.
SECRET_PATHS = (
    ("fleet_backups", "upload", None),
    ("openclaw_agents", None, "sandbox", "credentials", None, "secret"),
    ("openclaw_gateway_token",),
    ("openclaw_providers", None, "api_key"),
    ("openclaw_search", "api_key"),
    ("openclaw_secrets", None),
    ("tailscale_auth_key",),
)
# Only rclone knows which of a remote's options are secret, so all are taken to be, but for switches and these.
_REMOTE, _OPEN_OPTIONS = ("fleet_backups", "upload"), ("type", "path")
# These reach their modules as they are written.
_TAKE_NO_MARKER = (("openclaw_secrets",), ("tailscale_auth_key",))
# More such paths, each with what finds the ID of the bot in its token. For an ill-formed secret it finds none.
SecretPaths = Mapping[tuple[str | None, ...], Callable[[str], str | None]]


class UnrenderableError(Exception):
    """A template or a vaulted value gave no result."""


class _TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Secret:
    """Stands where a secret was. `fault` says why there is none to be had."""

    fault: str | None = None
    # Tells whether two secrets are the same. It is never saved or shown.
    fingerprint: str | None = field(default=None, repr=False)
    bot_id: str | None = None


class Unreadable:
    """Stands where a value could not be rendered. That is reported already, so readers pass over it."""


def _matches(pattern: tuple[str | None, ...], path: tuple[str | int, ...]) -> bool:
    return len(pattern) == len(path) and all(part in (None, key) for part, key in zip(pattern, path, strict=True))


def whole_characters(text: str) -> str:
    # A "\ud83d\udce6" in YAML or JSON5 arrives as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Walk:
    def __init__(self, render: Callable[[object], object], secrets: SecretPaths, named: object) -> None:
        self.render, self.secrets, self.named, self.count = render, secrets, named, 0

    def value(self, raw: object, place: Place, *, rendered: bool = False) -> Any:
        self.count += 1
        if self.count > MAX_VALUES:
            raise _TooLargeError(f"holds more than {MAX_VALUES} values")
        if len(place.path) > MAX_DEPTH:
            raise _TooLargeError(f"is nested more than {MAX_DEPTH} deep")
        bot_id = next((found for pattern, found in self.secrets.items() if _matches(pattern, place.path)), None)
        if place.path[:-1] == _REMOTE and place.path[-1] in _OPEN_OPTIONS:
            bot_id = None
        if not rendered and not isinstance(raw, Mapping | list | tuple):
            try:
                raw, rendered = self.render(raw), True
            except UnrenderableError as error:
                if bot_id:
                    return Secret(str(error))
                place.refuse(str(error), "Define it. If the braces are meant as text, tag the value !unsafe.")
                return Unreadable()
        if bot_id and is_secret_marker(raw) and place.path[:1] not in _TAKE_NO_MARKER:
            return self.named_secret(raw, place, bot_id)
        if bot_id and not (raw is True and place.path[:-1] == _REMOTE):
            return self.secret(raw, bot_id)
        if isinstance(raw, Mapping):
            return self.mapping(raw, place, rendered=rendered)
        if isinstance(raw, list | tuple):
            return [self.value(inner, place.at(index), rendered=rendered) for index, inner in enumerate(raw)]
        return self.scalar(raw, place)

    def mapping(self, raw: Mapping[Any, Any], place: Place, *, rendered: bool) -> dict[str, Any]:
        found = {}
        for key, inner in raw.items():
            if key is None or isinstance(key, bool | float):
                place.refuse(f"has a key that YAML reads as {key}, not as a name", "Put that key in quotes.")
            elif (name := whole_characters(str(key))) in found:
                place.at(name).refuse("is there twice, with and without quotes", "Keep one.")
            else:
                found[name] = self.value(inner, place.at(name), rendered=rendered)
        return found

    def named_secret(self, marker: Any, place: Place, bot_id: Callable[[str], str | None]) -> object:
        try:
            name = str(self.render(marker[FROM_SECRET]))
            known = self.named if isinstance(self.named, Mapping) else self.render(self.named)
            if name in (values := {str(key): one for key, one in known.items()} if isinstance(known, Mapping) else {}):
                return self.secret(self.render(values[name]), bot_id)
        except UnrenderableError as error:
            return Secret(str(error))
        fix = suggestion(name, values, "Add it to openclaw_secrets.")
        place.at(FROM_SECRET).refuse("names nothing in openclaw_secrets", fix)
        return Secret()

    @staticmethod
    def secret(raw: object, bot_id: Callable[[str], str | None]) -> object:
        if raw is None or raw is False:
            return raw
        if isinstance(raw, bool) or not isinstance(raw, str | int):
            return Secret("is not text")
        text = str(raw).strip()
        return Secret(None, digest(text, 32), bot_id(text)) if text else None

    @staticmethod
    def scalar(raw: object, place: Place) -> object:
        if raw is None or isinstance(raw, bool):
            return raw
        if isinstance(raw, int | float):
            return int(raw) if isinstance(raw, int) else float(raw)
        text = raw.isoformat() if isinstance(raw, datetime.date) else str(raw)
        if len(text) > MAX_TEXT:
            place.refuse(f"is longer than {MAX_TEXT} characters", "Shorten it.")
            return Unreadable()
        return whole_characters(text)


def gather(
    raw: object,
    place: Place,
    render: Callable[[object], object] = lambda value: value,
    tokens: SecretPaths | None = None,
    named: object = None,
) -> Any:
    """`named` is openclaw_secrets as it was given."""
    everywhere: SecretPaths = {**dict.fromkeys(SECRET_PATHS, lambda _secret: None), **(tokens or {})}
    secrets = {pattern: found for pattern, found in everywhere.items() if pattern[:1] == place.path[:1]}
    try:
        return _Walk(render, secrets, named).value(raw, place)
    except _TooLargeError as error:
        place.refuse(str(error), "Make it smaller.")
        return Unreadable()
