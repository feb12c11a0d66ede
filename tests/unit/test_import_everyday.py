"""Search, MCP servers, a sandbox's variables, logins, embeddings and Tailscale Serve become their keys."""

from __future__ import annotations

import pytest

from .import_support import BOXED, imported, roster
from .support import SECRET, Data, at, nested

WITH_MCP = BOXED | nested("tools.sandbox.tools.alsoAllow", ["bundle-mcp"])
DOCS = {"url": "https://docs.example/mcp"}
NOTES = {"command": "notes-server", "args": ["--stdio"]}


@pytest.mark.parametrize(
    "config",
    [
        nested("tools.web.search", {"enabled": True, "apiKey": SECRET}),
        nested("tools.web.search.provider", "brave") | nested("plugins.entries.brave.config.webSearch.apiKey", SECRET),
    ],
)
def test_those_who_searched_get_web(config: Data) -> None:
    searching = BOXED | nested("tools.sandbox.tools.alsoAllow", ["web_search"])
    found = imported(config | roster(a={}, b=searching, c=BOXED, d=nested("tools.deny", ["group:web"])))
    assert found.variables["openclaw_search"] == {"provider": "brave", "api_key": SECRET}
    assert [agent for agent, entry in found.agents.items() if entry.get("web")] == ["a", "b"]
    assert "web_search" in at(found.planned, "agents.entries.b.tools.sandbox.tools.allow")
    assert found.variables["openclaw_config"].keys() == {"agents"}
    assert SECRET not in found.public


def test_a_search_key_from_the_environment_stays_there() -> None:
    found = imported(nested("env.vars.BRAVE_API_KEY", SECRET))
    assert found.variables["openclaw_search"] == {"provider": "brave", "api_key": False}
    assert list(found.variables["openclaw_environment"]) == ["BRAVE_API_KEY"]


def test_a_search_whose_plugin_has_no_lock_is_to_do() -> None:
    found = imported(nested("tools.web.search.provider", "duckduckgo"))
    assert found.variables["openclaw_search"] == {"provider": "duckduckgo"}
    assert found.says("To do", "sandbox.lock", "duckduckgo-plugin")


def test_a_search_that_is_off_stays_off() -> None:
    found = imported(nested("tools.web.search", {"enabled": False, "provider": "gemini"}))
    assert "openclaw_search" not in found.variables
    assert at(found.planned, "tools.web.search.enabled") is False


def test_a_server_goes_to_the_agents_that_had_it() -> None:
    docs = DOCS | {"headers": {"Authorization": f"Bearer {SECRET}"}, "requestTimeoutMs": 1500}
    found = imported(nested("mcp.servers.docs", docs) | roster(a={}, b=WITH_MCP, c=BOXED))
    assert list(at(found.planned, "mcp.servers")) == ["a_docs", "b_docs"]
    server = at(found.planned, "mcp.servers.a_docs")
    assert (server["transport"], server["requestTimeoutMs"]) == ("sse", 2000)
    assert server["headers"]["Authorization"]["provider"] == "clawfleet"
    assert "openclaw_environment" not in found.variables
    assert SECRET not in found.public


def test_a_command_moves_into_its_agents_image() -> None:
    notes = NOTES | {"env": {"NOTES_TOKEN": "${TOKEN}", "LOG_LEVEL": "info"}}
    found = imported(nested("mcp.servers.notes", notes) | nested("env.vars.TOKEN", SECRET) | roster(a=WITH_MCP))
    variables = {"NOTES_TOKEN": {"from_secret": "env_token"}, "LOG_LEVEL": "info"}
    assert found.agents["a"]["mcp"] == {"notes": NOTES | {"env": variables}}
    assert found.says("To do", "mcp.servers.notes", "sandbox.packages")


