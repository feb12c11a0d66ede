"""Imported agents keep who and where they are, and gain no access unreported."""

from __future__ import annotations

import contextlib
from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.agent_entries import merge_patch
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.draft import ImportRefusedError
from hypothesis import given, settings
from hypothesis import strategies as st

from .import_support import BOXED, LOOSE, STATE, Result, imported, loose, refusal, roster
from .support import Data, at, nested

EVERYONE = nested("tools.agentToAgent", {"enabled": True, "allow": ["*"]})


def workspaces(found: Result) -> Data:
    return {agent: entry["workspace"] for agent, entry in at(found.planned, "agents.entries").items()}


@pytest.mark.parametrize(
    ("config", "wanted"),
    [
        ({}, {"main": f"{STATE}/workspace"}),
        (roster(**{"Ann B": {}}, c=BOXED), {"ann-b": f"{STATE}/workspace", "c": f"{STATE}/workspace-c"}),
        (roster(a={}, b={"default": True}), {"a": f"{STATE}/workspace-a", "b": f"{STATE}/workspace"}),
        (roster({"workspace": "/srv/w/"}, a={}, b=BOXED), {"a": "/srv/w", "b": "/srv/w/b"}),
        (
            {"agents": {"ownership": "explicit", "entries": {"a": {}, "b": {}}}},
            {"a": f"{STATE}/workspace-a", "b": f"{STATE}/workspace-b"},
        ),
        (roster(a={"workspace": "~/a"}, b={"workspace": "/home/ann/b"}), {"a": "/home/ann/a", "b": "/home/ann/b"}),
        (roster(a={"workspace": "~/.openclaw/agents/a"}), {"a": f"{STATE}/agents/a"}),
        (roster(a={"workspace": "${DATA}/a", **BOXED}), {"a": "${DATA}/a"}),
    ],
)
def test_ids_and_workspaces_are_kept(config: Data, wanted: Data) -> None:
    found = imported(config)
    assert workspaces(found) == wanted
    assert found.variables["openclaw_adopt"] is True


def test_a_workspace_that_cannot_stay_is_a_thing_to_do() -> None:
    found = imported(roster({"workspace": "/srv/w", **BOXED}, a={}, b={}))
    assert workspaces(found) == {"a": "/home/openclaw/workspaces/a", "b": "/srv/w/b"}
    assert found.says("To do", "a.workspace", "from /srv/w to /home/openclaw/workspaces/a")
    found = imported(roster(a={"workspace": "/root/.openclaw/workspace"}))
    assert workspaces(found) == {"a": f"{STATE}/workspace"}
    assert found.says("To do", "ran as root")
    assert found.says("To do", "group_vars/all", "fleet_name", "tailscale_auth_key")


def test_a_sandbox_keeps_openclaws_defaults_and_loses_forbidden_mounts() -> None:
    general = {"sandbox": {"mode": "all", "docker": {"memory": "2g", "binds": ["/srv/a:/a", "/etc:/e:ro", "x"]}}}
    found = imported(
        roster(general, a=nested("sandbox.docker.binds", ["/srv/b:/b:ro"]), b=nested("sandbox.mode", "off"))
    )
    mounts = ["/srv/a:/a:rw", "/srv/b:/b:ro"]
    assert found.agents["a"]["sandbox"] == {
        "mode": "all",
        "workspace_access": "none",
        "memory": "2048m",
        "mounts": mounts,
    }
    assert found.agents["b"]["sandbox"] is False
    assert found.says("Tightened", "/etc:/e:ro")
    assert found.says("Not carried", "binds.2")
    assert found.says("Open", "b.sandbox")


