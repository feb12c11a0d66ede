"""One look at a host, for its alerts. These go to other people's servers, so none quotes what OpenClaw said."""

# systemd runs this, not Ansible, and what it prints goes to the journal.
# pylint: disable=ansible-bad-function
from __future__ import annotations

import os
import signal
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from .._core.budgets import has_budgets
from .._core.names import MARK, STATE_DIR
from .._gateway import backup_records
from .._gateway.channels import channel_faults, chat_channels, named_in
from .._gateway.logins import missing_logins
from .._gateway.service import Probe, readiness
from .._gateway.unit import UNIT, config_path
from .._sandbox.bridge import UNIT_PREFIX
from .._system import systemd
from .._system.files import json_object, read_text
from .._system.host import Account, Host
from .._system.module import Params
from . import faults, fences, readings
from .faults import Faults
from .ledger import Findings
from .memory import Memory

# Asking OpenClaw about its bots takes seconds of a processor. Its readiness, which is free, tells of most changes.
BOTS_SECONDS, BROKEN_BOTS_SECONDS = 600, 90
# A disk that hovers at its limit is one alert.
DISK_MARGIN = 2


class _TooSlow(BaseException):
    """Not an Exception, which a library might catch."""


@dataclass
class Look:
    host: Host
    settings: Params
    memory: Memory

    @cached_property
    def user(self) -> Account:
        return self.host.account(self.settings["user"])

    @cached_property
    def config(self) -> Params:
        return json_object(read_text(config_path(self.user.home)))

    @cached_property
    def docker(self) -> tuple[str | None, list[Params]]:
        return readings.docker()


def _tailnet(look: Look) -> Faults:
    found = readings.tailnet(look.host)
    # A daemon that is down says nothing of its key.
    key = {name: "" for name in look.memory.ledger.open_in("tailnet") & {"key"} if found["state"] != "Running"}
    return key | faults.of_tailscale(found["state"]) | faults.of_key(found["key_expiry"], datetime.now(UTC))


def _fence(look: Look) -> Faults:
    return fences.check(look.host, look.settings["fleet"], is_gateway=bool(look.settings["user"]))


def _units(look: Look) -> Faults:
    """Bridges, proxies, sockets and timers. They are read off the host, since revoking removes some without a run."""
    paths = [path for prefix in ("clawfleet-", UNIT_PREFIX) for path in Path(systemd.UNIT_DIR).glob(f"{prefix}*")]
    texts = {path.name: read_text(str(path)) or "" for path in paths if path.name != UNIT}
    names = sorted(name for name, text in texts.items() if MARK in text and "\n[Install]\n" in text)
    return {
        unit.name: f"{unit.name} is not running" for unit in systemd.show_units(look.host, names) if not unit.active
    }


def _mount_of(path: str) -> str:
    real = Path(path).resolve()
    return str(next(one for one in (real, *real.parents) if os.path.ismount(one)))


def _percent_used(mount: str) -> int:
    """As df has it, of the space or of the inodes. Some file systems have no fixed number of those."""
    found = os.statvfs(mount)
    pairs = ((found.f_blocks - found.f_bfree, found.f_bavail), (found.f_files - found.f_ffree, found.f_favail))
    return max((100 * used // (used + free) for used, free in pairs if used + free), default=0)


def _disks(look: Look) -> Faults:
    paths = filter(os.path.exists, ("/", STATE_DIR, "/var/lib/docker", *look.settings["folders"]))
    # By device, since one file system may be mounted in several places.
    mounts = {os.stat(mount).st_dev: mount for mount in sorted(set(map(_mount_of, paths)), reverse=True)}
    full, limit = look.memory.ledger.open_in("disks"), look.settings["disk_percent"]
    return {
        mount: f"the disk at {mount} is {used}% full"
        for mount in mounts.values()
        if (used := _percent_used(mount)) >= limit - DISK_MARGIN * (mount in full)
    }


def _backups(look: Look) -> Faults:
    timer = readings.backups(look.host)
    error = timer.get("error") and f"see journalctl -u {backup_records.SERVICE}"
    return faults.of_backups({**timer, "error": error}, datetime.now(UTC))


def _gateway(look: Look) -> Faults:
    return faults.of_gateway(readings.gateway_fault(look.host, look.config))


def _docker(look: Look) -> Faults:
    return {} if look.docker[0] else {"docker": "Docker does not answer"}


def _sandboxes(look: Look) -> Faults | None:
    version, containers = look.docker
    return faults.of_sandboxes(readings.stuck_sandboxes(containers)) if version else None


def _logins(look: Look) -> Faults:
    return faults.of_logins(missing_logins(look.host, look.user, look.config, look.settings["logins"]))


def _bots(look: Look) -> Faults | None:
    if not chat_channels(look.config):
        return {}
    ready, ledger, last = readiness(Probe.of(look.config).port), look.memory.ledger, look.memory.bots
    troubled = sorted(named_in(ready, "failing") | named_in(ready, "suppressed"))
    pause = BROKEN_BOTS_SECONDS if ledger.open_in("bots") else BOTS_SECONDS
    if ledger.is_settled("bots") and troubled == last.get("troubled") and time.monotonic() < last["at"] + pause:
        return None
    if not (status := readings.channels(look.host, look.user)):
        raise ValueError("`openclaw channels status` gave no answer")
    look.memory.bots = {"troubled": troubled, "at": time.monotonic()}
    return faults.of_channels(channel_faults(look.config, ready, status, secrets=None))


def _budgets(look: Look) -> Faults:
    if not has_budgets(look.config):
        return {}
    found = {}
    for agent, use in readings.usage(look.host, look.user, look.config)["agents"].items():
        if use.get("faults"):
            found[f"count {agent}"] = f"counting the use of {agent} fails. status.yml says why."
        elif faults.is_stopped(use):
            found[agent] = f"{agent} has used its budget, and is stopped until 00:00 UTC"
    return found


# None stands for "not known this time".
Check = Callable[[Look], Faults | None]  # pylint: disable=unsupported-binary-operation
_OF_ANY_HOST: dict[str, Check] = {
    "fence": _fence,
    "tailnet": _tailnet,
    "units": _units,
    "disks": _disks,
    "backups": _backups,
}
_OF_A_GATEWAY: dict[str, Check] = {"gateway": _gateway, "docker": _docker, "sandboxes": _sandboxes, "logins": _logins}
_OF_A_READY_GATEWAY: dict[str, Check] = {"bots": _bots, "budgets": _budgets}
_SECONDS, _SLOW = 15, {"bots": 90, "gateway": 25}


def _give_up(*_signal: object) -> None:
    raise _TooSlow


def _take(look: Look, area: str, check: Check) -> Findings:
    """A check that breaks or hangs is a fault of its own, and holds up no other."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_SLOW.get(area, _SECONDS))
    try:
        found = check(look)
    except (Exception, _TooSlow) as error:  # noqa: BLE001
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(f"The check of {area} ended with {type(error).__name__} at {place.filename}:{place.lineno}.")
        return {f"check of {area}": {"fails": f"the check of its {area} fails or hangs. Run status.yml."}}
    finally:
        signal.alarm(0)
    return {f"check of {area}": {}, **({} if found is None else {area: found})}


def look_at(look: Look) -> Findings:
    findings: Findings = {}
    for area, check in (_OF_ANY_HOST | (_OF_A_GATEWAY if look.settings["user"] else {})).items():
        findings |= _take(look, area, check)
    if findings.get("gateway") == {}:
        for area, check in _OF_A_READY_GATEWAY.items():
            findings |= _take(look, area, check)
    return findings
