"""`sandbox.env`, and secrets at the keys where OpenClaw takes no reference."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import config as gateway_config
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.inline_secrets import (
    as_text,
    sandbox_secrets,
    with_secrets,
)
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.state import holds_an_old_secret
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.rules import config_check
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.members import read_lone_gateway
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.problems import Findings
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.config import lone_gateway_config
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import reference
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import discovered
from hypothesis import given
from hypothesis import strategies as st

from .support import SECRET, at, config_of, needs_root, nested, refusals, sound, with_scout

NAMED = f"openclaw_secrets: {{a: {SECRET}}}\n"
ENV = "agents.entries.scout.sandbox.docker.env"


@pytest.mark.parametrize(
    "entry",
    [
        "sandbox: {egress: public, env: {GH_TOKEN: {from_secret: a}}}",
        "sandbox: {egress: public}, config: {sandbox: {docker: {env: {GH_TOKEN: {from_secret: a}}}}}",
    ],
)
def test_a_sandbox_gets_the_secret_and_the_plan_does_not(entry):
    planned = sound(with_scout(entry, NAMED))["gw"]
    assert SECRET not in repr(planned)
    assert planned["gateway"]["reach"][0]["facts"]["secrets it can read"] == ["GH_TOKEN"]
    seen = {"user": {"uid": 1, "gid": 1}, "addresses": {}}
    config = discovered.config(planned, "gw", lambda _host, name: seen if name == "common_host" else {})
    live = with_secrets(config, {"secret.a": SECRET})
    assert at(live, ENV)["GH_TOKEN"] == SECRET
    assert config_check(live, config, "scout").verdict == "pass"
    at(live, ENV)["https_proxy"] = "elsewhere"
    assert config_check(live, config, "scout").verdict == "fail"


def test_verification_compares_every_channels_bots():
    planned = nested("channels.telegram.accounts.scout", {"botToken": reference("a"), "allowFrom": ["1"]})
    assert config_check(planned, planned).verdict == "pass"
    opened = nested("channels.telegram.accounts.scout", {"botToken": reference("a"), "allowFrom": ["*"]})
    assert "channels.telegram.accounts" in config_check(opened, planned).cause
    assert "channels.telegram.accounts" in config_check(opened, {}).cause


def test_values_are_read_as_people_type_them():
    found = at(config_of(with_scout('sandbox: {env: {A: 1, B: true, C: "", D: " x\\r\\n", E: "${HOME}"}}')), ENV)
    assert [found[name] for name in "ABCDE"] == ["1", "true", "", " x", "$${HOME}"]


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        (f"GH_TOKEN: {SECRET}", "from_secret"),
        ("A: {from_secret: none}", "names nothing"),
        ("A: [b]", "must be text"),
        ('A: "b\\nc"', "several lines"),
        (f"A: {'b' * 40_000}", "at most 32768 bytes"),
        ("A-B: c", "Rename it"),
        ("no_proxy: c", "sandbox.egress"),
        ("CLAWFLEET_SANDBOX: c", "Remove it"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_variable_is_refused(variable, words):
    ((where, said),) = refusals(with_scout(f"sandbox: {{env: {{{variable}}}}}")).items()
    assert where.startswith("openclaw_agents.scout.sandbox.env.")
    assert words in said
    assert SECRET not in said


def test_a_header_may_put_a_scheme_before_a_variable_and_nothing_else():
    def fleet(header):
        return with_scout(
            rest=f"openclaw_config: {{mcp: {{servers: {{a: {{headers: {{Authorization: '{header}'}}}}}}}}}}"
        )

    assert at(config_of(fleet("Bearer ${X}")), "mcp.servers.a.headers.Authorization") == "Bearer ${X}"
    for header in (f"Bearer {SECRET}${{X}}", "hunter ${X}", "Bearer $X"):
        assert "from_secret" in "".join(refusals(fleet(header)).values())


@pytest.mark.parametrize(
    ("path", "stays"),
    [
        ("gateway.auth.token", True),
        ("channels.slack.accounts.a/b.botToken", True),
        ("models.providers.a.headers.X", True),
        ("plugins.entries.brave.config.webSearch.apiKey", True),
        ("hooks.token", False),
        ("mcp.servers.a.env.TOKEN", False),
        ("skills.entries.a.env.apiKey", False),
        ("channels.discord.threadBindings.webhookToken", False),
        ("plugins.entries.acme.config.token", False),
    ],
)
def test_a_reference_stays_only_where_openclaw_takes_one(path, stays):
    assert at(with_secrets(nested(path, reference("a")), {"a": SECRET}), path) == (reference("a") if stays else SECRET)


def test_the_role_alone_fills_in_secrets_and_lists_too():
    raw = {"hooks": {"token": {"from_secret": "a"}}, "mcp": {"servers": {"b": {"args": [{"from_secret": "a"}]}}}}
    gateway = read_lone_gateway("gw", {"openclaw_secrets": {"a": SECRET}, "openclaw_config": raw}, Findings())
    live = with_secrets(lone_gateway_config(gateway), {"secret.a": SECRET})
    assert (at(live, "hooks.token"), at(live, "mcp.servers.b.args")) == (SECRET, [SECRET])


def test_a_secret_that_was_not_given_stops_the_config_and_others_references_pass():
    with pytest.raises(HostError, match=r"hooks\.token refers to the secret a"):
        with_secrets(nested("hooks.token", reference("a")), {})
    theirs = nested("hooks.token", {**reference("a"), "provider": "vault"})
    assert with_secrets(theirs, {"a": SECRET}) == theirs


@given(st.lists(st.sampled_from(["$", "{", "}", "A", "a", "${A}", "$${A}"])).map("".join))
def test_openclaw_reads_escaped_text_as_it_was(text):
    assert re.sub(r"(\$?)(\$\{[A-Z_][A-Z0-9_]*\})", lambda m: m[2] if m[1] else "expanded", as_text(text)) == text


@pytest.mark.parametrize(("held", "stale"), [("A=new${B}", False), ("A=old", True), ("PLAIN=old", False)])
def test_a_sandbox_with_an_old_secret_is_stale(held, stale):
    config = nested(ENV, {"A": "new$${B}", "PLAIN": "text"})
    secrets = sandbox_secrets(config, {"secret.a": "new${B}"}, "scout")
    assert holds_an_old_secret({"Config": {"Env": [held]}}, secrets) is stale


@needs_root
def test_no_diff_shows_a_secret_as_it_comes_changes_and_goes(tmp_path: Path, monkeypatch, records):
    monkeypatch.setattr(gateway_config, "ENVIRONMENT_PATH", str(tmp_path / "gateway.env"))
    monkeypatch.setattr(gateway_config, "GIT_GUARD", str(tmp_path / "git"))
    host, user = Host(), Account("claw", os.getuid(), os.getgid(), str(tmp_path))
    config, live = nested("hooks.path", reference("a")), tmp_path / ".openclaw/openclaw.json"
    for secret in ('planted "one"', "planted ${TWO}"):
        params = {"config": config, "secrets": {"a": secret, "b": "apart"}, "environment": {}, "pair_tokens": {}}
        gateway_config.GatewayFiles(host, user, {**params, "withheld": ["b"]}).write()
        assert at(json.loads(live.read_text()), "hooks.path") == as_text(secret)
        assert "b" not in gateway_config.stored_secrets(user)
    Path(f"{live}.last-good").write_text(live.read_text())
    gateway_config.remove_secrets(host, user)
    assert [json.loads(path.read_text()) for path in live.parent.iterdir()] == [config, config]
    assert "planted" not in repr(host.changes)
