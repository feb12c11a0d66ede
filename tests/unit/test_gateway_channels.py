"""A chat channel that fails is named, and is no fault of the gateway."""

from __future__ import annotations

from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import service
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.channels import channel_faults
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

CONFIG = {"channels": {"telegram": {}, "discord": {}, "slack": {"enabled": False}, "a2a": {}, "defaults": {}}}
WELL = {"accountId": "default", "enabled": True, "configured": True, "running": True, "connected": True}
REFUSED = 'Telegram bot token unauthorized for account "default" (getMe returned 401 from Telegram; source: config).'


@pytest.mark.parametrize(
    ("failing", "excused"),
    [
        (["telegram"], True),
        (["discord", "telegram"], True),
        ([], False),
        (["a2a"], False),
        (["startup-sidecars"], False),
        (["telegram", "state-database"], False),
    ],
)
def test_only_chat_channels_are_excused(monkeypatch, failing, excused):
    monkeypatch.setattr(service, "_answer", lambda *_: {"ready": False, "failing": failing})
    assert (service.Probe.of(CONFIG).fault() is None) == excused


def test_so_is_one_that_the_new_config_removes(monkeypatch):
    monkeypatch.setattr(service, "_answer", lambda *_: {"ready": False, "failing": ["telegram"]})
    assert service.Probe.of({}).fault()
    assert not service.Probe.of({}, CONFIG).fault()


@pytest.mark.parametrize(
    ("account", "readiness", "reason"),
    [
        ({}, {}, None),
        ({"lastError": "an old one"}, {}, None),
        ({"running": False, "enabled": False}, {}, None),
        ({"running": False, "lastError": REFUSED}, {"failing": ["telegram"]}, "Unauthorized"),
        ({"connected": False}, {}, "not connected"),
        ({"connected": False, "lastError": "GET /bot9:planted/x\nfailed"}, {}, "GET /bot(hidden)/x failed"),
        ({}, {"failing": ["telegram"]}, "failing, with no reason given"),
        (
            {"running": False},
            {"suppressed": ["telegram"]},
            "held back for five minutes, because the gateway kept crashing",
        ),
    ],
)
def test_reasons(account, readiness, reason):
    status = {"channelAccounts": {"telegram": [WELL | account]}}
    found = channel_faults(CONFIG, readiness, status, ["9:planted"])
    assert found == {"discord": {}, "telegram": {"default": reason} if reason else {}}


@pytest.mark.parametrize(("status", "failures", "comes_up"), [(78, 1, True), (78, 2, False), (1, 1, False)])
def test_a_run_waits_for_a_second_try_after_status_78(monkeypatch, status, failures, comes_up):
    states = [(0, 0), *(state for n in range(failures) for state in ((n, status), (n + 1, 0))), (failures, 0)]

    def show_unit(*_):
        restarts, exit_status = states.pop(0)
        return SimpleNamespace(given_up=False, restarts=restarts, exit_status=exit_status)

    monkeypatch.setattr(service, "show_unit", show_unit)
    monkeypatch.setattr("time.sleep", lambda _: None)
    probe = SimpleNamespace(fault=lambda: "it is not ready" if states else None)
    assert (service.lasting_fault(Host(), probe, 5) is None) == comes_up
