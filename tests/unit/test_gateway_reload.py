"""When a running gateway is trusted to reload, and when it is restarted."""

import json
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import (
    agent_revocation,
    openclaw_gateway,
    token_rotation,
)
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import service
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host

PLAIN = {"sandbox": {"mode": "all"}}
BROWSING = {"sandbox": {"mode": "all", "browser": {"enabled": True}}}


def config(**entries):
    return {"agents": {"entries": entries}}


@pytest.fixture
def user(tmp_path):
    (tmp_path / ".openclaw").mkdir()
    return Account("claw", tmp_path.stat().st_uid, tmp_path.stat().st_gid, str(tmp_path))


@pytest.fixture
def restarts(monkeypatch):
    """Of a gateway that is ready, and takes every config."""
    seen = []
    monkeypatch.setattr(systemd, "show_unit", lambda *_: SimpleNamespace(active=True))
    monkeypatch.setattr(systemd, "restart", lambda _host, unit: seen.append(unit))
    monkeypatch.setattr(service, "lasting_fault", lambda *_: None)
    monkeypatch.setattr(service, "require_ready", lambda *_: None)
    for module in (service, agent_revocation):
        monkeypatch.setattr(module, "took_new_config", lambda *_: True)
    return seen


@pytest.mark.parametrize(
    ("old", "new", "restarted"),
    [
        (config(a=PLAIN), config(a=PLAIN, b=PLAIN), False),
        (config(a=BROWSING), config(a=BROWSING), False),
        (config(a=BROWSING), config(a=BROWSING, b=PLAIN), True),
        (config(a=BROWSING), config(a=PLAIN), True),
        ({"agents": {"entries": ["edited by hand"]}}, config(a=BROWSING), True),
        (config(a=PLAIN), {"agents": {"defaults": BROWSING}}, True),
    ],
)
def test_a_changed_config_restarts_a_gateway_with_a_browser(user, old, new, restarted):
    files = SimpleNamespace(host=None, user=user, old_config=old, config=new, config_differs=old != new)
    files.changed_keys, files.startup_files_differ = [("agents",)], False
    state = SimpleNamespace(active=False, predates=lambda *_: False)
    reason = openclaw_gateway.restart_reason(state, {"plugin_files": {}, "plugin_packages": []}, files, replaced=False)
    assert bool(reason) == restarted


@pytest.mark.parametrize(("agent", "count"), [(PLAIN, 0), (BROWSING, 1)])
def test_new_pair_tokens_do_too(user, restarts, agent, count):
    token_rotation.put_in_force(Host(), user, {f"{user.home}/.openclaw/openclaw.json": "{}"}, config(a=agent), 1)
    assert len(restarts) == count


@pytest.mark.parametrize(("revoked", "count"), [("browsing", 0), ("plain", 1)])
def test_revoking_does_if_an_agent_with_a_browser_stays(tmp_path, monkeypatch, user, restarts, revoked, count):
    (tmp_path / ".openclaw/openclaw.json").write_text(json.dumps(config(browsing=BROWSING, plain=PLAIN)))
    monkeypatch.setattr(agent_revocation, "find_account", lambda _: user)
    agent_revocation.edit_config(Host(), {"user": "claw", "address": f"{revoked}@here", "entries": [revoked]})
    assert len(restarts) == count


@pytest.mark.parametrize(("changed", "took"), [([("skills", "entries")], True), ([("skills",), ("agents",)], False)])
def test_a_change_to_skills_alone_is_known_by_a_line_of_its_own(monkeypatch, changed, took):
    monkeypatch.setattr(
        service, "journal", lambda *_: ["skills snapshot invalidated by config change (skills.entries)"]
    )
    assert service.took_new_config(Host(), 0, 0, changed) is took
