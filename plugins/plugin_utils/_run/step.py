"""What a step is made of. The steps themselves are in steps.py."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._plan.types import GatewayPlan, HostPlan
from .discovered import Data, Reports

GATEWAYS_TAG, VPS_TAG, ALWAYS_TAG = "gateways", "vps", "always"


@dataclass(frozen=True)
class Scene:
    """All that a step's options follow from, on one host."""

    plan: HostPlan
    host: str
    reports: Reports
    check_mode: bool = False
    in_survey: bool = False
    # Roles' variables that reach the roles past the plan, as those given with -e do.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    # Whether --tags and --skip-tags leave a tag's steps in the run.
    selects: Callable[[str], bool] = lambda _tag: True

    @property
    def gateway(self) -> GatewayPlan:
        return self.plan["gateway"]

    @property
    def seen(self) -> Data:
        return self.reports(self.host, "common_host")

    @property
    def only_looks(self) -> bool:
        return self.check_mode or self.in_survey


@dataclass(frozen=True)
class Setting:
    """A variable of the inventory, which a role reads under the same name."""

    name: str


@dataclass(frozen=True)
class Planned:
    """A role's variable that site.yml derives. One whose name starts with __ is no part of the role's interface."""

    name: str
    source: Callable[[Scene], object]
    # What to write in an inventory instead of setting it.
    instead: str | None = None
    # For an internal one, its value when the role is used alone.
    alone: object = None
    # The Jinja with which the task reads it, if that is not just its name.
    read_as: str | None = None


@dataclass(frozen=True)
class Own:
    """A role's variable that site.yml leaves at its default, which may be a setting."""

    name: str
    default: object


@dataclass(frozen=True)
class Unsurveyed:
    """An option that is too secret or too large for the survey, which passes `stand_in` in its place."""

    template: object
    stand_in: object = None


@dataclass(frozen=True)
class Elsewhere:
    """A step on other hosts."""

    step: str
    hosts: Callable[[HostPlan], Iterable[str]]


# For a module's option host_secrets. The survey passes them on by itself.
HOST_SECRETS = Unsurveyed("{{ lookup('clawfleet.sandbox.host_plan', 'host_secrets') }}")
Variable = Setting | Planned | Own
# A role's variable by its name.
Lookup = Callable[[str], Any]


@dataclass(frozen=True)
class Step:
    name: str
    # The name of its task.
    title: str
    role: str | None
    module: str
    # Any value that is no Variable and not Unsurveyed is a constant.
    options: Mapping[str, object]
    applies: Callable[[Scene], object]
    tag: str = GATEWAYS_TAG
    # The steps whose changes can put this one out of order, beside `packages`, which all need.
    needs: tuple[str | Elsewhere, ...] = ()
    packages: Callable[[Lookup], Iterable[str]] = lambda _lookup: ()
    # What a run's summary calls the thing that it keeps, and whether there is one for each agent.
    keeps: str = ""
    for_each_agent: bool = False
    # Whether a change by it is a reason to verify agents again.
    concerns_agents: bool = True
    # The public name of its result, if it has one.
    result: str | None = None
    # Jinja that spares a call with nothing to do.
    when: str | None = None
    # Such a step is not surveyed. It is due whenever the one that it names is.
    goes_with: str | None = None
    # It runs in check mode, to meet a refusal before anything changes.
    trial: bool = False
    # The role's task file that site.yml imports, if that is not the step's own.
    tasks_from: str | None = None

    @property
    def register(self) -> str:
        return self.result or f"__{self.role or 'fleet'}_{self.name}_result"


def value_of(option: object, scene: Scene) -> object:
    """What the role's task would pass."""
    if isinstance(option, Variable) and option.name in scene.overrides:
        return scene.overrides[option.name]
    match option:
        case Setting(name):
            return scene.plan["settings"][name]
        case Planned(source=source):
            return source(scene)
        case Own(default=default):
            return value_of(default, scene)
        case Unsurveyed(stand_in=stand_in):
            return stand_in
    return option


def template_of(variable: Variable) -> str | None:
    """What playbooks/vars/from_plan.yml sets it to."""
    return None if isinstance(variable, Own) else f"{{{{ lookup('clawfleet.sandbox.host_plan', '{variable.name}') }}}}"