@pytest.mark.parametrize("sandbox", [{"mode": "${MODE}"}, True])
def test_an_unreadable_mode_means_a_sandbox(sandbox: object) -> None:
    assert at(imported(roster(a={"sandbox": sandbox})).planned, "agents.entries.a.sandbox.mode") == "all"


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("gateway.bind", "lan"),
        ("gateway.auth.mode", "none"),
        ("tools.exec.host", "gateway"),
        ("tools.sessions.visibility", "all"),
        ("agents.defaults.sandbox.docker.network", "host"),
        ("agents.defaults.sandbox.docker.seccompProfile", "unconfined"),
    ],
)
def test_an_open_guard_is_closed_and_reported(path: str, value: object) -> None:
    found = imported(nested(path, value))
    with contextlib.suppress(KeyError):
        assert at(found.planned, path) != value
    assert found.says("Tightened", path)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("tools.exec.host", "sandbox"),
        ("tools.sessions.visibility", "self"),
        ("gateway.auth.rateLimit.maxAttempts", 3),
        ("agents.entries.a.agentDir", "/srv/a"),
        ("channels.telegram.dmPolicy", "open"),
        ("channels.telegram.allowFrom", ["*"]),
        ("channels.telegram.groups.*", {}),
        ("gateway.controlUi.dangerouslyDisableDeviceAuth", True),
    ],
)
def test_a_stricter_guard_or_an_opening_that_we_do_not_model_is_kept_and_reported(path: str, value: object) -> None:
    found = imported(nested(path, value))
    assert at(found.planned, path) == value
    assert found.says("Open", path)


@pytest.mark.parametrize(
    ("config", "wanted"),
    [
        (roster(a={}, b={}), {}),
        (roster(a={}, b={}) | nested("tools.agentToAgent", {"enabled": False, "allow": ["*"]}), {}),
        (roster(a={}, b={}, c={}) | nested("tools.agentToAgent.allow", ["a", "B"]), {"a": ["b"], "b": ["a"]}),
        (roster(a={}, b=BOXED) | EVERYONE, {"a": ["b"]}),
        (roster(a={}, b=nested("tools.deny", ["sessions_*"])) | EVERYONE, {"a": ["b"]}),
        (roster(a={}, b=nested("tools.allow", ["read"])) | EVERYONE, {"a": ["b"]}),
        (merge_patch(roster(a={}, b={}) | EVERYONE, nested("tools.sessions.visibility", "tree")), {}),
        (roster(a={}, b=BOXED | nested("tools.agentToAgent.allow", ["a"]), c={}), {"b": ["a"]}),
        (roster(**{f"a{n}": {} for n in range(31)}) | EVERYONE, {}),
    ],
)
def test_only_agents_that_could_send_get_a_path(config: Data, wanted: Data) -> None:
    assert {name: entry["talks_to"] for name, entry in imported(config).agents.items() if "talks_to" in entry} == wanted


def test_spawns_are_named_and_never_leave_a_sandbox() -> None:
    found = imported(roster(nested("subagents.allowAgents", ["*"]), a={}, b=BOXED, c=BOXED))
    assert [entry["spawns"] for entry in found.agents.values()] == [["b", "c"], ["c"], ["b"]]
    assert found.says("Tightened", "allowAgents", "wildcard")
    assert found.says("Tightened", "b cannot spawn a")


def test_a_sandboxs_own_tool_list_does_not_grow_unreported() -> None:
    tools = {
        "alsoAllow": ["browser"],
        "agentToAgent": {"allow": ["b"]},
        "sandbox": {"tools": {"allow": ["sessions_send"]}},
    }
    found = imported(roster(a=BOXED | {"tools": tools}, b=BOXED | nested("tools.allow", ["read", "browser"])))
    wanted = {"allow": ["ask_agent", "sessions_send", "view_image"]}
    assert at(found.planned, "agents.entries.a.tools.sandbox.tools") == wanted
    assert found.says("Open", "b.tools", "now shows: browser.")


def test_a_sandbox_keeps_the_gateways_additions_beside_its_own_list() -> None:
    tools = {"alsoAllow": ["browser"], "sandbox": {"tools": {"allow": ["read"]}}}
    found = imported(roster(a=BOXED | {"tools": tools}) | nested("tools.sandbox.tools.alsoAllow", ["exec"]))
    assert at(found.planned, "agents.entries.a.tools.sandbox.tools.allow") == ["exec", "read", "view_image"]


