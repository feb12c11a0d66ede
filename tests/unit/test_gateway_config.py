"""Which of OpenClaw's warnings stop a config, and when its verdict is asked for again."""

from __future__ import annotations

import contextlib
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.openclaw_gateway import prepare
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import config as gateway_config
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import plugins as gateway_plugins
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.cli import OpenClaw, Verdict
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.config import GatewayFiles
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host


@pytest.mark.parametrize(
    ("warning", "stops"),
    [
        ('plugins.entries.clawfleet: Plugin "clawfleet" settings cannot be checked until its data', False),
        ('channels.discord: Plugin "discord" channel settings cannot be checked until its data', False),
        ('channels.slack: Plugin "slack" channel settings cannot be checked until its data', False),
        ('plugins.entries.groq: Plugin "groq" settings cannot be checked until its data', True),
        ("plugins.entries.discord: plugin not found", True),
    ],
)
def test_a_plugin_may_await_a_start_unless_it_is_enabled_by_name_and_not_pinned(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, warning: str, stops: bool
) -> None:
    monkeypatch.setattr(OpenClaw, "judge", lambda *_: Verdict([], [warning]))
    params: dict[str, object] = {name: {} for name in ("config", "secrets", "environment", "pair_tokens")}
    params["config"] = {"plugins": {"entries": {name: {} for name in ("clawfleet", "discord", "groq")}}}
    files = GatewayFiles(Host(), Account("claw", 1000, 1000, str(tmp_path)), params)
    with pytest.raises(HostError, match="does not accept") if stops else contextlib.nullcontext():
        files.validate(plugins_missing=False, pinned=["discord"])


@pytest.mark.parametrize(("outdated", "stops"), [(["acme"], False), ([], True)])
def test_a_plugin_that_is_about_to_be_replaced_does_not_judge_its_new_settings(tmp_path, monkeypatch, outdated, stops):
    errors = ["plugins.entries.acme.config: has an unknown key", "channels.new: unknown channel id: new"]
    monkeypatch.setattr(OpenClaw, "judge", lambda *_: Verdict(errors, []))
    params = {name: {} for name in ("config", "secrets", "environment", "pair_tokens")}
    files = GatewayFiles(Host(), Account("claw", 1000, 1000, str(tmp_path)), params)
    with pytest.raises(HostError, match=r"unknown key$") if stops else contextlib.nullcontext():
        files.validate(plugins_missing=True, outdated=outdated)


@pytest.mark.parametrize("since", ["nothing", "config", "secrets", "environment", "program", "plugin", "no plugin yet"])
def test_a_verdict_holds_only_for_what_was_judged(tmp_path, monkeypatch, since):
    asked, command = [], tmp_path / "openclaw"
    (tmp_path / ".openclaw").mkdir()
    user = Account("claw", tmp_path.stat().st_uid, 0, str(tmp_path))
    monkeypatch.setattr(OpenClaw, "judge", lambda *_: asked.append(1) or Verdict([], []))
    monkeypatch.setattr(systemd, "show_unit", lambda *_: SimpleNamespace(given_up=True, active=False))
    monkeypatch.setattr(gateway_plugins, "ensure_own_plugin", lambda host, _: host.change("plugin", "old", "new"))
    monkeypatch.setattr(gateway_config, "COMMAND", str(command))

    def call(*, check_mode, **given):
        empty = ("config", "environment", "pair_tokens", "plugin_files", "plugin_packages")
        params = {**{name: {} for name in empty}, "secrets": {"gateway": "token"}, "accepted": None, **given}
        params |= {"npm_registry": None, "version": None}
        files = GatewayFiles(host := Host(check_mode=check_mode), user, params)
        prepare(host, params, files)
        return files.accepted

    accepted = call(check_mode=True, plugin_files=since == "no plugin yet")
    if since == "program":
        command.write_text("another release")
    given = {since: {"gateway": "other"}} if since in ("config", "secrets", "environment") else {}
    call(check_mode=False, accepted=accepted, plugin_files=since == "plugin", **given)
    assert len(asked) == (1 if since == "nothing" else 2)


def test_a_diff_of_the_secrets_and_the_environment_hides_only_the_secrets(tmp_path, monkeypatch, records):
    monkeypatch.setattr(gateway_config, "ENVIRONMENT_PATH", str(tmp_path / "gateway.env"))
    monkeypatch.setattr(gateway_config, "GIT_GUARD", str(tmp_path / "git"))
    (tmp_path / "gateway.env").write_text("TZ=UTC\nBY_HAND=planted\nNOTES=planted\n")
    environment = {"TZ": "Europe/Berlin", "NOTES": {"secret": "notes"}}
    params = {"config": {}, "pair_tokens": {}, "secrets": {"notes": 'planted "anew"'}, "environment": environment}
    GatewayFiles(host := Host(check_mode=True), Account("claw", 1000, 1000, str(tmp_path)), params).write()
    shown = "".join(change.before + change.after for change in host.changes)
    assert "planted" not in shown
    assert {'env.TZ: "UTC"', 'env.TZ: "Europe/Berlin"', "env.BY_HAND: (hidden)"} < set(shown.splitlines())
    assert "notes.secret: (new, hidden)" in shown
