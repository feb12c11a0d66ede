"""Configs of older and of newer releases."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.locks import SHIPPED, Release, own_folder
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.release_fit import misfits

from .import_support import imported, refusal, roster
from .support import SECRET, Data, at, nested

NEWER = {"meta": {"lastTouchedVersion": "2026.11.3"}}


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("commands.ownerDisplay", "raw", 'was "raw"'),
        ("channels.telegram.streaming", "partial", 'was "partial"'),
        ("channels.telegram.streamMode", "off", "The nearest is streaming"),
        ("gateway.controlUi.allowInsecureAuth", False, "was false"),
        ("memory.qmd", {"limits": {"maxResults": 6}}, "was {limits: {maxResults: 6}}"),
        ("agents.entries.security.colour", "Tr0ub4dor", "was some text"),
        ("agents.defaults.thinkingDefault", "deep", "Use one of"),
    ],
)
def test_what_the_release_refuses_is_left_out_and_is_to_do(path: str, value: object, words: str) -> None:
    found = imported(nested(path, value))
    assert found.says("To do", f"{path}:", words, "left out")
    assert found.says("To do", "openclaw doctor --fix", "import again")
    assert misfits(found.planned, Release("2026.9.6")) == []
    assert not found.says("To do", "is now false")


def test_a_model_that_the_release_has_retired_is_to_do() -> None:
    model = {"primary": "google/gemini-2.5-flash", "fallbacks": ["google/gemini-2.0-flash"]}
    found = imported(nested("agents.defaults.model", model))
    assert found.says("To do", "refuses the retired model google/gemini-2.0-flash")
    assert not found.says("To do", "retired model google/gemini-2.5-flash")


def test_a_provider_s_api_and_models_are_checked_too() -> None:
    models = [{"id": "m", "name": "M", "input": ["smell", "text", "taste"], "price": 1}]
    found = imported(nested("models.providers.p", {"baseUrl": "http://example.org", "api": "old", "models": models}))
    assert at(found.planned, "models.providers.p.models") == [{"id": "m", "name": "M", "input": ["text"]}]
    assert found.says("To do", "models.providers.p.api", 'was "old"')


def test_a_refused_key_s_secret_stays_in_the_vault_alone() -> None:
    found = imported({"talk": {"apiKey": SECRET}, "channels": {"zalo": {"password": f"{SECRET}-2"}}})
    assert SECRET not in found.public
    assert sorted(found.vault.values()) == [SECRET, f"{SECRET}-2"]
    assert not found.variables.keys() & {"openclaw_secrets", "openclaw_environment"}


@pytest.mark.parametrize(
    "keys",
    [
        {"dmPolicy": "friends"},
        {"allowFrom": "123"},
        {"ignoreGroups": True},
        {"accounts": {"a": {"dm": {"enabled": False}}}},
        {"groups": {"1": {"allow": False}}},
    ],
)
def test_a_channel_that_loses_a_limit_is_switched_off(keys: Data) -> None:
    found = imported(nested("channels.telegram", {"enabled": True, **keys}))
    assert at(found.planned, "channels.telegram.enabled") is False
    assert found.says("To do", "channels.telegram.enabled", "more open")


def test_an_allowlist_keeps_an_entry_that_is_left_empty() -> None:
    found = imported(nested("channels.slack.channels.C1.allow", True))
    assert at(found.planned, "channels.slack") == {"channels": {"C1": {}}}


def test_discord_s_bots_do_not_outlive_a_limit() -> None:
    guild = {"users": ["200000000000000001"], "channels": {"300000000000000001": {"allow": False}}}
    found = imported(nested("channels.discord", {"token": SECRET, "guilds": {"100000000000000001": guild}}))
    assert "discord" not in found.agents["main"]
    assert at(found.planned, "channels.discord.enabled") is False


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("tools.denylist", ["exec"]),
        ("tools.profile", "locked"),
        ("tools.exec.confirm", True),
        ("canvasHost", {"enabled": False}),
        ("channels.defaults.groupPolicy", "nobody"),
    ],
)
def test_any_other_lost_limit_refuses_the_import(path: str, value: object) -> None:
    assert f"refuses {path}, and the gateway could be more open" in refusal(nested(path, value))


def test_the_wizard_s_denied_commands_are_kept() -> None:
    found = imported(nested("gateway.nodes.denyCommands", ["sms.send"]))
    assert at(found.planned, "gateway.nodes") == {"commands": {"deny": ["sms.send"]}}


def test_a_variable_directly_in_env_is_kept() -> None:
    assert imported(nested("env.TZ", "UTC")).planned["env"] == {"vars": {"TZ": "UTC"}}


@pytest.mark.parametrize("written", ["2026.2.1", "2026.9.5", "2026.9.6", "latest", 7])
def test_only_a_later_release_takes_the_default_s_place(written: object) -> None:
    assert "openclaw_version" not in imported(nested("meta.lastTouchedVersion", written)).variables


def test_a_newer_release_keeps_what_cannot_be_judged_but_for_guarded_keys() -> None:
    config = {"novel": {"a": 1}, "plugins": {"entries": {"novel": {"enabled": True}}}, "channels": {"novel": {"a": 1}}}
    found = imported(NEWER | config | nested("gateway.auth.novel", True))
    assert found.variables["openclaw_version"] == "2026.11.3"
    assert found.variables["openclaw_config"] == config
    assert "openclaw_acknowledge" not in found.variables
    assert found.says("To do", "sandbox.lock", "OpenClaw 2026.11.3")


def test_a_lock_in_the_folder_judges_its_release(tmp_path: Path) -> None:
    folder = shutil.copytree(SHIPPED / "2026.9.6", own_folder(tmp_path, "2026.11.3"))
    shapes = json.loads((folder / "config-keys.json").read_text())
    shapes["config"]["keys"]["novel"] = shapes["config"]["keys"].pop("logging")
    (folder / "config-keys.json").write_text(json.dumps(shapes))
    found = imported(NEWER | {"novel": {"level": "info"}, "logging": {"level": "info"}}, locks=tmp_path)
    assert found.variables["openclaw_config"] == {"novel": {"level": "info"}}
    assert found.says("To do", "logging", "2026.11.3 refuses")
    assert not found.says("To do", "sandbox.lock")
    assert found.planned["novel"] == {"level": "info"}


@pytest.mark.parametrize("mode", [{"mode": "password"}, {}])
def test_a_gateway_keeps_its_password(mode: Data) -> None:
    found = imported(nested("gateway.auth", {**mode, "password": SECRET}))
    auth = at(found.planned, "gateway.auth")
    assert (auth["mode"], auth["password"]["id"]) == ("password", "/secret.gateway_auth_password")
    assert found.variables["openclaw_secrets"] == {"gateway_auth_password": SECRET}
    assert SECRET not in found.public


def test_a_password_from_the_environment_is_asked_for() -> None:
    assert imported(nested("gateway.auth.mode", "password")).says("To do", "OPENCLAW_GATEWAY_PASSWORD")


def test_a_password_beside_a_token_is_left_out() -> None:
    found = imported(nested("gateway.auth", {"mode": "token", "token": "t", "password": SECRET}))
    assert "password" not in at(found.planned, "gateway.auth")
    assert "openclaw_secrets" not in found.variables


def test_a_list_of_aliases_does_not_become_a_list_of_the_only_models() -> None:
    marks = {"modelPolicyAllowlist": True, "utilityModelSeparation": True}
    config = roster({"models": {"openai/a": {"alias": "a"}}}, main={"model": "openai/b"})
    assert imported(config | {"meta": {"lastTouchedVersion": "2026.9.6", "migrations": marks}}).planned["meta"] == {
        "migrations": marks
    }
    assert "meta" not in imported(config).planned
