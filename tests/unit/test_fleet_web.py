"""`web` and openclaw_search in the plan."""

from __future__ import annotations

import json
from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import secret_values

from .support import SECRET, at, config_of, plan, refusals, sound, with_scout

BRAVE = f"openclaw_search: {{provider: Brave, api_key: {SECRET}}}"
READER = "web: true, sandbox: {egress: [example.com]}"


def gateway(entry: str, rest: str = BRAVE) -> Any:
    return sound(with_scout(entry, rest))["gw"]["gateway"]


def warnings(entry: str, rest: str = BRAVE) -> list[str]:
    return [one.what for one in plan(with_scout(entry, rest))[1].warnings if one.variable.endswith("scout.web")]


def test_the_provider_brings_its_plugin_and_its_key_stays_out_of_the_plan() -> None:
    plans = sound(with_scout(READER, BRAVE))
    config = at(plans, "gw.gateway.config")
    assert [plugin["id"] for plugin in at(plans, "gw.gateway.plugins")] == ["brave"]
    assert at(config, "tools.web.search.provider") == "brave"
    name = at(config, "plugins.entries.brave.config.webSearch.apiKey.id").lstrip("/")
    assert secret_values({}, {}, None, {"api_key": f"{SECRET}\n"}) == {name: SECRET}
    assert SECRET not in json.dumps(plans)


def test_an_agent_gets_search_and_a_reader_but_no_fetch() -> None:
    planned = gateway(READER)
    assert {"web_search", "web_fetch", "x_search"} & set(planned["reach"][0]["tools"]) == {"web_search"}
    assert planned["reach"][0]["facts"]["ways out"] == ["its search queries go to brave"]
    assert [image["packages"] for image in planned["images"] if image["name"] == "scout"] == [["lynx"]]
    assert "run `lynx -dump" in planned["workspaces"][0]["block"]
    assert warnings(READER) == []


@pytest.mark.parametrize("egress", ["none", "public"])
def test_an_agent_without_the_key_is_left_as_it_was(egress: str) -> None:
    entry = f"sandbox: {{egress: {egress}}}"
    planned, before = gateway(entry), gateway(entry, "")
    assert at(planned, "config.agents.entries") == at(before, "config.agents.entries")
    assert "web_search" not in planned["reach"][0]["tools"]
    assert "ways out" not in planned["reach"][0]["facts"]


def test_without_egress_it_can_only_search_and_keeps_its_sandbox() -> None:
    assert warnings("web: true") == ["can only search, since its sandbox has no egress"]
    sandbox = "config.agents.entries.scout.sandbox"
    assert at(gateway("web: true"), sandbox) == at(gateway(""), sandbox)
    assert "cannot open the pages" in gateway("web: true")["workspaces"][0]["block"]


def test_without_a_provider_it_can_only_read() -> None:
    assert warnings(READER, "") == ["can only read pages, since the gateway has no search provider"]
    assert "web_search" not in gateway(READER, "")["reach"][0]["tools"]


def test_a_denial_wins_and_the_users_own_image_gets_no_package() -> None:
    planned = gateway("web: true, tools: {deny: [web_search]}, sandbox: {egress: public, image: 'alpine:3'}")
    assert "web_search" not in planned["reach"][0]["tools"]
    assert "lynx" not in json.dumps(planned)
    assert "`web_search`" not in planned["workspaces"][0]["block"]


def test_a_provider_from_raw_config_serves_too_and_is_in_the_report() -> None:
    planned = gateway(READER, "openclaw_config: {tools: {web: {search: {provider: gemini}}}}")
    assert planned["reach"][0]["facts"]["ways out"] == ["its search queries go to gemini"]


def test_a_bundled_provider_needs_no_package() -> None:
    text = with_scout(READER, f"openclaw_search: {{provider: gemini, api_key: {SECRET}}}")
    assert "apiKey" in at(config_of(text), "plugins.entries.google.config.webSearch")
    assert sound(text)["gw"]["gateway"]["plugins"] == []


@pytest.mark.parametrize(
    ("entry", "rest", "variable", "said"),
    [
        ("web: true", "", "openclaw_agents.scout.web", "neither search nor read"),
        ("web: true, sandbox: {permissions: [fileRead]}", BRAVE, "openclaw_agents.scout.web", "lack network"),
        ("", "openclaw_search: {provider: brav}", "openclaw_search.provider", "Did you mean brave?"),
        ("", f"openclaw_search: {{api_key: {SECRET}}}", "openclaw_search.provider", "is missing"),
        ("", f"openclaw_search: {{provider: brave, apiKey: {SECRET}}}", "openclaw_search.apiKey", "Write api_key"),
        ("", f"openclaw_search: {SECRET}", "openclaw_search", "must be a mapping"),
        ("", "openclaw_search: {provider: searxng}", "openclaw_search.base_url", "is missing"),
        ("", "openclaw_search: {provider: tavily}", "openclaw_search.provider", "sandbox.lock"),
    ],
)
def test_mistakes_are_refused(entry: str, rest: str, variable: str, said: str) -> None:
    found = refusals(with_scout(entry, rest))
    assert said in found[variable]
    assert SECRET not in str(found)


@pytest.mark.parametrize(
    ("search", "lacks_key"),
    [("provider: brave", True), ("provider: brave, api_key: false", False), ("provider: gemini", False)],
)
def test_a_run_needs_the_key(search: str, lacks_key: bool) -> None:
    found = plan(with_scout(rest=f"openclaw_search: {{{search}}}"), need_secrets=True)[1].problems
    assert ("openclaw_search.api_key" in [problem.variable for problem in found]) == lacks_key
