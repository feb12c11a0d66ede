"""Elevated exec, as each sandboxed agent's own list of users."""

from __future__ import annotations

import re

from ...module_utils._core.config_keys import dig
from .._channels.registry import CHANNELS
from .._inventory.model import Data
from .._inventory.tool_schema import agent_tools
from .draft import AGENTS, Draft, Kind, as_list, as_read

_PATH = ("tools", "elevated")


def _lists(draft: Draft, path: tuple[str, ...], policy: object) -> dict[str, list[str]]:
    """A wildcard stays for now, because the other level may narrow it."""
    found = {}
    for channel, listed in dig(policy, "allowFrom").items():
        users = [re.sub(r"^(id|from|e164|user):", "", str(user).strip()) for user in as_list(listed)]
        plain = [user for user in users if as_read(agent_tools, {"elevated": {channel: [user]}})]
        if plain != users:
            draft.note(Kind.TIGHTENED, (*path, "allowFrom", channel), "keeps only users' IDs: no wildcard, and no name")
        found[channel] = plain + ["*"] * ("*" in users)
    return found


def _both(general: Data, own: Data) -> Data:
    def common(first: list[str], second: list[str]) -> list[str]:
        wanted = [user for user in (*first, *second) if all({user, "*"} & set(side) for side in (first, second))]
        return [user for user in dict.fromkeys(wanted) if user != "*"]

    return {channel: users for channel in general if (users := common(general[channel], own.get(channel, [])))}


def translate_elevated(draft: Draft) -> None:
    policy = draft.take(*_PATH)
    general = _lists(draft, _PATH, policy) if dig(policy).get("enabled") is not False else {}
    if policy is not None:
        draft.note(Kind.TRANSLATED, _PATH, "is now tools.elevated of each sandboxed agent that had it, for listed IDs")
    for agent, entry in draft.agents.items():
        path = (*AGENTS, agent, *_PATH)
        if (own := draft.take(*path)) is not None:
            draft.note(Kind.TRANSLATED, path, "is now tools.elevated, if the agent has a sandbox and listed users")
        users = _both(general, _lists(draft, path, own) if "allowFrom" in dig(own) else general)
        if users and entry["sandbox"] and dig(own).get("enabled") is not False:
            entry.setdefault("tools", {})["elevated"] = users


def drop_elevated_of_bots(draft: Draft) -> None:
    """Such an agent counts as unsandboxed, and so cannot stay in a room that is open."""
    with_bots = {name: entry for name, entry in draft.agents.items() if entry.keys() & CHANNELS}
    for agent in (name for name, entry in with_bots.items() if "elevated" in dig(entry, "tools")):
        del draft.agents[agent]["tools"]["elevated"]
        draft.note(Kind.TIGHTENED, (*AGENTS, agent, *_PATH), "is left out, so that its bot can stay where it is")
