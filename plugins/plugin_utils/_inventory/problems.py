"""Mistakes in an inventory, collected so that all are reported at once.

Everything in plugin_utils runs on the controller and is private to this collection.
"""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Problem:
    host: str
    variable: str
    what: str
    fix: str


@dataclass
class Findings:
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    """A spot in one host's variables."""

    findings: Findings = field(compare=False)
    host: str
    path: tuple[str | int, ...] = ()

    def at(self, *keys: str | int) -> Place:
        return Place(self.findings, self.host, (*self.path, *keys))

    @property
    def variable(self) -> str:
        return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path).removeprefix(".")

    def refuse(self, what: str, fix: str) -> None:
        self.findings.problems.append(Problem(self.host, self.variable, what, fix))

    def warn(self, what: str, fix: str) -> None:
        self.findings.warnings.append(Problem(self.host, self.variable, what, fix))


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_letters = {candidate.lower().replace("_", ""): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower().replace("_", ""), by_letters, 1, cutoff)
    return by_letters[close[0]] if close else None


def suggestion(name: str, known: Iterable[str], otherwise: str = "Remove it.") -> str:
    choices = sorted(known)
    if close := nearest(name, choices):
        return f"Did you mean {close}?"
    return f"Use one of: {', '.join(choices[:20])}." if choices else otherwise


def report_lines(problems: Iterable[Problem]) -> list[str]:
    """One line for each mistake, however many hosts inherit it from a group."""
    hosts: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for problem in problems:
        hosts[problem.variable, problem.what, problem.fix][problem.host] = None
    lines = []
    for (variable, what, fix), names in hosts.items():
        shown = ", ".join(list(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        lines.append(f"{shown}: {variable}: {what}. {fix}")
    return lines
