"""The refusals that keep a gateway from changing its version without a way back."""

from __future__ import annotations

from .._archive import state_backup
from .._core.errors import HostError
from .._core.names import require
from .._core.releases import OLDEST, RELEASE, goes_back, is_newer
from .._system.files import remove, write_record
from .._system.host import Host
from .release import database_schemas
from .versions import UPGRADE_RECORD, VERSION_RECORD, under_way, version_in_use

BACKUP = "before-upgrade"


def _cannot_read(current: str | None, wanted: str) -> HostError:
    return HostError(
        f"This gateway runs OpenClaw {current}, whose databases {wanted} cannot read. Set openclaw_version to "
        f"{current} or a later release. To go back, restore a backup that was made on {wanted}, with restore.yml."
    )


def refuse_unsupported(current: str | None, wanted: str) -> None:
    if is_newer(OLDEST, require(RELEASE, wanted, "openclaw_version")):
        raise HostError(f"OpenClaw {wanted} is not supported. Set openclaw_version to {OLDEST} or a later release.")
    if current and goes_back(current, wanted):
        raise _cannot_read(current, wanted)


def refuse_older_databases(current: str, wanted: str) -> None:
    """A higher number is not always later work. Both releases must be installed for this to tell."""
    now, then = database_schemas(current), database_schemas(wanted)
    if any(then[kind] < now[kind] for kind in now.keys() & then.keys()):
        raise _cannot_read(current, wanted)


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
    for name in (UPGRADE_RECORD, VERSION_RECORD):
        write_record(host, name, {})
    remove(host, state_backup.archive_path(BACKUP))