@pytest.mark.parametrize("denied", [["exec"], [" exec", "no such tool!", {}], "exec"])
def test_the_web_stays_denied_to_a_sandbox_and_the_report_says_so(denied: object) -> None:
    found = imported(roster(a=BOXED | nested("tools.deny", denied), b={}))
    assert {"exec", "web_fetch", "web_search"} <= set(at(found.planned, "agents.entries.a.tools.deny"))
    assert found.says("Tightened", "entries.a.tools.deny", "web_fetch, web_search", "sandbox.egress")
    assert found.says("Not carried", "deny.1") == ("no such" in str(denied))


def test_a_browser_is_translated_for_each_agent_that_had_one() -> None:
    general = {"sandbox": {"mode": "all", "browser": {"enabled": True}}}
    found = imported(
        roster(general, a={}, b=nested("sandbox.browser.enabled", False), c=nested("sandbox.scope", "shared"))
    )
    assert [bool(entry["sandbox"].get("browser")) for entry in found.agents.values()] == [True, False, False]
    assert at(found.planned, "agents.entries.a.sandbox.browser.enabled") is True
    assert found.says("Tightened", "a gets our browser", "sandbox.egress")


@pytest.mark.parametrize(
    ("general", "own", "wanted"),
    [
        ({"enabled": True, "allowFrom": {"slack": ["U1", "id:U2", "name:Eve"]}}, {}, {"slack": ["U1", "U2"]}),
        ({"allowFrom": {"slack": ["*"], "irc": ["x"]}}, {"allowFrom": {"slack": ["U1"]}}, {"slack": ["U1"]}),
        ({"allowFrom": {"slack": ["U1"]}}, {"allowFrom": {"slack": ["U2"]}}, None),
        ({"allowFrom": {"slack": ["*"]}}, {}, None),
        ({"allowFrom": {"slack": ["U1"]}}, {"enabled": False}, None),
        ({"enabled": False, "allowFrom": {"slack": ["U1"]}}, {"enabled": True}, None),
    ],
)
def test_elevated_exec_is_kept_for_the_ids_that_passed_both_gates(general: Data, own: Data, wanted: Data) -> None:
    found = imported(roster(a=BOXED | nested("tools.elevated", own)) | nested("tools.elevated", general))
    assert found.agents["a"].get("tools", {}).get("elevated") == wanted
    assert at(found.planned, "tools.elevated.enabled") == found.says("Open", "a.tools.elevated") == bool(wanted)


@pytest.mark.parametrize("channel", ["slack", "slack."])
def test_a_binding_to_a_mistyped_channel_is_to_do(channel: str) -> None:
    config = {"channels": {"slack": {}}, "bindings": [{"agentId": "a", "match": {"channel": channel}}]}
    assert imported(roster(a={}) | config).says("To do", "bindings.0", "does not set up") == (channel != "slack")


def test_the_advice_on_a_network_names_both_ways_out() -> None:
    found = imported(roster(a={"sandbox": {"mode": "all", "docker": {"network": "bridge"}}}))
    assert found.says("Tightened", "docker.network", "sandbox.egress", "vps")


def test_a_grant_does_not_hide_the_gateways_tools_nor_they_the_grant() -> None:
    config = roster(a={}, b={}) | EVERYONE
    found = imported(merge_patch(config, nested("tools.alsoAllow", ["browser"])))
    assert at(found.planned, "agents.entries.a.tools.alsoAllow") == ["browser", "ask_agent"]
    assert imported(merge_patch(config, nested("tools.allow", ["sessions_send"]))).says("To do", "add ask_agent")


