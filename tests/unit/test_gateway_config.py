"""Which of OpenClaw's warnings stop a config."""

from __future__ import annotations

import contextlib
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway_config import GatewayFiles
from ansible_collections.clawfleet.sandbox.plugins.module_utils._host import Account, Host, HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._openclaw_cli import OpenClaw, Verdict


@pytest.mark.parametrize(
    ("warning", "stops"),
    [
        ('plugins.entries.clawfleet: Plugin "clawfleet" settings cannot be checked until its data', False),
        ('channels.discord: Plugin "discord" channel settings cannot be checked until its data', False),
        ('channels.slack: Plugin "slack" channel settings cannot be checked until its data', True),
        ("plugins.entries.discord: plugin not found", True),
    ],
)
def test_only_a_plugin_of_ours_that_awaits_a_start_is_let_through(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, warning: str, stops: bool
) -> None:
    monkeypatch.setattr(OpenClaw, "judge", lambda *_: Verdict([], [warning]))
    params: dict[str, object] = {name: {} for name in ("config", "secrets", "environment", "pair_tokens")}
    files = GatewayFiles(Host(), Account("claw", 1000, 1000, str(tmp_path)), params)
    with pytest.raises(HostError, match="does not accept") if stops else contextlib.nullcontext():
        files.validate(plugins_missing=False)
