"""Report a host's versions and health."""

from __future__ import annotations

import json
from datetime import UTC, datetime

from .._core.budgets import has_budgets
from .._core.errors import HostError
from .._gateway.backup_scope import BACKUP_RECORD
from .._gateway.channels import channel_faults, connected_bots
from .._gateway.cli import OpenClaw
from .._gateway.service import Probe, readiness
from .._gateway.unit import UNIT, config_path, secrets_path
from .._gateway.usage import recorded_usage
from .._lock.registry import listing
from .._sandbox.bridge import UNIT_PREFIX
from .._sandbox.room import stuck
from .._sandbox.state import agent_of, name_of
from .._system import systemd
from .._system.docker import connect, our_containers
from .._system.files import json_object, read_record, read_text
from .._system.host import Account, Host, find_account
from .._system.module import Params
from .._verify.budget import ask
from .._verify.tools import credential

ARGUMENT_SPEC: Params = {
    "user": {"type": "str"},
    "releases": {"type": "bool", "default": False},
    "npm_registry": {"type": "str"},
}


def tailnet_status(host: Host) -> Params:
    if not host.has_program("tailscale"):
        return {}
    return json_object(host.run("tailscale", "status", "--json", "--peers=false", check=False).stdout)


def docker_status() -> tuple[str | None, list[Params]]:
    try:
        # In check mode a stopped engine is not started by being asked.
        if not (engine := connect(Host(check_mode=True), needed=False)):
            return None, []
        return engine.version()["Version"], our_containers(engine)
    except (HostError, OSError):
        return None, []


def sandbox_status(containers: list[Params]) -> Params:
    obstacles = stuck(containers)
    return {
        "sandboxes": sorted({agent_of(container) for container in containers if container["State"]["Running"]}),
        "stuck_sandboxes": {name_of(one): obstacles[one["Id"]] for one in containers if one["Id"] in obstacles},
    }


def channel_status(host: Host, user: Account, config: Params) -> Params:
    status = json_object(OpenClaw(host, user).run("channels", "status", "--json", check=False).stdout)
    secrets = [str(value) for value in json_object(read_text(secrets_path(user.home))).values()]
    return {
        "bots": connected_bots(config, status),
        "channels": channel_faults(config, readiness(Probe.of(config).port), status, secrets),
    }


def usage_status(host: Host, user: Account, config: Params) -> Params:
    """With a budget on the gateway, it is the count that budgets go by."""
    try:
        if has_budgets(config):
            return ask(config, credential(config), "usage")
        return recorded_usage(OpenClaw(host, user), datetime.now(UTC).date())
    except (HostError, OSError) as error:
        return {"error": str(error)}


def running_bridges(host: Host) -> list[str]:
    listed = host.run("systemctl", "list-units", "--output=json", "--state=running", f"{UNIT_PREFIX}*").stdout
    return sorted(found["unit"].removeprefix(UNIT_PREFIX).removesuffix(".service") for found in json.loads(listed))


def gateway_status(host: Host, user: Account | None) -> Params:
    config = json_object(read_text(config_path(user.home))) if user else {}
    unit, probe = systemd.show_unit(host, UNIT), Probe.of(config)
    if unit.active:
        fault = probe.fault()
    elif unit.activity == "activating":
        fault = "it failed, and is about to be tried again"
    else:
        fault = f"it is {unit.activity if unit.loaded else 'not installed'}"
    channels = channel_status(host, user, config) if user and probe.channels and not fault else {}
    usage = usage_status(host, user, config) if user and not fault else None
    return {"fault": fault, "bots": {}, "channels": {}, **channels, "usage": usage, "bridges": running_bridges(host)}


def newer_release(host: Host, version: str, registry: str | None) -> str | None:
    """A registry that is down is no fault of the gateway's."""
    try:
        return listing(registry, "openclaw").newer_than(version)
    except HostError as error:
        host.warnings.append(f"The registry could not say whether a newer OpenClaw exists. {error}")
        return None


def apply(host: Host, params: Params) -> Params:
    tailnet, (docker, containers) = tailnet_status(host), docker_status()
    gateway = gateway_status(host, find_account(params["user"])) | sandbox_status(containers) if params["user"] else {}
    if (version := read_record("openclaw").get("version")) and params["releases"]:
        gateway["newer_openclaw"] = newer_release(host, version, params["npm_registry"])
    return {
        "versions": {
            "openclaw": version,
            "docker": docker,
            "tailscale": tailnet.get("Version", "").partition("-")[0] or None,
        },
        "tailnet": {"state": tailnet.get("BackendState"), "key_expiry": (tailnet.get("Self") or {}).get("KeyExpiry")},
        "last_backup": read_record(BACKUP_RECORD).get("made"),
        **gateway,
    }
