"""Ask the running gateway what its agents have used, and have it try each limit with a made-up call."""

from __future__ import annotations

import http.client
from typing import Any

from .._core.budgets import budget_of, payer_of
from .._core.errors import HostError
from .._system.files import json_object
from .checks import REPAIR, Check, holds
from .rules import at
from .tools import ask_plugin

Data = dict[str, Any]
_AREA = "rules"
_ASKED = "the gateway tries its budget"
COUNTED = "its use is counted"
_COUNTING = "See 'When counting fails' in docs/budgets.md."
# What a trial observes, each with its check and what a failure means.
_TRIALS = {
    "admitted": ("within its budget it can take a turn", "The turn was refused."),
    "counted": ("a model call, also by its task, is counted and saved", "The count on disk did not change."),
    "noticesLoss": ("a call that OpenClaw does not report is noticed", "It would go uncounted, and nobody be told."),
    "answered": ("at its budget a message gets a plain answer", "It got none."),
    "refused": ("at its budget a new turn is refused", "The turn was admitted."),
    "stoppedAtTool": ("at its budget a turn ends at its next tool", "The turn went on."),
    "stoppedAtCall": ("at its budget a turn ends at its next model call", "The turn went on."),
}


class NoTokenError(HostError):
    """The gateway wants a credential that we do not have."""


def ask(config: Data, secret: str | None, route: str, **query: str) -> Data:
    try:
        status, body = ask_plugin(int(at(config, "gateway.port")), secret, route, **query)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise HostError("The gateway does not answer.") from error
    if status in (401, 403, 429):
        raise NoTokenError("The gateway did not take the token in clawfleet-secrets.json.")
    answer = json_object(body.decode(errors="replace"))
    if "fault" in answer:
        raise HostError(f"The gateway could not tell: {answer['fault']}.")
    # OpenClaw answers an unknown path with a web page or an error.
    if status != 200 or not answer:
        raise HostError("The gateway has not loaded the part of the clawfleet plugin that keeps budgets.")
    return answer


def _notes(today: Data, budget: Data) -> list[Check]:
    free = [*today["unpriced"], *today["estimated"]] if "usd" in budget else []
    gaps = {
        "its calls have a price": free and f"usd_per_day does not bind for {', '.join(sorted(set(free)))}.",
        "its models report their use": today["estimated"]
        and f"The tokens of {', '.join(today['estimated'])} are estimated from each call's size.",
    }
    return [Check(_AREA, what, "ok", "note", cause) for what, cause in gaps.items() if cause]


def judge(seen: Data, payer: str, budget: Data) -> list[Check]:
    """`seen` is the gateway's answer. The rest is the plan's."""
    as_planned = (seen["payer"], seen["budget"]) == (payer, budget)
    checks = [
        holds(_AREA, "its budget is as planned", as_planned, "The gateway has other limits for it, or none."),
        holds(_AREA, COUNTED, not seen["faults"], f"{'; '.join(seen['faults'])}.", _COUNTING),
    ]
    if as_planned:
        for key, (what, cause) in _TRIALS.items():
            checks.append(holds(_AREA, what, all(seen["trials"][limit][key] for limit in budget), cause))
    return checks + (_notes(seen["today"], budget) if seen["today"] else [])


def budget_checks(planned: Data, secret: str | None, agent: str) -> list[Check]:
    if not (budget := budget_of(planned, agent)):
        return []
    try:
        return judge(ask(planned, secret, "budget", agent=agent), payer_of(planned, agent), budget)
    except NoTokenError as error:
        return [Check(_AREA, _ASKED, "ok", "unproven", str(error), REPAIR)]
    except HostError as error:
        return [holds(_AREA, _ASKED, False, str(error), f"Run site.yml. If that does not help: {_COUNTING}")]
