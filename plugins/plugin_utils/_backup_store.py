"""The controller's folder of archives, and what a host's plan says is to be in one."""

from __future__ import annotations

import time
from pathlib import Path

from ..module_utils._host import HostError
from ..module_utils._names import ascii_name
from ._model import Data


def scope_of(host: str, plan: Data) -> Data:
    settings = plan["settings"]
    return {
        "name": host,
        "fleet": settings["fleet_name"],
        "user": settings.get("openclaw_user"),
        "home": settings.get("openclaw_home"),
        "workspaces": [workspace["name"] for workspace in plan.get("gateway", {}).get("workspaces", [])],
        "shared_folder": settings["shared_vps_workspace"] if "vps" in plan else None,
        "accounts": [account["name"] for account in plan.get("vps", {}).get("accounts", [])],
    }


def _name(scope: Data, stamp: str) -> str:
    return f"{scope['fleet']}.{ascii_name(scope['name'], 64)}.{stamp}.tar.gz"


def new_name(scope: Data) -> str:
    return _name(scope, time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()))


def archives(folder: Path, scope: Data) -> list[Path]:
    """The host's, oldest first."""
    return sorted(folder.glob(_name(scope, f"{'[0-9]' * 8}T{'[0-9]' * 6}Z")))


def choose(source: Path, scope: Data) -> Path:
    if source.is_file():
        return source
    if not (found := archives(source, scope)):
        raise HostError(
            f"There is no backup of {scope['name']} in {source}. Set backup_dir to the folder, or restore_file to one."
        )
    return found[-1]


def prune(folder: Path, scope: Data, keep: int) -> list[str]:
    old = archives(folder, scope)[:-keep] if keep else []
    for path in old:
        path.unlink()
    return [str(path) for path in old]
