"""The diff of two configs names what changed, and shows no secret."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.config_diff import describe

from .support import SECRET, nested


@pytest.mark.parametrize(
    ("path", "value"),
    [
        *((f"a.{key}", SECRET) for key in ("token", "botToken", "apiKey", "x-api-key", "secretKey", "Authorization")),
        ("a.env.ANYTHING", SECRET),
        ("a.headers.X-Custom", SECRET),
        ("a.apiKeys", [SECRET]),
        ("a.args", ["--key", SECRET]),
        ("a.proxy", f"http://me:{SECRET}@proxy.example"),
        ("a.url", f"https://search.example/?key={SECRET}"),
        ("a.webhookUrl", f"https://chat.example/api/webhooks/1/{SECRET}0123456789"),
        ("a.password", 271828),
    ],
)
def test_a_secret_is_hidden_as_it_comes_changes_and_goes(path: str, value: object) -> None:
    with_secret, other = nested(path, value), nested(path, ["x", "y"] if isinstance(value, list) else "x")
    for old, new in (({}, with_secret), (other, with_secret), (with_secret, other), (with_secret, {})):
        shown = "".join(describe(old, new))
        assert path in shown
        assert SECRET not in shown
        assert "271828" not in shown


def test_text_under_a_key_that_goes_away_is_hidden() -> None:
    assert describe({"note": SECRET, "port": 1}, {"port": 1}) == ("note: (hidden)\n", "")


def test_other_values_are_shown() -> None:
    old, new = {"bind": "lan", "maxTokens": 1, "same": "x"}, {"bind": "loopback", "maxTokens": 2, "same": "x"}
    assert describe(old, new) == ('bind: "lan"\nmaxTokens: 1\n', 'bind: "loopback"\nmaxTokens: 2\n')


def test_plain_variables_and_what_a_removed_agent_had_are_shown() -> None:
    docker = {"image": "clawfleet-sandbox:0a1b2c3d4e5f", "env": {"TZ": "Europe/Berlin", "DB_PASS": "plain"}}
    shown, _ = describe(nested("agents.entries.scout", {"name": "Scout", "note": SECRET, "docker": docker}), {})
    assert [line.partition("scout.")[2] for line in shown.splitlines()] == [
        "docker.env.DB_PASS: (hidden)",
        'docker.env.TZ: "Europe/Berlin"',
        'docker.image: "clawfleet-sandbox:0a1b2c3d4e5f"',
        'name: "Scout"',
        "note: (hidden)",
    ]
