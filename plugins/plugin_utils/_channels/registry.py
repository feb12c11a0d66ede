"""Every channel that has a key of its own in the inventory."""

from __future__ import annotations

from .._inventory.model import Agent, Member
from .channel import Bot
from .discord.description import DISCORD
from .slack.description import SLACK
from .telegram.description import TELEGRAM
from .whatsapp.description import WHATSAPP

CHANNELS = {channel.name: channel for channel in (DISCORD, SLACK, TELEGRAM, WHATSAPP)}


def bots_of(gateway: Member, agent: Agent) -> list[Bot]:
    return [Bot(CHANNELS[name], gateway, agent) for name in agent.bots]


def bots_on(gateway: Member) -> list[Bot]:
    return [bot for agent in gateway.agents for bot in bots_of(gateway, agent)]
