"""Which version a gateway's state belongs to, and the record of an upgrade that is under way."""

from __future__ import annotations

from typing import Any

from .._archive import state_backup
from .._core.errors import HostError
from .._system.files import read_record, remove, write_record
from .._system.host import Host
from .config import CONFIG_RECORD
from .release import SUPPORTED_VERSIONS

VERSION_RECORD = "openclaw"
RECORD = "upgrade"
BACKUP = "before-upgrade"


def under_way() -> dict[str, Any]:
    """Empty unless an upgrade has begun, and has been neither committed nor rolled back."""
    return read_record(RECORD)


def version_in_use() -> str | None:
    """None until a gateway of ours has run, because only then is there state to lose."""
    return read_record(VERSION_RECORD).get("version") if read_record(CONFIG_RECORD) else None


def is_newer(version: str, other: str) -> bool:
    return [*map(int, version.split("."))] > [*map(int, other.split("."))]


def refuse_unsupported(current: str | None, wanted: str) -> None:
    if wanted not in SUPPORTED_VERSIONS:
        raise HostError(
            f"OpenClaw {wanted} is not supported. Set openclaw_version to one of {', '.join(SUPPORTED_VERSIONS)}."
        )
    if current and is_newer(current, wanted):
        raise HostError(
            f"This gateway runs OpenClaw {current}, whose databases {wanted} cannot read. Set openclaw_version to "
            f"{current}. To go back, restore a backup that was made on {wanted}, with restore.yml."
        )


def refuse_unguarded_switch(host: Host, wanted: str) -> None:
    current, upgrade = version_in_use(), under_way()
    guarded = (upgrade.get("to"), upgrade.get("phase")) == (wanted, "switching")
    if guarded or (not upgrade and current in (None, wanted)):
        return
    refuse_unsupported(current, wanted)
    # Under --check, the upgrade that comes first has changed nothing.
    if not host.check_mode:
        raise HostError(
            f"This gateway {'has an unfinished upgrade from' if upgrade else 'runs'} OpenClaw {current}, so switching "
            f"to {wanted} needs a backup and a way back. Run site.yml, or the whole openclaw role."
        )
    host.change("OpenClaw in use", f"{current}, upgrade unfinished" if upgrade else str(current), wanted)


def forget(host: Host) -> None:
    for name in (RECORD, VERSION_RECORD):
        write_record(host, name, {})
    remove(host, state_backup.archive_path(BACKUP))
