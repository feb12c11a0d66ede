"""Who can search their memory, and where it is sent."""

from __future__ import annotations

import shutil
import subprocess
from typing import Any

import pytest

from .support import REPOSITORY, at, config_of, plan, refusals, sound, with_scout


def reach(text: str, name: str = "scout") -> Any:
    return next(one for one in sound(text)["gw"]["gateway"]["reach"] if one["name"] == name)


def test_a_sandboxed_agent_searches_by_words_and_its_conversations_are_not_indexed() -> None:
    config = config_of(with_scout())
    tools = at(config, "agents.entries.scout.tools.sandbox.tools.allow")
    assert "memory_search" in tools
    assert "memory_get" not in tools
    assert config["memory"] == {"search": {"provider": "none"}}
    assert at(config, "agents.entries.scout.memory") == {"search": {"rememberAcrossConversations": False}}
    assert "ways out" not in reach(with_scout())["facts"]


@pytest.mark.parametrize(
    ("entry", "has_it"),
    [
        ("sandbox: {workspace_access: ro}", True),
        ("sandbox: {permissions: [fileRead]}", True),
        ("tools: {profile: coding, also_allow: [pdf]}", True),
        ("tools: {allow: [read, memory_search]}", True),
        ("sandbox: {workspace_access: none}", False),
        ("sandbox: {scope: shared}", False),
        ("sandbox: {permissions: [fileWrite]}", False),
        ("tools: {allow: [read]}", False),
        ("tools: {deny: ['group:memory']}", False),
        ("tools: {deny: [read]}", False),
        ("tools: {profile: messaging}", False),
        ("config: {tools: {sandbox: {tools: {allow: [read]}}}}", False),
        ("config: {memory: {search: {enabled: false}}}", False),
        ("config: {tools: {toolsBySender: {'*': {deny: ['group:fs']}}}}", False),
        ("config: {tools: {toolsBySender: {'*': {deny: [exec]}}}}", True),
        ("config: {tools: {toolsBySender: {'*': {allow: [session_status]}}}}", True),
    ],
)
def test_the_agents_other_keys_decide(entry: str, has_it: bool) -> None:
    assert ("memory_search" in reach(with_scout(entry))["tools"]) == has_it


@pytest.mark.parametrize(
    "raw",
    [
        "{memory: {search: {extraPaths: [/srv/notes]}}}",
        "{memory: {search: {sources: [memory, sessions]}}}",
        "{tools: {sandbox: {tools: {allow: [read]}}}}",
        "{plugins: {entries: {memory-core: {enabled: false}}}}",
        "{plugins: {deny: [clawfleet]}}",
        "{plugins: {slots: {memory: none}}}",
        "{tools: {toolsBySender: {'*': {deny: ['group:fs', 'group:runtime']}}}}",
        "{tools: {byProvider: {ollama: {deny: [read]}}}}",
        "{channels: {telegram: {groups: {'-1001': {tools: {deny: [read]}}}}}}",
        "{channels: {telegram: {groups: {'-1001': {toolsBySender: {'*': {deny: [read]}}}}}}}",
    ],
)
def test_raw_config_that_widens_the_search_or_removes_its_guard_gives_it_to_nobody_unasked(raw: str) -> None:
    assert "memory_search" not in reach(with_scout(rest=f"openclaw_config: {raw}"))["tools"]


def test_the_report_names_what_a_granted_search_also_covers() -> None:
    raw = "openclaw_config: {memory: {search: {extraPaths: [{path: /srv/notes}], sources: [sessions]}}}"
    facts = reach(with_scout("tools: {also_allow: [memory_search]}", raw))["facts"]
    assert facts["memory search also covers"] == ["/srv/notes", "its conversations"]


def test_a_front_agent_has_none() -> None:
    config = config_of(with_scout("talks_to: [main]", "  main: {sandbox: {mode: 'off'}}"))
    guards = at(config, "plugins.entries.clawfleet.config.guards")
    assert [guard["tools"] for name, guard in guards.items() if name not in ("scout", "main")] == [[]]


def test_the_gateways_own_grants_stay() -> None:
    raw = "openclaw_config: {tools: {sandbox: {tools: {alsoAllow: [pdf]}}}}"
    assert {"pdf", "memory_search"} <= set(reach(with_scout(rest=raw))["tools"])


@pytest.mark.parametrize(("given", "provider"), [("openai/small", "openai"), ("google/small", "gemini")])
def test_the_key_names_the_model(given: str, provider: str) -> None:
    text = with_scout(rest=f"openclaw_embeddings: {given}")
    assert config_of(text)["memory"] == {"search": {"provider": provider, "model": "small"}}
    assert reach(text)["facts"]["ways out"] == [f"its memory goes to {provider} for embedding"]


@pytest.mark.parametrize("given", ["none", "None", "false", "''"])
def test_the_key_can_say_no(given: str) -> None:
    assert at(config_of(with_scout(rest=f"openclaw_embeddings: {given}")), "memory.search") == {"provider": "none"}


@pytest.mark.parametrize("given", ["openai", "true", "[a/b]", "anthropic/claude", "a b/c"])
def test_what_names_no_embedding_model_is_refused(given: str) -> None:
    assert list(refusals(with_scout(rest=f"openclaw_embeddings: {given}"))) == ["openclaw_embeddings"]


def test_the_model_brings_its_plugin_and_needs_its_key() -> None:
    text = with_scout(rest="openclaw_embeddings: mistral/mistral-embed")
    assert [plugin["id"] for plugin in sound(text)["gw"]["gateway"]["plugins"]] == ["mistral"]
    found = plan(text, need_secrets=True)[1].problems
    assert "mistral" in next(problem.what for problem in found if problem.variable == "openclaw_embeddings")


@pytest.mark.parametrize(("search", "provider"), [("{provider: ollama}", "ollama"), ("{model: large}", "openai")])
def test_raw_config_that_asked_for_embedding_keeps_it_and_the_report_says_so(search: str, provider: str) -> None:
    raw, said = f"{{memory: {{search: {search}}}}}", [f"its memory goes to {provider} for embedding"]
    assert reach(with_scout(rest=f"openclaw_config: {raw}"))["facts"]["ways out"] == said
    one_of_two = with_scout(f"config: {raw}", "  clerk: {}")
    assert reach(one_of_two)["facts"]["ways out"] == said
    assert "ways out" not in reach(one_of_two, "clerk")["facts"]


def test_the_report_says_when_conversations_are_embedded_too() -> None:
    raw = "openclaw_embeddings: openai/small\nopenclaw_config: {memory: {search: {rememberAcrossConversations: true}}}"
    assert "with conversations" in reach(with_scout(rest=raw))["facts"]["ways out"][0]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_plugin_keeps_the_indexer_to_the_workspace(tmp_path: Any) -> None:
    shutil.copytree(REPOSITORY / "roles/openclaw/files/plugin", tmp_path / "plugin")
    test = shutil.copy(REPOSITORY / "tests/unit/plugin/memory-files.test.mjs", tmp_path)
    done = subprocess.run(["node", "--test", test], capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stdout
