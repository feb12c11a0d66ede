"""What the hosts have registered in this run, as the steps' sources read it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._plan.types import HostPlan
from .discovered import SURVEY, Data, answer
from .due import Work, stand_in
from .step import ALWAYS_TAG, Scene
from .steps import STEPS

_REGISTERED = {step.register for step in STEPS.values()}


@dataclass
class Results:
    # A host's variables as they stand, unrendered.
    variables_of: Callable[[str], Mapping[str, Any]]
    plan_of: Callable[[str], HostPlan]
    check_mode: bool = False
    tags: tuple[str, ...] = ("all",)
    skipped_tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.variables_of, self.plan_of = functools.cache(self.variables_of), functools.cache(self.plan_of)
        self.work = Work(self.scene, self._outdated)
        self._stand_in = functools.cache(lambda host, register: stand_in(self.scene(host), register))

    def own(self, host: str, register: str) -> Data:
        """Empty if the task has not run. A task that failed may still have changed something."""
        result: Data = self.variables_of(host).get(register) or {}
        return {} if result.get("skipped") else result

    def reports(self, host: str, register: str) -> Data:
        result = self.own(host, register)
        if not result and register in _REGISTERED and self.reports(host, SURVEY):
            return self._stand_in(host, register)
        return answer(result)

    def selects(self, tag: str) -> bool:
        chosen = tag == ALWAYS_TAG or not {"all", "tagged", tag}.isdisjoint(self.tags)
        return chosen and tag not in self.skipped_tags

    def scene(self, host: str) -> Scene:
        return Scene(self.plan_of(host), host, self.reports, self.check_mode, selects=self.selects)

    def is_upgraded(self, host: str) -> bool:
        seen, wanted = self.reports(host, "common_host"), self.plan_of(host)["settings"].get("openclaw_version")
        return bool(wanted and (seen["upgrading"] or seen["openclaw_version"] not in (None, wanted)))

    def _outdated(self, host: str) -> bool:
        return self.is_upgraded(host) or "__fleet_overtaken" in self.variables_of(host)

    def has_changed(self, host: str) -> bool:
        registers = (step.register for step in STEPS.values() if step.concerns_agents)
        return self.is_upgraded(host) or any(self.own(host, register).get("changed") for register in registers)
