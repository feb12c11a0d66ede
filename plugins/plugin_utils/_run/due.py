"""Which steps a run takes: those that the survey found out of order, and those that need one that is due."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .discovered import SURVEY, Data
from .step import Elsewhere, Scene, Step
from .steps import PACKAGES, STEPS


def _needs(step: Step, at: Scene) -> Iterator[tuple[str, Step]]:
    if step is not PACKAGES:
        yield at.host, PACKAGES
    for need in step.needs:
        if isinstance(need, Elsewhere):
            yield from ((host, STEPS[need.step]) for host in set(need.hosts(at.plan)))
        else:
            yield at.host, STEPS[need]


def _surveyed(step: Step, at: Scene) -> Data:
    """What the survey found, if that is that nothing differs."""
    found: Data = at.reports(at.host, SURVEY).get("steps", {}).get(step.register, {})
    return {} if not found or found["changes"] or found["error"] else found


@dataclass
class Work:
    scene_of: Callable[[str], Scene]
    # Whether a host has changed in ways that its survey cannot know: by an upgrade, or by another run.
    outdated: Callable[[str], bool]
    _due: dict[tuple[str, str], bool] = field(default_factory=dict)

    def is_due(self, host: str, step: Step) -> bool:
        """A host that has not answered changes nothing, so nothing follows from it."""
        if (key := (host, step.name)) not in self._due:
            at = self.scene_of(host)
            self._due[key] = bool(at.seen and step.applies(at) and self._differs(step, at))
        return self._due[key]

    def _differs(self, step: Step, at: Scene) -> bool:
        if step.goes_with:
            return self.is_due(at.host, STEPS[step.goes_with])
        return self.outdated(at.host) or not _surveyed(step, at) or any(self.is_due(*need) for need in _needs(step, at))

    def due(self, host: str) -> list[Step]:
        """A chore changes nothing, so it makes only its own step run."""
        at = self.scene_of(host)
        return [step for step in STEPS.values() if self.is_due(host, step) or _surveyed(step, at).get("has_chores")]


def _in_order(step: Step, at: Scene) -> bool:
    own = (needed for host, needed in _needs(step, at) if host == at.host and needed.applies(at))
    return bool(_surveyed(step, at)) and all(_in_order(needed, at) for needed in own)


def stand_in(at: Scene, register: str) -> Data:
    """The result of a step that did not run, if the survey shows that it would have changed nothing."""
    steps = (step for step in STEPS.values() if step.register == register)
    return next((_surveyed(step, at) for step in steps if _surveyed(step, at) and _in_order(step, at)), {})
