"""Where OpenClaw itself puts workspaces, so that an adopted agent can keep its own."""

from __future__ import annotations

import re

# workspace-attestations is OpenClaw's own record about workspaces.
_IN_STATE = r"/(workspaces?|workspace-(?!attestations(/|$))[\w-]+|agents/[\w-]+/workspace)(/.*)?"
# OpenClaw loads what is in these, and in hidden folders, for the workspace's agent.
_LOADED = ("hooks", "memory", "skills")


def is_workspace_folder(folder: str, state: str) -> bool:
    """Whether this part of the state folder is one that holds no config, secrets or history."""
    return re.fullmatch(re.escape(state) + _IN_STATE, folder) is not None


def is_spare_subfolder(folder: str, workspace: str) -> bool:
    first = folder.removeprefix(f"{workspace}/").partition("/")[0]
    return folder.startswith(f"{workspace}/") and first not in _LOADED and not first.startswith(".")
