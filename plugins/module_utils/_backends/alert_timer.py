"""Have a host watch itself, and tell of what breaks."""

from __future__ import annotations

import os

from .._core import alert_targets as targets
from .._core.errors import HostError
from .._core.names import PATH, URL, USER_NAME, Form, require
from .._system import resident, systemd
from .._system.files import ensure_private_file, json_text, record_path, remove
from .._system.host import Host
from .._system.module import FLEET, STATE, Params
from .._watch import main, memory, units

ARGUMENT_SPEC: Params = {
    "name": {"type": "str"},
    "host_secrets": {"type": "dict", "default": {}, "no_log": True},
    "telegram_to": {"type": "str"},
    "telegram_api_url": {"type": "str", "default": targets.TELEGRAM_API},
    "disk_percent": {"type": "int", "default": targets.DISK_PERCENT},
    "folders": {"type": "list", "elements": "str", "default": []},
    "user": {"type": "str"},
    "logins": {"type": "dict", "default": {}},
    **STATE,
    **FLEET,
}


def _secret(params: Params, key: str, form: Form) -> str | None:
    if (value := params["host_secrets"].get(f"fleet_alerts.{key}")) and not form.matches(value):
        raise HostError(f"fleet_alerts.{key} must be {form.description}.")
    return value or None


def _settings(params: Params) -> Params:
    token = _secret(params, "telegram.token", targets.BOT_TOKEN)
    settings = {
        **{option: _secret(params, option, targets.WEB_ADDRESS) for option in ("webhook", "heartbeat_url")},
        "telegram": token
        and {
            "token": token.removeprefix("bot"),
            "to": require(targets.CHAT, params["telegram_to"], "telegram_to"),
            "api_url": require(URL, params["telegram_api_url"], "telegram_api_url").rstrip("/"),
        },
    }
    if not any(settings.values()):
        raise HostError("fleet_alerts needs webhook, telegram or heartbeat_url, or nobody would be told.")
    if not 1 <= params["disk_percent"] <= 100:
        raise HostError("disk_percent must be from 1 to 100.")
    return settings | {
        "name": params["name"] or os.uname().nodename,
        "user": params["user"] and require(USER_NAME, params["user"], "user"),
        "folders": [require(PATH, path, "Each of folders") for path in params["folders"]],
        **{option: params[option] for option in ("fleet", "disk_percent", "logins")},
    }


def _withdraw(host: Host, fleet: str) -> None:
    """The program goes last, since it is how we know that there is something to remove."""
    name = memory.name_of(fleet)
    systemd.remove_units(host, units.names(fleet))
    for path in (memory.settings_path(fleet), memory.scratch_folder(fleet), record_path(name)):
        remove(host, path)
    resident.remove_program(host, name)


def apply(host: Host, params: Params) -> Params:
    fleet = params["fleet"]
    if params["state"] == "absent":
        _withdraw(host, fleet)
        return {}
    name, path, settings = memory.name_of(fleet), memory.settings_path(fleet), _settings(params)
    edited = resident.ensure_program(host, name, main)
    moved = ensure_private_file(host, path, path, json_text(settings))
    rewritten = systemd.write_units(host, {systemd.unit_path(unit): text for unit, text in units.texts(fleet).items()})
    timer, service, guard = systemd.show_units(host, units.names(fleet))
    for unit, paths in ((timer, []), (guard, [resident.entry_path(name)])):
        stale = (paths and edited) or rewritten or unit.predates(systemd.unit_path(unit.name), *paths)
        systemd.ensure_running(host, unit, "its files have changed" if stale else None)
    for unit in (timer, service, guard):
        systemd.warn_of_overrides(host, unit)
    if moved and not host.check_mode:
        # It greets a new destination, so that a wrong one shows in this run.
        systemd.restart(host, service.name)
    host.warnings.extend(f"On this host, {fault}. Check fleet_alerts." for fault in memory.undelivered(fleet))
    return {}