def test_the_default_agent_keeps_unbound_messages() -> None:
    bound = {"agentId": "A", "match": {"channel": "slack"}}
    typed = bound | {"match": {"channel": " Slack"}}
    config = {"telegram": {"dmPolicy": "deny"}, "slack": {}, "mappings": [typed, {"agentId": "gone"}]}
    found = imported(roster(a={}, b={"default": True}) | config)
    rest = {"agentId": "b", "match": {"channel": "telegram", "accountId": "*"}}
    assert found.planned["bindings"] == [bound | {"agentId": "a"}, rest]
    assert at(found.planned, "agents.defaults.systemAgent.agentId") == "b"
    assert at(found.planned, "channels.telegram.dmPolicy") == "disabled"
    assert found.says("Not carried", "bindings.1")


def test_providers_and_models() -> None:
    local = {
        "baseUrl": "http://127.0.0.1:1/v1",
        "api": "ollama",
        "apiKey": "${K}",
        "models": [{"id": "m", "name": "M"}],
    }
    config = {"models": {"providers": {"local": local}}, "auth": {"profiles": {"p": {"provider": "acme"}}}}
    found = imported(
        config | roster({"model": {"primary": "local/m", "fallbacks": ["acme/x", "z/y"]}}, a={"model": "big"})
    )
    assert at(found.planned, "models.providers.local") == local
    assert at(found.planned, "agents.entries.a.model") == "big"
    assert found.variables["openclaw_providers"]["acme"] == {"api_key": False}
    assert found.says("To do", "vault_z_api_key")


def test_what_no_step_reports_is_still_reported() -> None:
    found = imported(loose({"gone": None, "mode": False, "size": float("nan"), "${KEY}": 1}))
    assert all(found.says("Not carried", f"{LOOSE}.{key}") for key in ("gone", "mode", "size"))
    assert found.says("To do", LOOSE + ".${KEY}")


def test_what_cannot_be_settled_is_refused() -> None:
    config = roster(a={}, b=BOXED | nested("tools.agentToAgent.allow", ["a"]), **{"a-front": {}})
    assert "a-front has the id" in refusal(config)


PLACES = [
    *("agents.defaults", "agents.defaults.heartbeat", "agents.defaults.sandbox.docker", "auth.profiles", "bindings"),
    *(f"agents.entries.a.{key}" for key in ("identity", "model", "sandbox", "subagents", "tools", "workspace")),
    *(f"agents.entries.a.sandbox.{key}" for key in ("scope", "docker", "docker.binds", "docker.env", "docker.cpus")),
    *(f"agents.entries.a.tools.{key}" for key in ("allow", "deny", "agentToAgent", "sandbox", "sandbox.tools.allow")),
    *(f"channels.discord{key}" for key in ("", ".accounts", ".accounts.a", ".guilds", ".token", ".allowFrom")),
    *(f"channels.telegram{key}" for key in (".botToken", ".groups", ".groups.-1", ".groups.-1.allowFrom", ".dmPolicy")),
    *(f"channels.whatsapp{key}" for key in ("", ".accounts.default", ".accounts.b", ".groups", ".allowFrom", ".dm")),
    *(f"mcp.servers{key}" for key in ("", ".s", ".s.url", ".s.command", ".s.args", ".s.env", ".s.toolFilter")),
    *("memory.search.provider", "memory.search.model", "tools.web.search", "tools.web.search.apiKey"),
    *("models.providers.ollama.apiKey", "models.providers.ollama.models", "gateway.tailscale", "commands"),
    *("env", "gateway.auth", "gateway.auth.token", "gateway.port", "models", "models.providers.p", "plugins"),
    *("plugins.entries", "secrets", "session", "tools.agentToAgent", "tools.agentToAgent.allow", "tools.sandbox"),
]
WORDS = st.sampled_from(
    ["", "a", "b", "*", "shared", "{{ x }}", "${X}", "/srv", "enabled", "id", "from_secret", "token"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(PLACES), VALUES, max_size=3))
def test_any_shape_is_planned_or_refused(changes: dict[str, Any]) -> None:
    config = {"agents": {"entries": {"a": BOXED, "b": {}}}}
    for path, value in changes.items():
        config = merge_patch(config, nested(path, value))
    with contextlib.suppress(ImportRefusedError):
        assert imported(config).planned
