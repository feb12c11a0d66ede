"""What agents have used by OpenClaw's own records, which are their conversations."""

from __future__ import annotations

import json
import time
from datetime import date, timedelta
from typing import Any

from .._core.config_keys import dig
from .._core.errors import HostError
from .._system.files import json_object
from .cli import OpenClaw

Data = dict[str, Any]
# OpenClaw adds the conversations up in the background, from the time that it is asked.
_TRIES = 5
# It writes some messages itself, under this provider's name.
_OWN_MESSAGES = "openclaw"


def _totals(openclaw: OpenClaw, first: date, last: date) -> Data:
    query = {"agentScope": "all", "mode": "utc", "startDate": str(first), "endDate": str(last), "limit": 1}
    for _try in range(_TRIES):
        done = openclaw.run("gateway", "call", "sessions.usage", "--json", "--params", json.dumps(query), check=False)
        answer = json_object(done.stdout)
        if "aggregates" not in answer:
            raise HostError("OpenClaw did not answer `openclaw gateway call sessions.usage`.")
        if dig(answer, "cacheStatus").get("status", "fresh") == "fresh":
            return dig(answer, "aggregates")
        time.sleep(1)
    raise HostError("OpenClaw is still adding up its records. Ask again in a minute.")


def _by_agent(totals: Data) -> Data:
    found = {one["agentId"]: one["totals"] for one in totals["byAgent"]}
    return {agent: {"tokens": use["totalTokens"], "usd": use["totalCost"]} for agent, use in found.items()}


def recorded_usage(openclaw: OpenClaw, today: date) -> Data:
    monday = today - timedelta(days=today.weekday())
    of_week = _totals(openclaw, monday, today)
    week = _by_agent(of_week)
    day = _by_agent(_totals(openclaw, today, today)) if week and monday != today else week
    silent = (one for one in of_week["byModel"] if not one["totals"]["totalTokens"])
    return {
        "agents": {agent: {"today": day.get(agent, {"tokens": 0, "usd": 0}), "week": week[agent]} for agent in week},
        "silent_models": sorted(
            f"{one['provider']}/{one['model']}" for one in silent if one["provider"] != _OWN_MESSAGES
        ),
    }
