"""What the running programs say of themselves. Status and the alerts read the same."""

from __future__ import annotations

from datetime import UTC, datetime

from .._core.budgets import has_budgets
from .._core.errors import HostError
from .._gateway import backup_records
from .._gateway.cli import OpenClaw
from .._gateway.service import Probe
from .._gateway.unit import UNIT
from .._gateway.usage import recorded_usage
from .._sandbox.room import stuck
from .._sandbox.state import name_of
from .._system import systemd
from .._system.docker import connect, our_containers
from .._system.files import json_object, read_record
from .._system.host import Account, Host
from .._system.module import Params
from .._verify.budget import ask
from .._verify.tools import credential


def tailnet(host: Host) -> Params:
    found = {}
    if host.has_program("tailscale"):
        found = json_object(host.run("tailscale", "status", "--json", "--peers=false", check=False).stdout)
    return {
        "version": found.get("Version", "").partition("-")[0] or None,
        "state": found.get("BackendState"),
        "key_expiry": (found.get("Self") or {}).get("KeyExpiry"),
    }


def docker() -> tuple[str | None, list[Params]]:
    """The engine's version, if it answers, and our containers."""
    try:
        # In check mode a stopped engine is not started by being asked.
        if not (engine := connect(Host(check_mode=True), needed=False)):
            return None, []
        return engine.version()["Version"], our_containers(engine)
    except (HostError, OSError):
        return None, []


def stuck_sandboxes(containers: list[Params]) -> dict[str, str]:
    obstacles = stuck(containers)
    return {name_of(one): obstacles[one["Id"]] for one in containers if one["Id"] in obstacles}


def backups(host: Host) -> Params:
    """The timer's record. A backup that was killed could not note its own failure."""
    timer = read_record(backup_records.TIMER_RECORD)
    if timer and not timer.get("error") and systemd.show_unit(host, backup_records.SERVICE).activity == "failed":
        return {**timer, "error": "it was cut off."}
    return timer


def gateway_fault(host: Host, config: Params) -> str | None:
    unit = systemd.show_unit(host, UNIT)
    if unit.active:
        return Probe.of(config).fault()
    if unit.activity == "activating":
        return "it failed, and is about to be tried again"
    return f"it is {unit.activity if unit.loaded else 'not installed'}"


def channels(host: Host, user: Account) -> Params:
    """This takes seconds."""
    return json_object(OpenClaw(host, user).run("channels", "status", "--json", check=False).stdout)


def usage(host: Host, user: Account, config: Params) -> Params:
    """With a budget on the gateway, it is the count that budgets go by."""
    try:
        if has_budgets(config):
            return ask(config, credential(config), "usage")
        return recorded_usage(OpenClaw(host, user), datetime.now(UTC).date())
    except (HostError, OSError) as error:
        return {"error": str(error)}
