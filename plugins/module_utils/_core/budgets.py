"""Where a gateway's config has its agents' budgets. Pure."""

from __future__ import annotations

from typing import Any

from .config_keys import PLUGIN_SETTINGS, dig

Data = dict[str, Any]


def payer_of(config: Data, agent: str) -> str:
    """A front's agent pays in its place."""
    return str(dig(config, *PLUGIN_SETTINGS, "guards", agent).get("paidBy", agent))


def budget_of(config: Data, agent: str) -> Data:
    """Its limits for a day, by `tokens` and `usd`."""
    return dig(config, *PLUGIN_SETTINGS, "guards", payer_of(config, agent), "budget")


def has_budgets(config: Data) -> bool:
    return any(budget_of(config, agent) for agent in dig(config, *PLUGIN_SETTINGS, "guards"))
