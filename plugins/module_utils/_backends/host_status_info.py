"""Report a host's versions and health."""

from __future__ import annotations

import json

from .. import _systemd
from .._backup_scope import BACKUP_RECORD
from .._bridge import UNIT_PREFIX
from .._docker import connect, our_containers
from .._files import json_object, read_record, read_text
from .._gateway_service import Probe
from .._gateway_unit import UNIT, config_path
from .._host import Account, Host, HostError, find_account
from .._module import Params
from .._openclaw_cli import OpenClaw
from .._sandbox_state import agent_of

ARGUMENT_SPEC: Params = {"user": {"type": "str"}}


def tailnet_status(host: Host) -> Params:
    if not host.has_program("tailscale"):
        return {}
    return json_object(host.run("tailscale", "status", "--json", "--peers=false", check=False).stdout)


def docker_status() -> tuple[str | None, list[str]]:
    try:
        # In check mode a stopped engine is not started by being asked.
        if not (engine := connect(Host(check_mode=True), needed=False)):
            return None, []
        running = {agent_of(container) for container in our_containers(engine) if container["State"]["Running"]}
        return engine.version()["Version"], sorted(running)
    except (HostError, OSError):
        return None, []


def connected_bots(host: Host, user: Account) -> dict[str, bool]:
    status = json_object(OpenClaw(host, user).run("channels", "status", "--json", check=False).stdout)
    return {
        bot["accountId"]: bool(bot.get("connected")) for bot in status.get("channelAccounts", {}).get("discord", [])
    }


def running_bridges(host: Host) -> list[str]:
    listed = host.run("systemctl", "list-units", "--output=json", "--state=running", f"{UNIT_PREFIX}*").stdout
    return sorted(found["unit"].removeprefix(UNIT_PREFIX).removesuffix(".service") for found in json.loads(listed))


def gateway_status(host: Host, user: Account | None) -> Params:
    config = json_object(read_text(config_path(user.home))) if user else {}
    unit = _systemd.show_unit(host, UNIT)
    fault = Probe.of(config).fault() if unit.active else f"it is {unit.activity if unit.loaded else 'not installed'}"
    has_bots = not fault and "discord" in config.get("channels", {})
    bots = connected_bots(host, user) if user and has_bots else {}
    return {"fault": fault, "bots": bots, "bridges": running_bridges(host)}


def apply(host: Host, params: Params) -> Params:
    tailnet, (docker, sandboxes) = tailnet_status(host), docker_status()
    gateway = {**gateway_status(host, find_account(params["user"])), "sandboxes": sandboxes} if params["user"] else {}
    return {
        "versions": {
            "openclaw": read_record("openclaw").get("version"),
            "docker": docker,
            "tailscale": tailnet.get("Version", "").partition("-")[0] or None,
        },
        "tailnet": {"state": tailnet.get("BackendState"), "key_expiry": (tailnet.get("Self") or {}).get("KeyExpiry")},
        "last_backup": read_record(BACKUP_RECORD).get("made"),
        **gateway,
    }
