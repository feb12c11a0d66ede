"""An agent's tool policy."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.names import Form
from . import readers as r
from .problems import Place, suggestion
from .tool_catalogue import GROUPS

TOOL = Form(r"[\w*][\w.:*-]{0,127}", "a tool's or a tool group's name")
_CHANNEL = Form(r"[a-z][a-z0-9-]{0,31}", "a channel, such as discord or telegram")
# OpenClaw also takes * and display names, which anyone can give themselves.
_USER = Form(r"[\w+@][\w.@+-]{0,127}", "one user's ID on that channel")


def _tool(value: Any, place: Place) -> str | None:
    found: str | None = r.formed(TOOL)(value, place)
    if found and found.lower().startswith("group:") and found.lower() not in GROUPS:
        place.warn(f"{found} is no group that OpenClaw knows, so it does nothing", suggestion(found, GROUPS))
    return found


def _elevated(value: Any, place: Place) -> dict[str, list[str]] | None:
    if value is False:
        return None
    if not isinstance(value, dict) or value.keys() & {"enabled", "allowFrom", "allow_from"}:
        place.refuse("must name who may run commands on the host", 'Write it like {discord: ["USER ID"]}.')
        return None
    users = r.mapping_of(r.list_of(r.formed(_USER)), names=_CHANNEL)(value, place) or {}
    return {channel: ids for channel, ids in users.items() if ids}


_LIST = (r.list_of(_tool), None)
POLICY: r.Fields = {
    "profile": (r.choice("minimal", "coding", "messaging", "full"), None),
    "allow": _LIST,
    "also_allow": _LIST,
    "deny": _LIST,
}
agent_tools = r.record({**POLICY, "elevated": (_elevated, None)})
gateway_tools = r.record(POLICY, hints={"elevated": "It leaves the sandbox, so give it to each agent that needs it."})
