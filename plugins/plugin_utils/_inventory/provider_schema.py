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
    "base_url": (r.url, None),
    "api": (r.text, None),
    "models": (r.list_of(_provider_model), None),
}
provider = r.record(_PROVIDER)
