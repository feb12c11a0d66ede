"""One entry of openclaw_providers."""

from __future__ import annotations

from typing import Any

from . import readers as r
from .problems import Place


def _provider_model(value: Any, place: Place) -> Any:
    if isinstance(value, dict):
        return {"name": value.get("id"), **value}
    name = r.text(value, place)
    return name and {"id": name, "name": name}


_PROVIDER: r.Fields = {
    "api_key": (r.secret, None),
    "login": (r.boolean, False),
    "base_url": (r.url, None),
    "api": (r.text, None),
    "models": (r.list_of(_provider_model), None),
}


def provider(value: Any, place: Place) -> Any:
    found = r.record(_PROVIDER)(value, place)
    if found and found["login"] and found["api_key"]:
        place.at("login").refuse("would go unused, because the api_key comes first", "Keep one of the two.")
    return found
