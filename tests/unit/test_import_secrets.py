"""Literal secrets end in the vault's file and nowhere else, and still reach OpenClaw."""

from __future__ import annotations

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.agent_entries import merge_patch
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.inline_secrets import with_secrets
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import named_secret

from .import_support import LOOSE, imported, loose
from .support import SECRET, at, nested

REFERENCE = {"source": "env", "provider": "default", "id": "BOT"}


@pytest.mark.parametrize(
    "path", ["gateway.auth.token", "models.providers.acme.apiKey", "channels.feishu.accounts.a.encryptKey"]
)
def test_a_file_reference_where_openclaw_takes_one(path: str) -> None:
    found = imported(nested(path, SECRET))
    assert list(found.vault.values()) == [SECRET]
    assert at(found.planned, path)["provider"] == "clawfleet"
    assert SECRET not in found.public


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("hooks.token", SECRET),
        ("hooks.token", f"{{{{ {SECRET} }}}}"),
        ("mcp.servers.a.env.ANYTHING", SECRET),
        ("mcp.servers.a.headers.X-Anything", SECRET),
        ("mcp.servers.a.headers.Authorization", f"Basic ${{USER}}:{SECRET}"),
        ("mcp.servers.a.args", ["--api-key", SECRET]),
        ("mcp.servers.a.args", [f"--token={SECRET}"]),
        ("mcp.servers.a.url", f"postgres://ann:{SECRET}@db.example/x"),
        ("mcp.servers.a.url", f"https://a.example/?key={SECRET}"),
        ("mcp.servers.a.url", f"https://a.example/hooks/1/{SECRET}-0123456789"),
        ("skills.entries.a.config.credentials.ann", SECRET),
        ("skills.entries.a.config.licenseKey", SECRET),
        ("agents.entries.a.identity.theme", f"Use sk-{SECRET}-0123 wisely"),
        ("agents.entries.a.sandbox.docker.env.A_TOKEN", SECRET),
    ],
)
def test_anywhere_else_the_host_gets_the_same_text(path: str, value: object) -> None:
    # OAuth keeps the server raw config, under its own name.
    found = imported(merge_patch(nested("mcp.servers.a.auth", "oauth"), nested(path, value)))
    assert SECRET not in found.public
    secrets = {named_secret(name): secret for name, secret in found.variables["openclaw_secrets"].items()}
    text = json.dumps(at(with_secrets(found.planned, secrets), path))
    environment = found.variables.get("openclaw_environment", {})
    for name, marker in environment.items():
        text = text.replace(f"${{{name}}}", found.variables["openclaw_secrets"][marker["from_secret"]])
    assert json.loads(text) == value
    assert bool(environment) == ("${" in str(value))
    assert not any("${" in secret for secret in found.vault.values())


def test_a_secret_is_found_again_in_other_text_and_in_keys() -> None:
    found = imported({"hooks": {"token": SECRET}} | loose({"hint": f"say {SECRET}", SECRET: 1, "sk-" + "a1" * 9: 2}))
    assert SECRET not in found.public
    assert list(at(found.planned, LOOSE)) == ["hint"]
    assert found.says("Not carried", LOOSE, "a key that holds a secret")


def test_a_harmless_value_in_the_vault_takes_no_setting_with_it() -> None:
    config = {"env": {"SPARE": "acme/big-2"}, "models": {"providers": {"acme": {"apiKey": "acme"}}}}
    assert imported(config | nested("agents.defaults.model", "acme/big-2")).variables["openclaw_model"] == "acme/big-2"


@pytest.mark.parametrize("value", ["${BOT}", "$BOT", "Bearer ${BOT}", REFERENCE])
def test_references_stay_and_their_variables_are_listed(value: object) -> None:
    found = imported(nested("channels.zalo.botToken", value))
    assert (at(found.planned, "channels.zalo.botToken"), found.vault) == (value, {})
    assert found.says("To do", "openclaw_environment", "BOT")


def test_a_reference_in_one_of_our_keys_is_asked_for_unless_the_config_has_it() -> None:
    config = nested("gateway.auth.token", REFERENCE)
    assert imported(config).says("To do", "vault_gateway_auth_token", "BOT")
    found = imported(config | {"env": {"vars": {"BOT": SECRET, "TZ": "UTC"}}})
    assert found.variables["openclaw_gateway_token"] == SECRET
    assert (list(found.variables["openclaw_environment"]), found.planned["env"]) == (["BOT"], {"vars": {"TZ": "UTC"}})


def test_secrets_whose_names_would_be_the_same_stay_apart() -> None:
    found = imported({"ui": {"a-b": {"token": "one"}, "a_b": {"token": "two"}, "password": 1234}})
    assert sorted(found.vault.values()) == ["1234", "one", "two"]


def test_a_dropped_value_is_not_quoted() -> None:
    assert SECRET not in imported(nested("gateway.auth.other", SECRET)).public
