"""Which stock services are ours to keep off. The mending scenario tries the rest with real packages."""

from __future__ import annotations

from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.stock_services import unsettled

from .support import Data

OURS = {"installed": {"squid": None, "socat": None}}


@pytest.mark.parametrize(
    ("record", "installed", "masked", "expected"),
    [
        (OURS, {"squid", "socat", "haproxy"}, False, ["squid"]),
        (OURS, {"squid"}, True, []),
        (OURS, {"socat"}, False, []),
        ({**OURS, "settled": ["squid"]}, {"squid"}, False, []),
        ({}, {"squid"}, False, []),
    ],
)
def test_only_what_we_installed_is_settled_and_only_once(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, record: Data, installed: set[str], masked: bool, expected: object
) -> None:
    monkeypatch.setattr(systemd, "UNIT_DIR", str(tmp_path))
    if masked:
        (tmp_path / "squid.service").symlink_to("/dev/null")
    assert unsettled(record, installed) == expected
