"""Places in a gateway's config. Pure."""

from __future__ import annotations

from functools import reduce
from typing import Any

from ._names import PLUGIN_ID

PLUGIN_SETTINGS = ("plugins", "entries", PLUGIN_ID, "config")
A2A_PEERS = ("channels", "a2a", "peers")


def section(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The mapping itself, to edit. For one that is missing, an empty one that is no part of `config`."""
    return reduce(lambda inner, key: inner.get(key, {}), keys, config)
