"""What a run's steps have changed on a host, and which agents that concerns."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._broker.names import DESCRIPTION
from ...module_utils._core.config_keys import dig
from ...module_utils._gateway.git_guard import GIT_GUARD
from .._plan.types import GatewayPlan
from .discovered import SURVEY, Reports
from .step import Step
from .steps import STEPS


def follows_the_config(subject: str) -> bool:
    """The config itself, and the files that are made from its agents."""
    return subject.endswith(("/openclaw.json", GIT_GUARD, DESCRIPTION))


def found_and_made(host: str, reports: Reports) -> Iterator[tuple[Step, str]]:
    """Each change's step and subject. The survey speaks for the steps that have not run yet."""
    surveyed = reports(host, SURVEY).get("steps", {})
    for step in (step for step in STEPS.values() if step.concerns_agents):
        result = reports(host, step.register) or surveyed.get(step.register, {})
        yield from ((step, subject) for subject in result.get("changes", []))
        if result.get("error"):
            yield step, ""


def named_in(subject: str, gateway: GatewayPlan) -> set[str]:
    """The agents whose id, workspace or image is in a change's subject."""
    return {
        name
        for name, entry in dig(gateway["config"], "agents", "entries").items()
        for word in (name, entry["workspace"], dig(entry, "sandbox", "docker").get("image"))
        if word and word in subject and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", subject)
    }
