"""Reminders in chat, which are our plugin's tool `remind`."""

from __future__ import annotations

from ....module_utils._core.config_keys import PLUGIN_SETTINGS, dig
from ..._inventory.model import Agent, Data, Member
from ..doors import texts
from ..feature import Feature

TOOL = "remind"


def _reminds(config: Data, agent: str) -> bool:
    """Whether it has the tool in the end, whatever gave it or took it away."""
    return TOOL in texts(dig(config, *PLUGIN_SETTINGS, "guards", agent).get("tools"))


def reminding(config: Data) -> list[str]:
    return [agent for agent in dig(config, *PLUGIN_SETTINGS, "guards") if _reminds(config, agent)]


def _briefing(_gateway: Member, agent: Agent, config: Data) -> list[str]:
    line = f"When someone in a chat asks to be reminded, call the `{TOOL}` tool. A note in your memory wakes nobody."
    return [line] if _reminds(config, agent.id) else []


FEATURE = Feature(grants=lambda _gateway, agent: [TOOL] if agent.bots else [], briefing=_briefing)
