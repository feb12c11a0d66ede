"""Providers from their names, keys, addresses and logins."""

from __future__ import annotations

import pytest

from .support import at, config_of, plan, refusals, sound, with_scout

LOCAL = "openclaw_providers: {local: {api_key: false, base_url: 'http://box/v1', models: [llama, qwen]}}"


def entry_of(name, given, rest=""):
    return at(
        config_of(with_scout(rest=f"openclaw_providers: {{{name}: {{{given}}}}}\n{rest}")), f"models.providers.{name}"
    )


def warnings(gateway):
    plans, findings = plan(gateway)
    assert plans
    return {found.variable: f"{found.what}. {found.fix}" for found in findings.warnings}


@pytest.mark.parametrize(
    ("name", "given", "api"),
    [
        ("anthropic", "api_key: x", None),
        ("anthropic", "base_url: 'http://box'", None),
        ("google", "models: [m]", "google-generative-ai"),
        ("ollama", "base_url: 'http://box:11434/', models: [m]", "ollama"),
        ("ollama-cloud", "base_url: 'http://box'", "ollama"),
        ("ollama-cloud", "api_key: x", None),
        ("vllm", "models: [m]", "openai-completions"),
        ("ollama", "base_url: 'http://box', models: [m], api: openai-responses", "openai-responses"),
        # These ran before providers kept their own API.
        ("anthropic", "base_url: 'http://box:4000', models: [m]", "openai-completions"),
        ("openai", "base_url: 'http://box', models: [m]", "openai-completions"),
        ("acme", "base_url: 'http://box', models: [m]", "openai-completions"),
        ("openai", "base_url: 'http://box/v1', models: [m]", "openai-completions"),
        ("ollama", "base_url: 'http://box/v1/', models: [m]", "openai-completions"),
        ("google", "base_url: 'http://box/v1beta/openai', models: [m]", "openai-completions"),
    ],
)
def test_which_api_is_spoken(name, given, api):
    assert entry_of(name, given).get("api") == api


@pytest.mark.parametrize(
    ("name", "address", "api"),
    [("ollama", "http://box/v1", None), ("ollama", "http://box", "ollama"), ("anthropic", "http://box", None)],
)
def test_an_address_in_raw_config_counts_too(name, address, api):
    raw = f"openclaw_config: {{models: {{providers: {{{name}: {{baseUrl: '{address}'}}}}}}}}"
    assert entry_of(name, "api_key: false, models: [m]", raw).get("api") == api


def test_openai_s_route_on_a_provider_with_a_better_one_gets_a_warning():
    given = "openclaw_providers: {ollama: {base_url: 'http://box/v1', models: [m]%s}}"
    assert "ollama's own" in warnings(with_scout(rest=given % ""))["openclaw_providers.ollama.base_url"]
    assert warnings(with_scout(rest=given % ", api: openai-completions")) == {}


@pytest.mark.parametrize("given", ["base_url: 'http://100.64.0.9:11434'", "api_key: false", "api_key: "])
def test_ollama_needs_no_key(given):
    gateway = with_scout("model: ollama/m", f"openclaw_providers: {{ollama: {{models: [m], {given}}}}}")
    found = at(sound(gateway, need_secrets=True), "gw.gateway.config.models.providers.ollama")
    assert (found["apiKey"], found["baseUrl"][-6:]) == ("none", ":11434")


def test_what_is_only_assumed_gives_way_to_raw_config():
    raw = "openclaw_config: {models: {providers: {ollama: {baseUrl: 'http://box', apiKey: {from_secret: k}}}}}"
    found = entry_of("ollama", "models: [m]", f"{raw}\nopenclaw_secrets: {{k: x}}")
    assert (found["baseUrl"], found["apiKey"]["id"]) == ("http://box", "/secret.k")


@pytest.mark.parametrize(
    ("entry", "rest", "variable"),
    [
        ("model: local/lama", "", "openclaw_agents.scout.model"),
        ("", "openclaw_model: {primary: local/qwen, fallbacks: [local/lama]}", "openclaw_model"),
    ],
)
def test_a_model_that_its_provider_does_not_list_gets_the_nearest_name(entry, rest, variable):
    expected = "local/lama is not among the models that local lists. Did you mean llama?"
    assert warnings(with_scout(entry, f"{LOCAL}\n{rest}")) == {variable: expected}


def test_a_listed_model_or_one_from_the_catalogue_gets_no_warning():
    assert warnings(with_scout("model: local/llama@work", LOCAL)) == {}
    assert warnings(with_scout("model: anthropic/a", "openclaw_providers: {anthropic: {models: [b]}}")) == {}


def test_a_login_stands_for_a_key_and_leaves_codex_off():
    gateway = """
        openclaw_agents: {scout: {}, clerk: {model: xai/m}}
        openclaw_model: openai/m
        openclaw_providers: {openai: {login: true}, xai: {api_key: x}}
    """
    found = at(sound(gateway, need_secrets=True), "gw.gateway")
    assert found["logins"] == {"openai": ["scout"]}
    assert at(found, "config.plugins.entries.codex.enabled") is False
    assert "openai" not in at(found, "config.models.providers")


@pytest.mark.parametrize(
    ("name", "more", "words"),
    [("openai", ", api_key: x", "Keep one"), ("claude-cli", "", "Name the provider anthropic")],
)
def test_a_login_that_cannot_serve_is_refused(name, more, words):
    found = refusals(with_scout(rest=f"openclaw_providers: {{{name}: {{login: true{more}}}}}"))
    assert words in found[f"openclaw_providers.{name}.login"]


def test_a_login_of_an_unknown_provider_gets_a_warning():
    found = warnings(with_scout(rest="openclaw_providers: {opnai: {login: true}, openai: {login: true}}"))
    assert list(found) == ["openclaw_providers.opnai.login"]
    assert "Did you mean openai?" in found["openclaw_providers.opnai.login"]
