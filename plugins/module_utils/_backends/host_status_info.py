"""Report a host's versions and health."""

from __future__ import annotations

import json
from datetime import UTC, datetime

from .._core.errors import HostError
from .._gateway.backup_records import BACKUP_RECORD
from .._gateway.channels import channel_faults, connected_bots
from .._gateway.service import Probe, readiness
from .._gateway.unit import config_path, secrets_path
from .._lock.registry import listing
from .._sandbox.bridge import UNIT_PREFIX
from .._sandbox.state import agent_of
from .._system.files import json_object, read_record, read_text
from .._system.host import Account, Host, find_account
from .._system.module import FLEET, Params
from .._watch import faults, readings
from .._watch.memory import undelivered

ARGUMENT_SPEC: Params = {
    "user": {"type": "str"},
    "releases": {"type": "bool", "default": False},
    "npm_registry": {"type": "str"},
    **FLEET,
}


def sandbox_status(containers: list[Params]) -> Params:
    return {
        "sandboxes": sorted({agent_of(container) for container in containers if container["State"]["Running"]}),
        "stuck_sandboxes": readings.stuck_sandboxes(containers),
    }


def channel_status(host: Host, user: Account, config: Params) -> Params:
    status = readings.channels(host, user)
    secrets = [str(value) for value in json_object(read_text(secrets_path(user.home))).values()]
    return {
        "bots": connected_bots(config, status),
        "channels": channel_faults(config, readiness(Probe.of(config).port), status, secrets),
    }


def running_bridges(host: Host) -> list[str]:
    listed = host.run("systemctl", "list-units", "--output=json", "--state=running", f"{UNIT_PREFIX}*").stdout
    return sorted(found["unit"].removeprefix(UNIT_PREFIX).removesuffix(".service") for found in json.loads(listed))


def gateway_status(host: Host, user: Account | None) -> Params:
    config = json_object(read_text(config_path(user.home))) if user else {}
    fault = readings.gateway_fault(host, config)
    channels = channel_status(host, user, config) if user and Probe.of(config).channels and not fault else {}
    usage = readings.usage(host, user, config) if user and not fault else None
    return {"fault": fault, "bots": {}, "channels": {}, **channels, "usage": usage, "bridges": running_bridges(host)}


def newer_release(host: Host, version: str, registry: str | None) -> str | None:
    """A registry that is down is no fault of the gateway's."""
    try:
        return listing(registry, "openclaw").newer_than(version)
    except HostError as error:
        host.warnings.append(f"The registry could not say whether a newer OpenClaw exists. {error}")
        return None


def apply(host: Host, params: Params) -> Params:
    tailnet, (docker, containers) = readings.tailnet(host), readings.docker()
    gateway = gateway_status(host, find_account(params["user"])) | sandbox_status(containers) if params["user"] else {}
    if (version := read_record("openclaw").get("version")) and params["releases"]:
        gateway["newer_openclaw"] = newer_release(host, version, params["npm_registry"])
    backups = faults.of_backups(readings.backups(host), datetime.now(UTC))
    return {
        "versions": {"openclaw": version, "docker": docker, "tailscale": tailnet.pop("version")},
        "tailnet": tailnet,
        "last_backup": read_record(BACKUP_RECORD).get("made"),
        "timer_faults": [*backups.values(), *undelivered(params["fleet"])],
        **gateway,
    }
