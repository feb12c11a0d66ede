"""What each agent has used, for the fleet's status."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.budgets import has_budgets
from ...module_utils._watch.faults import is_stopped
from .._controller.text import aligned, counted, plain_ascii
from .._inventory.model import Data
from .._plan.types import GatewayPlan

MOST_ROWS = 40
_HEADINGS = ("agent", "tokens today", "cost today", "tokens this week", "cost this week", "budget a day")
_UNUSED = {"today": {"tokens": 0, "usd": 0}, "week": {"tokens": 0, "usd": 0}}


def _total(uses: list[Data | None]) -> Data | None:
    known = [use for use in uses if use]
    if len(known) < len(uses):
        return None
    return {"tokens": sum(use["tokens"] for use in known), "usd": round(sum(use["usd"] for use in known), 6)}


def _of_agent(own: Data, fronts: list[Data]) -> Data:
    today, limits = own["today"] or {}, own.get("budget") or {}
    return {
        **{span: _total([one[span] for one in (own, *fronts)]) for span in _UNUSED},
        "budget": {f"{key}_per_day": limit for key, limit in limits.items()} or None,
        "stopped": is_stopped(own),
        "unpriced": sorted({*today.get("unpriced", []), *today.get("estimated", [])}),
        "estimated": list(today.get("estimated", [])),
    }


def usage_status(gateway: GatewayPlan, live: Data) -> Data:
    """`live` is the host's answer. Only our own count has a front's use under its agent already."""
    usage = live.get("usage") or {}
    status = {"usage": None, "usage_error": usage.get("error"), "silent_models": list(usage.get("silent_models", []))}
    if "agents" not in usage:
        return status
    found = usage["agents"]
    fronts = [(front, owner) for front, owner in gateway["fronts"].items() if front in found]
    by_agent = {
        agent: _of_agent(found.get(agent, _UNUSED), [found[front] for front, owner in fronts if owner == agent])
        for agent in gateway["agents"]
    }
    return {**status, "usage": by_agent}


def usage_faults(gateway: GatewayPlan, live: Data) -> Iterator[str]:
    """Nothing depends on the figures of a gateway that has no budget."""
    usage = live.get("usage") or {}
    if usage.get("error") and has_budgets(gateway["config"]):
        yield f"its budgets may not hold: {usage['error']}"
    for agent, use in usage.get("agents", {}).items():
        yield from (f"counting the use of {agent} fails: {fault}" for fault in use.get("faults", []))


def usage_notes(name: str, host: Data) -> Iterator[str]:
    if (error := host.get("usage_error")) and not any(error in fault for fault in host["faults"]):
        yield f"{name}: its agents' use is not known. {error}"
    if silent := host.get("silent_models"):
        yield f"{name}: no use is recorded for {', '.join(silent)}. A budget for any agent there has it counted."
    for agent, use in (host.get("usage") or {}).items():
        if use["stopped"] and use["today"]:
            yield f"{agent}@{name} has used its budget, and is stopped until 00:00 UTC"
        if use["unpriced"] and "usd_per_day" in (use["budget"] or {}):
            yield f"{agent}@{name}: usd_per_day does not bind for {', '.join(use['unpriced'])} (no price)"
        if use["estimated"]:
            yield f"{agent}@{name}: the tokens of {', '.join(use['estimated'])} are estimated, as it reports none"


def _cells(use: Data | None) -> list[str]:
    return [f"{use['tokens']:,}", f"${use['usd']:,.2f}"] if use else ["?", "?"]


def _row(address: str, use: Data) -> list[str]:
    forms = {"tokens_per_day": "{:,} tokens", "usd_per_day": "${:,.2f}"}
    limits = [form.format(use["budget"][key]) for key, form in forms.items() if key in (use["budget"] or {})]
    return [plain_ascii(address, 60), *_cells(use["today"]), *_cells(use["week"]), ", ".join(limits) or "none"]


def usage_table(hosts: dict[str, Data]) -> list[str]:
    """Those that are stopped come first, and then those that have used most today."""
    uses = {f"{agent}@{name}": use for name, host in hosts.items() for agent, use in (host.get("usage") or {}).items()}
    order = sorted(uses, key=lambda one: (not uses[one]["stopped"], -(uses[one]["today"] or {}).get("tokens", 0), one))
    lines = ["", *aligned([_HEADINGS, *(_row(one, uses[one]) for one in order[:MOST_ROWS])])] if uses else []
    return lines + ([f"and {counted(len(order) - MOST_ROWS, 'more agent')}"] if len(order) > MOST_ROWS else [])
