"""Which version a gateway's state belongs to, and whether an upgrade is under way. Every run reads these."""

from __future__ import annotations

from typing import Any

from .._system.files import read_record

# JSON has no comments to carry a mark, so ownership of the config is recorded apart from it.
CONFIG_RECORD = "gateway"
VERSION_RECORD = "openclaw"
UPGRADE_RECORD = "upgrade"


def under_way() -> dict[str, Any]:
    """Empty unless an upgrade has begun, and has been neither committed nor rolled back."""
    return read_record(UPGRADE_RECORD)


def version_in_use() -> str | None:
    """None until a gateway of ours has run, because only then is there state to lose."""
    return read_record(VERSION_RECORD).get("version") if read_record(CONFIG_RECORD) else None
