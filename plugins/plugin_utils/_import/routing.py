"""Our config has no default agent, so what the old one got unasked is written out."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from .._channels.registry import CHANNELS
from .._inventory.model import Data
from .draft import AGENTS, DEFAULTS, Draft, Kind, openclaw_id


def _known_bindings(draft: Draft) -> list[Data]:
    kept = []
    for index, binding in enumerate(draft.take("bindings") or []):
        if binding is None:
            continue
        path, given = ("bindings", str(index)), dig(binding).get("agentId")
        if not given or (agent := openclaw_id(given)) not in draft.agents:
            draft.note(Kind.NOT_CARRIED, path, "names no agent of this config")
            continue
        if agent != given:
            draft.note(Kind.TRANSLATED, path, f"now names {agent} as OpenClaw reads it")
        kept.append({**binding, "agentId": agent})
    return kept


def _is_bound(draft: Draft, channel: str, bindings: list[Data]) -> bool:
    matches = [match for binding in bindings if (match := dig(binding, "match")).get("channel") == channel]
    whole = {str(match.get("accountId") or "default") for match in matches if match.keys() <= {"channel", "accountId"}}
    return "*" in whole or whole.issuperset(dig(draft.config, "channels", channel, "accounts") or ["default"])


def _owner_roles(draft: Draft, owner: str) -> None:
    """The roles that OpenClaw's own migration gives a former default agent."""
    store = draft.get("session", "store")
    roles = {
        "systemAgent": True,
        "heartbeat": True,
        "authInheritance": True,
        "sessionStore": bool(store) and "{agentId}" not in str(store),
    }
    for role, needed in roles.items():
        path = (*DEFAULTS, role, "agentId")
        if needed and (owner != "main" or role == "sessionStore") and draft.get(*path) is None:
            draft.put(path, owner)
            draft.note(Kind.TRANSLATED, path, f"is now {owner}, which was the default agent")


def translate_routing(draft: Draft) -> None:
    bindings = _known_bindings(draft)
    for path in [("agents", "ownership"), *((*AGENTS, agent, "default") for agent in draft.agents)]:
        if draft.take(*path) is not None:
            draft.note(Kind.TRANSLATED, path, "is left out: bindings say who gets each message")
    if draft.owner and len(draft.agents) > 1:
        _owner_roles(draft, draft.owner)
        derived = {name for entry in draft.agents.values() for name in entry.keys() & CHANNELS}
        for channel in sorted(dig(draft.config, "channels").keys() - {"defaults", "modelByChannel", *derived}):
            if draft.get("channels", channel, "enabled") is not False and not _is_bound(draft, channel, bindings):
                bindings.append({"agentId": draft.owner, "match": {"channel": channel, "accountId": "*"}})
                draft.note(Kind.TRANSLATED, (), f"a new binding gives {draft.owner} the unbound messages of {channel}")
    if bindings:
        draft.config["bindings"] = bindings
