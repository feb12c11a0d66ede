"""An agent's `sandbox.credentials`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...module_utils._core import credential_rules as rules
from ...module_utils._core.errors import HostError
from ...module_utils._core.names import VARIABLE
from . import readers as r
from .gather import Secret
from .problems import Place

MAX_CREDENTIALS, MAX_HOSTS, MAX_RULES = 20, 20, 100
_HINTS = {
    **dict.fromkeys(("from_secret", "token", "value"), "Write it under secret."),
    **dict.fromkeys(("methods", "paths"), 'Write both in allow, like ["GET /repos/acme/*"].'),
}


def _entries(parse: Callable[[str], object], most: int, fix: str) -> r.Reader:
    def entry(value: Any, place: Place) -> str | None:
        try:
            return (text := r.text(value, place)) and str(parse(text))
        except HostError as error:
            place.refuse(str(error).rstrip("."), fix)
            return None

    def reader(value: Any, place: Place) -> list[str] | None:
        if isinstance(value, str):
            value = re.split(r"[,\s]+", value)
        if isinstance(value, list) and not (len(value) <= most and any(str(one or "").strip() for one in value)):
            place.refuse(f"must have from 1 to {most} entries", fix)
            return None
        found: list[str] | None = r.list_of(entry)(value, place)
        return found

    return reader


_hosts = _entries(rules.parse_server, MAX_HOSTS, "Name each server, like github.com or git.example.com:8443.")
_rules = _entries(rules.parse_rule, MAX_RULES, 'Write rules like "/acme/app.git/*" and "GET,POST /issues".')


def _allow(value: Any, place: Place) -> Any:
    """A rule can hold spaces and commas, so a lone string is one rule."""
    return _rules([value] if isinstance(value, str) else value, place)


_FIELDS: r.Fields = {
    "secret": (lambda value, _place: value if isinstance(value, Secret) else Secret("is not text"), None),
    "hosts": (_hosts, None),
    "allow": (_allow, [rules.EVERYTHING]),
    "header": (r.formed(rules.HEADER), None),
    "username": (r.formed(rules.USER), rules.GIT_USER),
}


def _credential(value: Any, place: Place) -> Any:
    if isinstance(value, dict) and value.get("allow", True) in (None, ""):
        place.at("allow").refuse("is empty", "List what the credential is for. For every request, leave allow out.")
    return r.record(_FIELDS, required=("secret", "hosts"), hints=_HINTS)(value, place)


def credentials(value: Any, place: Place) -> Any:
    if place.path[0] != "openclaw_agents":
        place.refuse("cannot be a default for all agents", "Give each agent its own, in its sandbox.credentials.")
        return None
    return r.mapping_of(_credential, limit=MAX_CREDENTIALS, names=VARIABLE, empty={})(value, place)
