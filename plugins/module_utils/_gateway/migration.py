"""Bringing a gateway's state to the installed release, with that release's own migrations."""

from __future__ import annotations

import contextlib
import sqlite3
from pathlib import Path
from typing import Any

from .._core.agent_entries import merge_patch
from .._core.config_keys import NO_OWN_INSTALLS, dig
from .._core.errors import HostError
from .._system import systemd
from .._system.files import json_object, json_text, read_text, write_record
from .._system.host import Account, Host
from .agent_state import SHARED_DATABASE
from .cli import COMMAND, OpenClaw, scratch_config
from .config import is_managed
from .release import database_schemas, release_in
from .service import without_consequences
from .unit import UNIT, config_path
from .versions import UPGRADE_RECORD, under_way

# The doctor draws boxes around what it says.
_FRAME = " │─├┌└╮╯◇"


def schema_of(path: Path) -> int | None:
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as database,
    ):
        return int(database.execute("PRAGMA user_version").fetchone()[0])
    return None


def is_due(host: Host, user: Account) -> bool:
    """In an upgrade, and after the restore of a backup from an earlier release."""
    if host.check_mode:
        return False
    if upgrade := under_way():
        return not upgrade.get("migrated")
    if systemd.show_unit(host, UNIT).active or not is_managed(config_path(user.home)):
        return False
    found = schema_of(Path(user.home, ".openclaw", SHARED_DATABASE))
    return bool(found and found < database_schemas(release_in(read_text(COMMAND) or "")).get("state", 0))


def for_the_doctor(config: dict[str, Any]) -> dict[str, Any]:
    """Unless the retired key says no, the doctor makes a scheduled job of a HEARTBEAT.md, which an agent can write."""
    if "heartbeat" not in dig(config, "agents", "defaults"):
        config = merge_patch(config, {"agents": {"defaults": {"heartbeat": {"every": "0m"}}}})
    return config | NO_OWN_INSTALLS


def attempt(host: Host, user: Account) -> str | None:
    """Why it failed, if it did.

    The state belongs with the old config, so the doctor gets a copy of that. What it makes of the copy is dropped.
    """
    systemd.stop(host, systemd.show_unit(host, UNIT))
    config = for_the_doctor(json_object(read_text(path := config_path(user.home))))
    with scratch_config(path, json_text(config), user) as scratch:
        done = OpenClaw(host, user, environment=scratch).run("doctor", "--fix", "--non-interactive", check=False)
    if not done.returncode:
        return None
    lines = (line.strip(_FRAME) for line in f"{done.stdout}\n{done.stderr}".splitlines())
    return without_consequences(lines, 30) or f"It ended with status {done.returncode}."


def finish(host: Host, user: Account, *, again: bool) -> None:
    if again and (fault := attempt(host, user)):
        raise HostError(f"`openclaw doctor --fix` could not migrate the gateway's state:\n{fault}")
    if upgrade := under_way():
        write_record(host, UPGRADE_RECORD, {**upgrade, "migrated": True})
