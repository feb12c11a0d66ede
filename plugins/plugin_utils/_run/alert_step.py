"""The step that keeps a host's alerts."""

from __future__ import annotations

from ...module_utils._core.alert_targets import DISK_PERCENT
from ...module_utils._watch.memory import name_of
from .backup_step import scope_of
from .discovered import Data
from .step import ALWAYS_TAG, HOST_SECRETS, Planned, Scene, Setting, Step


def _wanted(at: Scene) -> Data:
    return at.plan["settings"]["fleet_alerts"] or {}


def _of_telegram(key: str) -> Planned:
    return Planned(f"__fleet_alerts_{key}", lambda at: (_wanted(at).get("telegram") or {}).get(key))


def _folders(at: Scene) -> list[str]:
    """Those that fill up are those that are backed up."""
    scope = scope_of(at.host, at.plan)
    usual = scope["home"] and f"{scope['home']}/workspaces"
    # So that a new agent changes nothing here.
    others = [path for path in scope["workspaces"] if not path.startswith(f"{usual}/")]
    return [path for path in (scope["home"], usual, *others, scope["shared_folder"]) if path]


ALERTS = Step(
    "alerts",
    "Keep the timer for alerts, or remove it",
    None,
    "alert_timer",
    {
        "state": Planned("__fleet_alerts_state", lambda at: "present" if _wanted(at) else "absent"),
        "name": Planned("__fleet_alerts_name", lambda at: at.host),
        "telegram_to": _of_telegram("to"),
        "telegram_api_url": _of_telegram("api_url"),
        "disk_percent": Planned("__fleet_alerts_disk", lambda at: _wanted(at).get("disk_percent", DISK_PERCENT)),
        "folders": Planned("__fleet_alerts_folders", _folders),
        "user": Planned("__fleet_alerts_user", lambda at: at.plan["settings"].get("openclaw_user")),
        "logins": Planned("__fleet_alerts_logins", lambda at: at.gateway["logins"] if "gateway" in at.plan else {}),
        "host_secrets": HOST_SECRETS,
        "fleet": Setting("fleet_name"),
    },
    lambda at: _wanted(at) or name_of(at.plan["settings"]["fleet_name"]) in at.seen.get("residents", ()),
    tag=ALWAYS_TAG,
    keeps="the alerts",
    concerns_agents=False,
)
