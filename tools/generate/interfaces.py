"""The ends of the roles' defaults and argument specs, which have each variable that is not written above them."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import yaml

from plugins.plugin_utils._inventory.settings import ALL
from plugins.plugin_utils._run.step import Own, Planned, Setting, Step, Variable
from plugins.plugin_utils._run.steps import STEPS

from . import REPOSITORY
from .layout import HEADER, dump
from .tasks import Data, argument_spec

MARK = f"{HEADER} Edit only above this line."
_OWNER = "The owner's name in the mark on what the role makes."


def _default(variable: Variable) -> object:
    match variable:
        case Own(default=Setting(name)):
            usual = ALL[name][1]
            # An empty name counts as none, and a time of 0 does not.
            return f"{{{{ {name} | default({usual!r}{', true' if isinstance(usual, str) else ''}) }}}}"
        case Own(default=default) | Planned(alone=default):
            return default
    return ALL[variable.name][1]


def _described(module: str, option: str) -> str:
    """From the module's page, whose references to other options would not hold on a role's."""
    page = ast.parse((REPOSITORY / f"plugins/modules/{module}.py").read_text(encoding="utf-8"))
    text = next(ast.literal_eval(node.value) for node in page.body if isinstance(node, ast.Assign))
    description = yaml.safe_load(text)["options"][option]["description"]
    return re.sub(r"\b(O|RV)\(", "C(", description if isinstance(description, str) else " ".join(description))


def _option(step: Step, name: str, variable: Variable) -> Data:
    description = _OWNER if name == "fleet" else _described(step.module, name)
    shape = {key: value for key, value in argument_spec(step)[name].items() if key in ("type", "elements", "choices")}
    if isinstance(variable, Own) and isinstance(follows := variable.default, Setting):
        return {"description": f"{description} By default C({follows.name}), or V({ALL[follows.name][1]}).", **shape}
    if (default := _default(variable)) is not None:
        shape["default"] = default
    elif "choices" in shape:
        # Ansible checks a role's null default against the choices too.
        shape["choices"] = [*shape["choices"], None]
    return {"description": description, **shape}


def _variables(role: str) -> Iterator[tuple[Step, str, Variable]]:
    for step in STEPS.values():
        if step.role == role:
            yield from ((step, name, found) for name, found in step.options.items() if isinstance(found, Variable))


def _completed(path: Path, entries: Callable[[Data], Data], indent: int) -> str:
    """`entries` is given what stands above the mark."""
    written = (REPOSITORY / path).read_text(encoding="utf-8").partition(MARK)[0].rstrip() + "\n"
    rest = entries(yaml.safe_load(written) or {})
    return written + textwrap.indent(f"{MARK}\n{dump(rest, 90 - indent)}", " " * indent) if rest else written


def _defaults(role: str, written: Data) -> Data:
    missing = {found.name: _default(found) for _step, _name, found in _variables(role) if found.name not in written}
    return dict(sorted(missing.items(), key=lambda item: (item[0].startswith("__"), item[0])))


def _options(role: str, written: Data) -> Data:
    known = written["argument_specs"]["main"]["options"] or {}
    missing = (one for one in _variables(role) if one[2].name not in known and not one[2].name.startswith("__"))
    return {found.name: _option(step, name, found) for step, name, found in missing}


def role_interfaces() -> dict[Path, str]:
    files = {}
    for role in sorted({step.role for step in STEPS.values() if step.role}):
        defaults, spec = Path(f"roles/{role}/defaults/main.yml"), Path(f"roles/{role}/meta/argument_specs.yml")
        files[defaults] = _completed(defaults, partial(_defaults, role), 0)
        files[spec] = _completed(spec, partial(_options, role), 6)
    return files
