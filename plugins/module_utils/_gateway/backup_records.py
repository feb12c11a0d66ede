"""Where a host notes its backups and restores. Apart from the archives' code, so that a survey need not load that."""

from __future__ import annotations

from .._system.files import write_record
from .._system.host import Host

BACKUP_RECORD, RESTORE_RECORD, TIMER_RECORD = "backup", "restore", "backup-timer"
TIMER, SERVICE = "clawfleet-backup.timer", "clawfleet-backup.service"


def forget_archives(host: Host) -> None:
    """For when the data goes that was saved or restored."""
    for name in (BACKUP_RECORD, RESTORE_RECORD):
        write_record(host, name, {})
