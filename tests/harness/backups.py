"""The owner's side of fleet_backups: an age key, the list of signers, and the lab's S3 server."""

import json
from pathlib import Path
from typing import Any

from lab import s3
from lab.settings import STATE
from lab.util import call

from harness.fleet import Run, playbook, sh, succeeds

FOLDER = "/var/backups/clawfleet"
REMOTE = f"{s3.BUCKET}/fleet"
TIMER, SERVICE = "clawfleet-backup.timer", "clawfleet-backup.service"
# They go with the lab, as the hosts' keys do.
IDENTITY, SIGNERS = STATE / "owner-key.txt", STATE / "backup-signers.txt"


def variables(key: str = "adder", **changes: object) -> dict[str, Any]:
    if not IDENTITY.exists():
        call("age-keygen", "-o", IDENTITY)
    options = s3.remote(key)
    upload = {**options, "path": REMOTE, "secret_access_key": {"from_secret": "s3"}}
    backups = {"keep": 3, "encrypt_to": [call("age-keygen", "-y", IDENTITY)], "upload": upload, "signers": str(SIGNERS)}
    return {"fleet_backups": backups | changes, "openclaw_secrets": {"s3": options["secret_access_key"]}}


def back_up(host: str) -> bool:
    return succeeds(host, f"systemctl start {SERVICE}")


def outcome(host: str) -> dict[str, Any]:
    return dict(json.loads(sh(host, "cat /var/lib/clawfleet/records/backup-timer.json")))


def kept(host: str) -> list[str]:
    return sh(host, f"ls -A {FOLDER}").split()


def uploaded(host: str) -> list[str]:
    return sorted(name for name in s3.rclone("lsf", f"reader:{REMOTE}").split() if name.startswith(f"lab.{host}."))


def download(name: str, folder: Path) -> Path:
    for file in (name, f"{name}.sig"):
        s3.rclone("copyto", f"reader:{REMOTE}/{file}", folder / file)
    return folder / name


def restore(host: str, *settings: str, host_vars: dict[str, Any] | None = None, fails: bool = False) -> Run:
    words = (f"--extra-vars={one}" for one in (f"restore_hosts={host}", f"restore_identity={IDENTITY}", *settings))
    options = ("playbooks/restore.yml", "-vvv", "--diff", *words)
    return playbook(*options, host_vars=host_vars, fails=fails, sealed=True, env=s3.environment())