@pytest.mark.parametrize(
    ("server", "agent", "why"),
    [
        (NOTES, {}, "has none"),
        (NOTES | {"args": ["/srv/notes"]}, WITH_MCP, "of the host"),
        (NOTES | {"env": {"A": "${UNKNOWN}"}}, WITH_MCP, "did not find"),
        (NOTES | {"args": ["--api-key", SECRET]}, WITH_MCP, "cannot hold"),
        (DOCS | {"auth": "oauth"}, {}, "it sets auth"),
        (DOCS | {"toolFilter": {"exclude": ["drop"]}}, {}, "it sets exclude"),
        (DOCS, BOXED, "no agent"),
        (DOCS, {"sandbox": {"mode": "non-main"}}, "outside its sandbox"),
        (DOCS, nested("tools.deny", ["mine__drop"]), "a list of tools names it"),
    ],
)
def test_a_server_that_our_key_would_change_stays_raw(server: Data, agent: Data, why: str) -> None:
    found = imported(nested("mcp.servers.mine", server) | roster(a=agent))
    assert found.says("Open", "mcp.servers.mine", "stays raw config", why)
    assert at(found.planned, "mcp.servers").keys() == {"mine"}
    assert at(found.planned, "mcp.servers.mine").keys() == server.keys()
    assert SECRET not in found.public


def test_a_sandboxs_variables() -> None:
    general = {"sandbox": {"mode": "all", "docker": {"env": {"TZ": "UTC", "GH_TOKEN": SECRET, "LANG": "C"}}}}
    found = imported(roster(general, a=nested("sandbox.docker.env", {"TZ": "CET", "LANG": "${LANG}"}), b={}))
    secret = found.agents["b"]["sandbox"]["env"]["GH_TOKEN"]
    assert found.variables["openclaw_secrets"][secret["from_secret"]] == SECRET
    assert found.agents["a"]["sandbox"]["env"] == {"TZ": "CET", "GH_TOKEN": secret}
    assert at(found.planned, "agents.entries.a.sandbox.docker.env.LANG") == "${LANG}"
    assert found.agents["b"]["sandbox"]["env"]["TZ"] == "UTC"


def test_a_shared_sandbox_keeps_the_gateways_variables() -> None:
    found = imported(roster({"sandbox": {"mode": "all", "scope": "shared", "docker": {"env": {"TZ": "UTC"}}}}, a={}))
    assert at(found.planned, "agents.defaults.sandbox.docker.env.TZ") == "UTC"


@pytest.mark.parametrize(("mode", "wanted"), [("oauth", "login"), ("token", "login"), ("api_key", "api_key")])
def test_a_subscription_is_a_login(mode: str, wanted: str) -> None:
    profile = nested("auth.profiles.mine", {"provider": "anthropic", "mode": mode})
    found = imported(profile | roster({"model": "anthropic/m"}, a={}))
    assert found.variables["openclaw_providers"] == {"anthropic": {wanted: wanted == "login"}}


@pytest.mark.parametrize("route", ["", "/v1"])
def test_ollama_has_its_short_form(route: str) -> None:
    big = {"id": "big", "name": "big", "contextWindow": 9000}
    ollama = {"baseUrl": f"http://127.0.0.1:11434{route}", "api": "ollama", "models": [{"id": "m", "name": "m"}, big]}
    config = nested("models.providers.ollama", ollama | {"apiKey": "ollama-local"})
    found = imported(config | roster({"model": "ollama/m"}, a={}))
    short = {"base_url": ollama["baseUrl"], "models": ["m", big], **({"api": "ollama"} if route else {})}
    assert (found.variables["openclaw_providers"], found.vault) == ({"ollama": short}, {})
    assert at(found.planned, "models.providers.ollama") == ollama | {"apiKey": "none"}


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({"provider": "gemini"}, "gemini/gemini-embedding-001"),
        ({"provider": "ollama", "model": "nomic-embed-text"}, "ollama/nomic-embed-text"),
        ({"provider": "local"}, None),
        ({}, None),
    ],
)
def test_embeddings(settings: Data, wanted: str | None) -> None:
    found = imported(nested("agents.defaults.memorySearch", settings))
    assert found.variables.get("openclaw_embeddings") == wanted
    assert at(found.planned, "memory.search.provider") == settings.get("provider", "none")
    assert found.says("Tightened", "openclaw_embeddings") == (not settings)


@pytest.mark.parametrize("mode", ["serve", "funnel"])
def test_only_serve_becomes_the_control_ui(mode: str) -> None:
    found = imported({"gateway": {"tailscale": {"mode": mode}, "auth": {"allowTailscale": True}}})
    assert ("openclaw_control_ui" in found.variables) == (mode == "serve")
    assert "tailscale" not in found.planned["gateway"]
    assert found.says("Tightened", "allowTailscale")
