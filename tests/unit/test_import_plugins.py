"""Plugins that come along, and those that cannot."""

from __future__ import annotations

import pytest

from .import_support import imported, roster
from .support import SECRET, Data, at, nested

OFF = {"enabled": False}


@pytest.mark.parametrize(
    ("record", "spec"),
    [
        ({"spec": "@acme/notes@^1", "resolvedVersion": "1.2.3", "version": "1.0.0"}, "@acme/notes@1.2.3"),
        ({"spec": "npm:notes@1.2.3"}, "notes@1.2.3"),
        ({"spec": "notes@beta"}, "notes@beta"),
        ({"spec": "@openclaw/notes@2026.2.1"}, "@openclaw/notes"),
    ],
)
def test_a_recorded_plugin_is_listed_although_it_has_no_lock(record: Data, spec: str) -> None:
    entry = {"enabled": True, "config": {"a": 1}}
    found = imported({"plugins": {"installs": {"notes": {"source": "npm", **record}}, "entries": {"notes": entry}}})
    assert found.variables["openclaw_plugins"] == [spec]
    assert found.variables["openclaw_config"] == nested("plugins.entries.notes", entry)
    assert found.says("To do", "sandbox.lock", spec)
    assert found.says("Tightened", "lose any tools", spec)


def test_what_the_plan_adds_by_itself_is_not_listed() -> None:
    plugins = {"allow": ["slack", "tokenjuice"], "entries": {"slack": {"enabled": True}}}
    found = imported({"plugins": plugins})
    assert found.variables["openclaw_plugins"] == ["@openclaw/tokenjuice"]
    assert not found.says("To do", "sandbox.lock")


def test_a_provider_that_was_signed_in_to_keeps_its_plugin() -> None:
    found = imported(nested("auth.profiles.mine", {"provider": "mistral", "mode": "api_key"}))
    assert at(found.planned, "plugins.entries.mistral") == {"enabled": True}


def test_a_plugin_that_a_model_implies_is_to_be_locked() -> None:
    assert imported(nested("agents.defaults.model", "groq/m")).says("To do", "sandbox.lock", "@openclaw/groq-provider")


@pytest.mark.parametrize("source", ["path", "git", "clawhub", None])
def test_a_plugin_that_npm_may_not_have_leaves_nothing_that_openclaw_warns_of(source: str | None) -> None:
    plugins = {
        "installs": {"notes": {"source": source, "spec": "notes"}} if source else {},
        "entries": {"notes": {"enabled": True, "config": {"apiKey": SECRET}}},
        "allow": ["notes"],
        "slots": {"memory": "notes"},
        "load": {"paths": ["/opt/notes"]},
    }
    bindings = [{"agentId": "main", "match": {"channel": "notes"}}]
    found = imported({"plugins": plugins, "channels": {"notes": {"a": 1}}, "bindings": bindings})
    assert found.variables["openclaw_config"] == {"plugins": {"entries": {"notes": OFF}, "allow": ["memory-core"]}}
    assert not found.variables.keys() & {"openclaw_plugins", "openclaw_environment", "openclaw_secrets"}
    for path in ("plugins.entries.notes", "plugins.slots.memory", "plugins.load.paths", "channels.notes"):
        assert found.says("To do", path)


@pytest.mark.parametrize("off", [{"deny": ["notes"]}, {"allow": ["openai"]}, {"entries": {"notes": OFF}}])
def test_a_plugin_that_was_off_stays_off(off: Data) -> None:
    found = imported({"plugins": {"installs": {"notes": {"source": "npm", "spec": "notes"}}, **off}})
    assert "openclaw_plugins" not in found.variables
    assert at(found.planned, "plugins.entries.notes") == OFF
    assert not found.planned["plugins"].get("deny")


def test_a_retired_plugin_and_an_idle_one_s_settings_go() -> None:
    entries = {"google-gemini-cli-auth": {"enabled": True}, "memory-wiki": OFF | {"config": {"vaultMode": "isolated"}}}
    found = imported(nested("plugins.entries", entries))
    assert found.variables["openclaw_config"] == nested("plugins.entries.memory-wiki", OFF)


def test_another_name_of_a_built_in_plugin_does_not_switch_it_off() -> None:
    config = nested("plugins.entries.minimax-portal-auth.enabled", True)
    assert imported(config).variables["openclaw_config"] == config


def test_a_plugin_that_the_list_kept_off_is_not_added_by_the_plan() -> None:
    found = imported({"plugins": {"allow": ["openai"], "entries": {"tokenjuice": {"enabled": True}}}})
    assert "tokenjuice" not in at(found.planned, "plugins.allow")


def test_a_list_of_allowed_plugins_that_grows_is_open() -> None:
    found = imported({"plugins": {"allow": ["openai"]}, "channels": {"slack": {"enabled": True}}})
    assert found.says("Open", "plugins.allow", "gains slack")


def test_the_agents_that_lose_a_plugin_s_tools_are_named() -> None:
    agents = roster(a={}, b={"tools": {"alsoAllow": ["whatsapp"]}})
    found = imported(agents | nested("channels.whatsapp.enabled", True))
    assert found.says("Tightened", "agents.entries.a.tools.deny", "whatsapp_login")
    assert "whatsapp_login" in at(found.planned, "agents.entries.a.tools.deny")
    assert "whatsapp_login" not in at(found.planned, "agents.entries.b").get("tools", {}).get("deny", [])
