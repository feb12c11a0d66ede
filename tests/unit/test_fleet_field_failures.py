"""Inventories that look sound and do not do what their authors meant."""

from __future__ import annotations

import pytest
import yaml

from .support import at, config_of, plan
from .test_plan_playbook import SOLO, run

TWO = {"main": {}, "scout": {}}
BOT = {"dmPolicy": "allowlist", "allowFrom": [1000001]}


def warnings(variables):
    plans, findings = plan(variables)
    assert plans, findings.problems
    return [f"{found.variable}: {found.what}. {found.fix}" for found in findings.warnings]


def test_a_roles_variable_in_host_vars_gets_the_name_to_use(tmp_path):
    east = f"{SOLO}\nufw_rules: [{{port: 8443, proto: tcp}}]\nopenclaw_agents_entries: [{{name: x}}]"
    output, ignored = run(tmp_path, east=east, west=SOLO), "is for its role used alone, so site.yml ignores it here"
    assert f"east: ufw_rules: {ignored}. Use ufw_allow, as in [8443/tcp]." in output
    assert f"east: openclaw_agents_entries: {ignored}. Use openclaw_agents." in output


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        (["wrok", "work:rw"], "has wrok, which no agent writes. Did you mean work?"),
        (["build", "builds:rw", "builds"], "has build, which no agent writes. Did you mean builds?"),
        (["wrok:rw", "work:rw", "work"], "has wrok, which no other agent has. Did you mean work?"),
        (["work", "work:rw"], None),
        (["manuals", "work:rw"], None),
        (["team-a:rw", "team-b:rw"], None),
    ],
)
def test_a_misspelt_share_gets_the_nearest_name(shares, expected):
    agents = {f"a{number}": {"sandbox": {"shares": [share]}} for number, share in enumerate(shares)}
    found = warnings({"openclaw_agents": agents})
    assert found == ([f"openclaw_agents.a0.sandbox.shares: {expected}"] if expected else [])


def telegram(block, accounts, agents):
    bindings = [{"agentId": "main", "match": {"channel": "telegram", "accountId": name}} for name in accounts]
    return {"openclaw_agents": agents, "openclaw_config": {"channels": {"telegram": block}, "bindings": bindings}}


@pytest.mark.parametrize(
    ("account", "bound", "fix"),
    [
        ("work", ["wrok"], "A binding names the account wrok, which is not there. Did you mean work?"),
        ("scout-bot", [], "Add {agentId: scout, match: {channel: telegram, accountId: scout-bot}} to"),
        ("Home", ["default"], "Add {agentId: NAME, match: {channel: telegram, accountId: home}} to"),
    ],
)
def test_an_account_that_nothing_binds_gets_the_nearest_name(account, bound, fix):
    [found] = warnings(telegram({"accounts": {account: BOT}}, bound, TWO))
    said = f"openclaw_config.channels.telegram.accounts.{account}: has no binding, so its messages go to main."
    assert found.startswith(f"{said} {fix}")


def test_a_channels_only_account_needs_a_binding_too():
    [found] = warnings(telegram(BOT, [], TWO))
    assert found.startswith("openclaw_config.channels.telegram: has no binding, so its messages go to main.")


@pytest.mark.parametrize(
    ("account", "bound", "agents"),
    [(BOT, ["Work"], TWO), (BOT, ["*"], TWO), (BOT, [], {"main": {}}), (BOT | {"enabled": False}, [], TWO)],
)
def test_an_account_whose_agent_is_plain_gets_no_warning(account, bound, agents):
    assert warnings(telegram({"accounts": {"work": account}}, bound, agents)) == []


def test_what_yaml_guesses_wrongly_is_read_as_meant():
    raw = """
    agents: {defaults: {thinkingDefault: off, maxConcurrent: "4"}}
    bindings: [{agentId: scout, match: {channel: telegram, peer: {kind: group, id: -1001234567890}}}]
    """
    config = config_of({"openclaw_agents": TWO, "openclaw_config": yaml.safe_load(raw)})
    found = [at(config, f"agents.defaults.{key}") for key in ("thinkingDefault", "maxConcurrent")]
    assert [*found, at(config["bindings"][0], "match.peer.id")] == ["off", 4, "-1001234567890"]


@pytest.mark.parametrize("gained", [{}, {"talks_to": "main"}, {"reads": "main"}, {"sandbox": {"browser": True}}])
def test_an_agent_that_gains_a_tool_keeps_the_gateways_mcp_tools(gained):
    raw = {
        "tools": {"sandbox": {"tools": {"alsoAllow": ["bundle-mcp"]}}},
        "mcp": {"servers": {"docs": {"url": "https://docs.example.com/mcp"}}},
    }
    gateway = plan({"openclaw_agents": TWO | {"scout": gained}, "openclaw_config": raw})[0]["gw"]["gateway"]
    allowed = at(gateway["config"], "agents.entries.scout.tools.sandbox.tools.allow")
    assert ("bundle-mcp" in allowed, "ask_agent" in allowed) == (True, "talks_to" in gained)
    assert [reach["mcp"] for reach in gateway["reach"]] == [["docs"], ["docs"]]
