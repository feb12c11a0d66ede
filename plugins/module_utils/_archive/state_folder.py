"""What is what in OpenClaw's state folder, for those who save it. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .reader import is_within

# OpenClaw makes these again, and the locks in tmp name processes of the old machine.
_DISPOSABLE = ("tmp", "cache/control-ui-assets")


@dataclass(frozen=True)
class StateFolder:
    path: str
    workspaces: Sequence[str] = ()

    def is_disposable(self, path: str) -> bool:
        return any(path == f"{self.path}/{name}" for name in _DISPOSABLE)

    def is_out_of_agents_reach(self, path: str) -> bool:
        """Workspaces, and sandboxes' copies of them, can lie in the state folder too."""
        folders = path.removeprefix(self.path).split("/")[1:-1]
        # An agent's id may be any word.
        named = folders[2:] if folders[:1] == ["agents"] else folders
        return (
            is_within(path, self.path)
            and not any(name.startswith(("workspace", "sandbox")) for name in named)
            and not any(is_within(path, workspace) for workspace in self.workspaces)
        )
