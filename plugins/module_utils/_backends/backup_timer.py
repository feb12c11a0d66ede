"""Keep the timer with which a host backs itself up."""

from __future__ import annotations

import os

from .._archive import age, signature
from .._core.errors import HostError
from .._core.names import Form, fleet_in, header, require
from .._gateway import backup_job as job
from .._gateway.backup_maker import roots_of
from .._gateway.backup_records import SERVICE, TIMER, TIMER_RECORD
from .._gateway.backup_scope import SCOPE_SPEC, UPLOAD_SECRET
from .._system import resident, systemd
from .._system.files import (
    ensure_file,
    ensure_folder,
    ensure_private_file,
    json_text,
    read_record,
    read_text,
    remove,
    write_record,
)
from .._system.host import ROOT, Host
from .._system.module import STATE, Params
from .._system.ssh_keys import ensure_private_key
from .vps_account import mark

PROGRAM = "backup"
ARGUMENT_SPEC: Params = {
    **SCOPE_SPEC,
    "at": {"type": "str", "default": "03:00"},
    "keep": {"type": "int", "default": 14},
    "encrypt_to": {"type": "list", "elements": "str", "default": []},
    "uploads": {"type": "bool", "default": False},
    "host_secrets": {"type": "dict", "default": {}, "no_log": True},
    "trusted": {"type": "list", "elements": "str", "default": []},
    **STATE,
}
_TIME = Form(r"([01]\d|2[0-3]):[0-5]\d", "a time of day such as 03:00")
# Where systemd notes the timer's last turn.
STAMP_PATH = f"/var/lib/systemd/timers/stamp-{TIMER}"


def timer_unit(fleet: str, at: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=Back this host up every day

[Timer]
OnCalendar=*-*-* {at}:00
AccuracySec=1s
# A time that passed while the host was off is made up.
Persistent=true

[Install]
WantedBy=timers.target
"""


def service_unit(fleet: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=Make, encrypt, sign and upload a backup
Wants=network-online.target
After=network-online.target tailscaled.service

[Service]
Type=oneshot
ExecStart={resident.command(PROGRAM)}
SyslogIdentifier=clawfleet-backup
TimeoutStartSec=20h
Nice=10
IOSchedulingPriority=7
OOMScoreAdjust=500
LimitCORE=0
NoNewPrivileges=yes
ProtectSystem=full
# Databases are copied here, and so go with the service however it ends.
TemporaryFileSystem=/dev/shm:mode=0700
"""


def _owner() -> str | None:
    texts = (read_text(systemd.unit_path(name)) or "" for name in (TIMER, SERVICE))
    return next(filter(None, map(fleet_in, texts)), None)


def _withdraw(host: Host) -> None:
    """The archives stay. The program goes last, so that a run that could not finish leaves a trace for the next."""
    systemd.remove_units(host, [TIMER, SERVICE])
    remove(host, STAMP_PATH)
    remove(host, os.path.dirname(job.SETTINGS_PATH))
    for name in (TIMER_RECORD, job.UPLOADS_RECORD):
        write_record(host, name, {})
    resident.remove_program(host, PROGRAM)


def _settings(params: Params) -> Params:
    if not params["encrypt_to"] or params["keep"] < 1:
        raise HostError("encrypt_to needs at least one key, and keep must be at least 1.")
    if params["uploads"] and UPLOAD_SECRET not in params["host_secrets"]:
        raise HostError(f"With uploads, host_secrets needs {UPLOAD_SECRET}.")
    scope = {key: params[key] for key in SCOPE_SPEC}
    roots_of(scope)
    return {
        "scope": scope,
        "account_mark": mark(params["fleet"]),
        "keep": params["keep"],
        "encrypt_to": [require(age.RECIPIENT, key, "Each of encrypt_to") for key in params["encrypt_to"]],
        "uploads": params["uploads"],
    }


def _run_timer(host: Host, fleet: str, at: str) -> None:
    timer_path = systemd.unit_path(TIMER)
    changed = systemd.write_units(
        host, {systemd.unit_path(SERVICE): service_unit(fleet), timer_path: timer_unit(fleet, at)}
    )
    timer, service = systemd.show_units(host, [TIMER, SERVICE])
    stale = timer_path in changed or timer.predates(timer_path)
    systemd.ensure_running(host, timer, "its time changed" if stale else None)
    for unit in (timer, service):
        systemd.warn_of_overrides(host, unit)


def apply(host: Host, params: Params) -> Params:
    fleet, owner = params["fleet"], _owner()
    if params["state"] == "absent":
        if owner in (None, fleet):
            _withdraw(host)
        return {"signing_key": None}
    if owner not in (None, fleet):
        raise HostError(
            f"Fleet {owner} already backs this host up. Set `fleet_backups: false` for it in one of the two."
        )
    settings, at = _settings(params), require(_TIME, params["at"], "at")
    for program in ("age", "ssh-keygen", *(["rclone"] if settings["uploads"] else [])):
        if not host.has_program(program):
            host.lacks(program, "Run site.yml, which installs it.")
    resident.ensure_program(host, PROGRAM, job)
    ensure_folder(host, os.path.dirname(job.SETTINGS_PATH), 0o700)
    key = ensure_private_key(host, signature.KEY_PATH, ROOT)
    if key and key not in params["trusted"]:
        host.change("the controller's copy of the key that signs backups", "absent", key)
    if settings["uploads"]:
        ensure_private_file(host, "the backups' remote", job.UPLOAD_PATH, params["host_secrets"][UPLOAD_SECRET])
    else:
        remove(host, job.UPLOAD_PATH, keep_parent=True)
    ensure_file(host, job.SETTINGS_PATH, json_text(settings), 0o600)
    if not read_record(TIMER_RECORD):
        write_record(host, TIMER_RECORD, {"since": job.now(), "made": None, "error": None})
    _run_timer(host, fleet, at)
    return {"signing_key": key}
