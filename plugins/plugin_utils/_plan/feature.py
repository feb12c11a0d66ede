"""What one of the inventory's everyday keys adds to a gateway's plan. The features are in features/."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._inventory.model import Agent, Data, Member


@dataclass(frozen=True)
class Feature:
    # Config that follows from the inventory, which raw config changes only if that is acknowledged.
    keys: Callable[[Member], Data] = lambda _gateway: {}
    # Config that raw config may change freely.
    suggested: Callable[[Member], Data] = lambda _gateway: {}
    # Given the config with its raw parts, and before the guards are added, the config as it should be.
    settled: Callable[[Member, Data], Data] = lambda _gateway, config: config
    # The rest is asked for each agent but the fronts. Its tools are added to whatever lists raw config has.
    grants: Callable[[Member, Agent], list[str]] = lambda _gateway, _agent: []
    # Lines for its AGENTS.md, and labelled lines for the report. Both are given the final config.
    briefing: Callable[[Member, Agent, Data], list[str]] = lambda _gateway, _agent, _config: []
    facts: Callable[[Member, Agent, Data], dict[str, list[str]]] = lambda _gateway, _agent, _config: {}
