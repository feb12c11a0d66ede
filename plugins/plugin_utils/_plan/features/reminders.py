"""Reminders in chat, which are our plugin's tool `remind`."""

from __future__ import annotations

from ....module_utils._core.config_keys import PLUGIN_SETTINGS, dig
from ..._inventory.model import Agent, Data, Member
from ..feature import Feature

TOOL = "remind"


def reminding(config: Data) -> list[str]:
    """The agents that have the tool in the end, whatever gave it to them or took it away."""
    return [agent for agent, guard in dig(config, *PLUGIN_SETTINGS, "guards").items() if TOOL in guard["tools"]]


def _briefing(_gateway: Member, agent: Agent, config: Data) -> list[str]:
    line = f"When someone in a chat asks to be reminded, call the `{TOOL}` tool. A note in your memory wakes nobody."
    return [line] if agent.id in reminding(config) else []


FEATURE = Feature(grants=lambda _gateway, agent: [TOOL] if agent.bots else [], briefing=_briefing)
