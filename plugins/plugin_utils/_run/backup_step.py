"""The step that keeps a host's backup timer."""

from __future__ import annotations

from pathlib import PurePosixPath

from .._plan.types import HostPlan
from .backup_signers import Signers
from .discovered import Data
from .step import ALWAYS_TAG, HOST_SECRETS, Lookup, Planned, Scene, Setting, Step


def scope_of(host: str, plan: HostPlan) -> Data:
    """What a host's plan says is to be in its archive."""
    settings = plan["settings"]
    return {
        "name": host,
        "fleet": settings["fleet_name"],
        "user": settings.get("openclaw_user"),
        "home": settings.get("openclaw_home"),
        "workspaces": [workspace["name"] for workspace in plan["gateway"]["workspaces"]] if "gateway" in plan else [],
        "shared_folder": settings["shared_vps_workspace"] if "vps" in plan else None,
        "accounts": [account["name"] for account in plan["vps"]["accounts"]] if "vps" in plan else [],
    }


def _wanted(at: Scene) -> Data:
    return at.plan["settings"]["fleet_backups"] or {}


def _other_workspaces(at: Scene) -> list[str]:
    """The usual folder is saved whole, so a new agent there changes nothing for the timer."""
    scope = scope_of(at.host, at.plan)
    return [
        path for path in scope["workspaces"] if not PurePosixPath(path).is_relative_to(f"{scope['home']}/workspaces")
    ]


def _of_scope(key: str) -> Planned:
    return Planned(f"__fleet_backup_{key}", lambda at: scope_of(at.host, at.plan)[key])


def _of_variable(key: str, otherwise: object) -> Planned:
    return Planned(f"__fleet_backup_{key}", lambda at: _wanted(at).get(key, otherwise))


def _packages(lookup: Lookup) -> list[str]:
    more = ["rclone"] if lookup("__fleet_backup_uploads") else []
    return ["age", "openssh-client", *more] if lookup("__fleet_backup_state") == "present" else []


BACKUPS = Step(
    "backups",
    "Keep the backup timer, or remove it",
    None,
    "backup_timer",
    {
        "state": Planned("__fleet_backup_state", lambda at: "present" if _wanted(at) else "absent"),
        **{key: _of_scope(key) for key in ("name", "user", "home", "shared_folder")},
        "workspaces": Planned("__fleet_backup_workspaces", _other_workspaces),
        "at": _of_variable("at", None),
        "keep": _of_variable("keep", 0),
        "encrypt_to": _of_variable("encrypt_to", []),
        "uploads": Planned("__fleet_backup_uploads", lambda at: bool(_wanted(at).get("upload"))),
        "trusted": Planned("__fleet_backup_trusted", lambda at: Signers.of(at.host, at.plan).keys()),
        "host_secrets": HOST_SECRETS,
        "fleet": Setting("fleet_name"),
    },
    lambda at: _wanted(at) or "backup" in at.seen.get("residents", ()),
    tag=ALWAYS_TAG,
    packages=_packages,
    keeps="the backup timer",
    concerns_agents=False,
)
