"""The record of which agents have passed verification on this gateway."""

from __future__ import annotations

from typing import Any

from .._core.names import digest
from .._system.files import read_record, read_text, write_record
from .._system.host import Account, Host
from .unit import config_path

RECORD = "verified"


def _config_digest(user: Account) -> str:
    return digest(read_text(config_path(user.home)) or "", 32)


def read_verified(user: Account | None) -> dict[str, Any]:
    """The record is void once the config has been changed without it: by hand, or by a run that did not verify."""
    record = read_record(RECORD)
    return dict(record["agents"]) if user and record.get("config") == _config_digest(user) else {}


def write_verified(host: Host, user: Account | None, agents: dict[str, Any]) -> None:
    write_record(host, RECORD, {"config": _config_digest(user), "agents": agents} if user and agents else {})
