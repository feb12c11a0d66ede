"""Places in a gateway's config. Pure."""

from __future__ import annotations

from functools import reduce
from typing import Any

from .names import PLUGIN_ID

PLUGIN_SETTINGS = ("plugins", "entries", PLUGIN_ID, "config")
A2A_PEERS = ("channels", "a2a", "peers")
_REFUSAL = '{"protocolVersion":1,"decision":"block","reason":"Add it to openclaw_plugins in the inventory."}'
# OpenClaw would fetch any plugin that its config or its environment hints at. If the program fails, it refuses too.
NO_OWN_INSTALLS = {
    "security": {
        "installPolicy": {
            "enabled": True,
            "targets": ["plugin"],
            "exec": {"source": "exec", "command": "/usr/bin/echo", "args": [_REFUSAL]},
        }
    }
}


def dig(data: Any, *keys: str) -> dict[str, Any]:
    """The mapping at these keys itself, to edit. If there is none, or something else, a new and empty one."""
    found = reduce(lambda inner, key: inner.get(key) if isinstance(inner, dict) else None, keys, data)
    return found if isinstance(found, dict) else {}


def given(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, {}, [])}
