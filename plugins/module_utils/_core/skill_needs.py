"""What a SKILL.md requires. OpenClaw looks for that on the host, and hides the skill if only its sandbox has it. Pure.

A requirement that the sandbox meets is given a name that OpenClaw does not know, which can be undone exactly. The
head of a SKILL.md is YAML or JSON5, and a host has a parser for neither.
"""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass

_MET = "InSandbox"
_HEAD = re.compile(r"\ufeff?---[ \t]*\r?\n.*?\n---", re.DOTALL)
_REQUIRES = re.compile(
    r"""\brequires["']?\s*:\s*\{[^{}]*\}|^( *)requires:.*\n(?:\1 .*\n|\r?\n)+""",
    re.MULTILINE,
)
_NEED = re.compile(r"""\b(bins|anyBins|env)(?=["']?\s*:(\s*\[[^\]]*\]|(?:\s*\n *- .*)+|[^\n}]*))""")


@dataclass(frozen=True)
class Supply:
    programs: Set[str] = frozenset()
    env: Set[str] = frozenset()

    def meets(self, kind: str, names: list[str]) -> bool:
        found = [name in (self.env if kind == "env" else self.programs) for name in names]
        return any(found) if kind == "anyBins" else all(found)


def _needs(text: str) -> list[tuple[int, str, list[str]]]:
    """For each requirement: where its key ends, the key, and what it names."""
    head = _HEAD.match(text)
    if not (block := head and _REQUIRES.search(text, 0, head.end())):
        return []
    found = (
        (need.end(), need[1], re.findall(r"\w[\w.+-]*", re.sub(r"(#|//).*", "", need[2])))
        for need in _NEED.finditer(text, *block.span())
    )
    return [need for need in found if need[2]]


def unmet(text: str, supply: Supply) -> set[str]:
    return {kind for _end, kind, names in _needs(text) if not supply.meets(kind, names)}


def for_sandbox(text: str, supply: Supply) -> str:
    for end, kind, names in reversed(_needs(text)):
        if supply.meets(kind, names):
            text = text[:end] + _MET + text[end:]
    return text


def as_written(text: str) -> str:
    return re.sub(rf"\b(bins|anyBins|env){_MET}\b", r"\1", text)
