"""OpenClaw's own skills that it would hide from an agent, because only the agent's sandbox has what they require."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from .._core.skill_needs import Supply, unmet
from .._core.workspace_files import BUNDLED, SKILL, may_be_deployed
from .._system.hostile import File
from .release import package_folder

# Every image of ours has these, or the gateway does. A skill that needs no more is left for OpenClaw to judge.
_COMMON = Supply(frozenset(("bash", "sh", "curl", "git", "jq", "node", "python3", "rg", "ssh")))


@cache
def _skills(folder: str) -> dict[Path, str]:
    return {path.parent: path.read_text("utf-8", "replace") for path in sorted(Path(folder).glob(f"*/{SKILL}"))}


def copies(version: str, supply: Supply, allowed: Collection[str] | None, home: str) -> dict[str, File]:
    """By their names in the workspace. A copy there would outrank the operator's own skill of that name."""
    files = {}
    for skill, text in _skills(f"{package_folder(version)}/skills").items():
        lacking = unmet(text, supply)
        gained = lacking <= {"env"} and unmet(text, _COMMON) - lacking
        if (
            gained
            and skill.name in (allowed or [skill.name])
            and not os.path.exists(f"{home}/.openclaw/skills/{skill.name}")
        ):
            for path in skill.rglob("*"):
                if path.is_file() and may_be_deployed(name := f"{BUNDLED}/{path.relative_to(skill.parent)}"):
                    files[name] = File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return files
