"""Each step's task, site.yml's lists of them, and the variables that a fleet gives the roles."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import yaml

from plugins.plugin_utils._inventory.settings import ALL
from plugins.plugin_utils._run.step import Own, Planned, Setting, Step, Unsurveyed, Variable, template_of
from plugins.plugin_utils._run.steps import PHASES, STEPS, VARIABLES

from . import REPOSITORY
from .layout import HEADER, dump, task_file

Data = dict[str, Any]
_FLEET_VARIABLES = """\
__fleet_plan: "{{ lookup('clawfleet.sandbox.host_plan', 'plan') }}"
__fleet_settings: "{{ lookup('clawfleet.sandbox.host_plan', 'settings') }}"
__fleet_due: "{{ lookup('clawfleet.sandbox.host_plan', 'due') }}"
__fleet_in_batches: "{{ lookup('clawfleet.sandbox.rollout')['serial'] | length > 0 }}"
__fleet_bot_tokens: >-
  {{ openclaw_agents | clawfleet.sandbox.bot_tokens(openclaw_secrets | default({}))
     if __fleet_plan['gateway']['has_bots'] else {} }}
__fleet_credential_secrets: >-
  {{ __fleet_plan['gateway']['proxies']
     | clawfleet.sandbox.credential_secrets(openclaw_agents, openclaw_secrets | default({}))
     if __fleet_plan['gateway']['withheld'] else {} }}
"""


def argument_spec(step: Step) -> Data:
    return dict(importlib.import_module(f"plugins.module_utils._backends.{step.module}").ARGUMENT_SPEC)


def _may_be_unset(step: Step, name: str, variable: Variable) -> bool:
    """A false or an empty list is a value, and must not be taken for none."""
    if (spec := argument_spec(step)[name])["type"] in ("bool", "list") or spec.get("required"):
        return False
    if isinstance(variable, Planned) and variable.name.startswith("__"):
        return spec["type"] == "str" and "choices" not in spec
    if isinstance(variable, Setting):
        return ALL[variable.name][1] is None
    # Only the role's file has the defaults that were written by hand.
    defaults = REPOSITORY / f"roles/{step.role}/defaults/main.yml"
    return yaml.safe_load(defaults.read_text(encoding="utf-8")).get(variable.name) is None


def _argument(step: Step, name: str, option: object) -> object:
    if isinstance(option, Unsurveyed):
        return option.template
    if not isinstance(option, Variable):
        return option
    read = option.read_as if isinstance(option, Planned) and option.read_as else option.name
    return f"{{{{ {read}{' | default(omit, true)' if _may_be_unset(step, name, option) else ''} }}}}"


def _task(step: Step, *conditions: str) -> Data:
    arguments = {name: _argument(step, name, option) for name, option in step.options.items()}
    how = {"check_mode": True, "diff": False, "changed_when": False} if step.trial else {"register": step.register}
    # Under --check the step itself is a trial.
    when = [*conditions, *(["not ansible_check_mode"] if step.trial else []), *filter(None, [step.when])]
    guard = {"when": when if len(when) > 1 else when[0]} if when else {}
    return {"name": step.title, f"clawfleet.sandbox.{step.module}": arguments, **how, **guard}


def _in_site(step: Step) -> Data:
    due, tags = f"'{step.name}' in __fleet_due", {"tags": [step.tag]}
    if not step.role:
        return _task(step, due) | tags
    tasks_from = step.tasks_from or f"steps/{step.name}"
    role = {"name": f"clawfleet.sandbox.{step.role}", "tasks_from": tasks_from, "rolespec_validate": False}
    return {"name": step.title, "ansible.builtin.import_role": role, "when": due, **tags}


def step_tasks() -> dict[Path, str]:
    own = (step for step in STEPS.values() if step.role and not (step.tasks_from or "").startswith("steps/"))
    files = {Path(f"roles/{step.role}/tasks/steps/{step.name}.yml"): [_task(step)] for step in own}
    files |= {Path(f"playbooks/steps/{phase}.yml"): list(map(_in_site, steps)) for phase, steps in PHASES.items()}
    return {path: task_file(tasks) for path, tasks in files.items()}


def fleet_variables() -> dict[Path, str]:
    passed = {name: template_of(found) for name, found in sorted(VARIABLES.items()) if not isinstance(found, Own)}
    purpose = "# The roles' variables in a fleet. Each is evaluated only when a task uses it."
    text = f"---\n{HEADER} Do not edit.\n{purpose}\n{_FLEET_VARIABLES}\n{dump(passed)}"
    return {Path("playbooks/vars/from_plan.yml"): text}
