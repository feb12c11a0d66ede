"""A plan and its messages hold the names of secrets, never their values."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import secret_values

from .support import SECRET, at, plan, refusals, sound, with_scout


def test_secrets_become_references() -> None:
    plans, findings = plan(
        f"""
        openclaw_agents: {{scout: {{model: acme/big, discord: {{token: {SECRET}}}}}}}
        openclaw_providers: {{acme: {{api_key: {SECRET}}}}}
        openclaw_secrets: {{search: {SECRET}}}
        openclaw_gateway_token: {SECRET}
        tailscale_auth_key: {SECRET}
        openclaw_config:
          skills: {{entries: {{a: {{apiKey: {{from_secret: search}}, env: {{TOKEN: '${{SEARCH_KEY}}'}}}}}}}}
        openclaw_environment: {{SEARCH_KEY: {{from_secret: search}}}}
        """,
        need_secrets=True,
    )
    assert SECRET not in repr((plans, findings))
    gateway = plans["gw"]["gateway"]
    paths = ("models.providers.acme.apiKey", "skills.entries.a.apiKey", "gateway.auth.token")
    values = secret_values({"acme": {"api_key": "one\n"}, "local": None}, {"search": 2}, "three")
    assert [values[at(gateway["config"], path)["id"].removeprefix("/")] for path in paths] == ["one", "2", "three"]
    assert values[gateway["environment"]["SEARCH_KEY"]["secret"]] == "2"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("openclaw_config: {channels: {slack: {botToken: %s}}}", "from_secret"),
        ("openclaw_config: {servers: [{headers: {Authorization: %s}}]}", "from_secret"),
        ("openclaw_config: {store: {secretAccessKey: %s}}", "from_secret"),
        ("openclaw_config: {search: {apiKeys: [%s]}}", "from_secret"),
        ("openclaw_config: {mail: {password: 271828}}  # %s", "from_secret"),
        ("openclaw_config: {agents: {defaults: {sandbox: {docker: {env: {GH_TOKEN: %s}}}}}}", "agent could read"),
        ("openclaw_config: {search: {apiKey: {from_secret: %s}}}", "names nothing"),
        ("openclaw_environment: {ACME_API_KEY: %s}", "from_secret"),
        ("openclaw_providers: {acme: %s}", "must be a mapping"),
        ("openclaw_providers: {acme: {apiKey: %s}}", "Did you mean api_key?"),
        ("openclaw_providers: {acme: {base_url: 'https://me:%s@acme.example'}}", "no password"),
        ("openclaw_providers: {acme: {models: [{id: big, headers: {Authorization: %s}}]}}", "from_secret"),
        ("openclaw_secrets: %s", "must be a mapping"),
    ],
)
def test_a_secret_in_the_wrong_place_is_refused_unseen(line: str, words: str) -> None:
    found = refusals(with_scout(rest=line % SECRET))
    assert words in "".join(found.values())
    assert SECRET not in repr(found)


@pytest.mark.parametrize(
    ("rest", "variable", "words"),
    [
        ("", "openclaw_agents.scout.model", "openclaw_model"),
        ("openclaw_model: acme/big", "openclaw_model", "openclaw_providers.acme.api_key"),
        ("openclaw_model: acme/big\nopenclaw_providers: {acme: {api_key: ' '}}", "openclaw_model", "needs a key"),
        ("openclaw_model: acme/big\nopenclaw_providers: {acne: {api_key: x}}", "openclaw_model", "Did you mean acne"),
        (
            "openclaw_model: {primary: a/b, fallbacks: c/d}\nopenclaw_providers: {a: {api_key: x}}",
            "openclaw_model",
            "c/d",
        ),
        ("openclaw_secrets: {search: }", "openclaw_secrets.search", "is empty"),
        ("tailscale_auth_key: [x]", "tailscale_auth_key", "is not text"),
    ],
)
def test_only_a_real_run_needs_credentials(rest: str, variable: str, words: str) -> None:
    assert sound(with_scout(rest=rest))
    assert words in refusals(with_scout(rest=rest), need_secrets=True)[variable]


def test_a_provider_can_go_without_a_key() -> None:
    plans = sound(with_scout("model: local/m", "openclaw_providers: {local: {api_key: false}}"), need_secrets=True)
    assert "providers" not in at(plans, "gw.gateway.config.models")
