"""Budgets: from the inventory to the plan, and what verify and status make of a gateway's answers."""

import json
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.budgets import budget_of
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import usage as records
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import budget as verify
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import proof
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.status import (
    fleet_status,
    host_status,
    status_text,
)
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.plugin_files import plugin_files

from .support import at, config_of, nested, plan, refusals, sound
from .test_status import LIVE

BOTH = {"tokens_per_day": 1000, "usd_per_day": 5}
FRONTED = {"scout": {"talks_to": "main"}, "main": {"sandbox": False}}


def fleet(own=None, default=None, **more):
    return {"openclaw_agents": {"scout": {"budget": own}}, "openclaw_budget": default, **more}


def served(own, *models, **provider):
    providers = {"own": {"api_key": False, "base_url": "http://models.test/v1", "models": list(models), **provider}}
    return fleet(own, openclaw_model="own/m", openclaw_providers=providers)


@pytest.mark.parametrize(
    ("own", "default", "limits"),
    [
        (BOTH, None, {"tokens": 1000, "usd": 5}),
        (None, BOTH, {"tokens": 1000, "usd": 5}),
        ({"usd_per_day": "0.5"}, BOTH, {"tokens": 1000, "usd": 0.5}),
        ({"tokens_per_day": False}, BOTH, {"usd": 5}),
        (False, BOTH, {}),
        ("none", BOTH, {}),
        ({"tokens_per_day": 1}, False, {"tokens": 1}),
    ],
)
def test_an_agent_overrides_or_lifts_each_of_its_gateways_limits(own, default, limits):
    assert budget_of(config_of(fleet(own, default)), "scout") == limits


@pytest.mark.parametrize(
    ("given", "key", "said"),
    [
        (5, "", "must name its limits"),
        (True, "", "must name its limits"),
        ({"tokens_per_day": 0}, ".tokens_per_day", "For no limit, write false"),
        ({"tokens_per_day": "2M"}, ".tokens_per_day", "must be a whole number"),
        ({"usd_per_day": -1}, ".usd_per_day", "must be a number"),
        ({"usd_per_day": True}, ".usd_per_day", "must be a number"),
        ({"token_per_day": 1}, ".token_per_day", "Did you mean tokens_per_day?"),
    ],
)
def test_a_mistake_is_named(given, key, said):
    assert said in refusals(fleet(given))[f"openclaw_agents.scout.budget{key}"]
    assert said in refusals(fleet(None, given))[f"openclaw_budget{key}"]


@pytest.mark.parametrize("key", ["diagnostics.enabled", "plugins.enabled"])
def test_raw_config_cannot_turn_the_counting_off(key):
    assert "turns off" in refusals(fleet(None, BOTH, openclaw_config=nested(key, False)))["openclaw_budget"]
    assert sound(fleet(openclaw_config=nested(key, False)))


def test_raw_config_cannot_raise_a_limit_unnoticed():
    raw = nested("plugins.entries.clawfleet.config.guards.scout.budget.tokens", 10**9)
    assert any("budget.tokens" in variable for variable in refusals(fleet(BOTH, openclaw_config=raw)))


def test_a_gateway_without_a_budget_gets_nothing_new():
    config = config_of(served(False, "m") | {"openclaw_budget": BOTH, "openclaw_config": {}})
    assert "budget" not in json.dumps([config, plugin_files(config)])
    assert "compat" not in at(config, "models.providers.own.models")[0]


def test_a_gateway_with_one_loads_the_entry_that_keeps_it():
    files = plugin_files(config_of(fleet(BOTH)))
    assert json.loads(files["package.json"])["openclaw"]["extensions"] == ["./budget-index.js"]
    assert "budget-index.js" in files


def test_a_front_has_its_agents_budget_and_none_of_its_own():
    agents = {**FRONTED, "main": {"sandbox": False, "budget": {"usd_per_day": 1}}}
    gateway = sound({"openclaw_agents": agents, "openclaw_budget": BOTH})["gw"]["gateway"]
    assert budget_of(gateway["config"], "main-front") == {"tokens": 1000, "usd": 1}
    assert gateway["reach"][0]["facts"]["Budget"] == [
        "1,000 tokens a day",
        "$1.00 a day",
        "it can run code on the host, and so reset its count",
    ]


def test_a_server_of_ones_own_is_asked_for_its_use_unless_that_is_turned_off():
    off = {"supportsUsageInStreaming": False}
    models = at(config_of(served(BOTH, "m", {"id": "old", "compat": off})), "models.providers.own.models")
    assert [model["compat"] for model in models] == [{"supportsUsageInStreaming": True}, off]
    other_api = config_of(served(BOTH, "m", api="anthropic-messages"))
    assert "compat" not in at(other_api, "models.providers.own.models")[0]


@pytest.mark.parametrize(
    ("variables", "warned"),
    [
        (served(BOTH, "m"), "usd_per_day cannot bind for own/m"),
        (served(BOTH, {"id": "m", "cost": {"input": 0, "output": 0}}), "usd_per_day cannot bind for own/m"),
        (served(BOTH, {"id": "m", "cost": {"input": 1, "output": 2}}), None),
        (served({"tokens_per_day": 9}, "m"), None),
        (served(BOTH, {"id": "m", "agentRuntime": {"id": "claude-cli"}}), "cannot stop a turn that claude-cli runs"),
    ],
)
def test_a_limit_that_cannot_hold_is_a_warning_and_in_the_report(variables, warned):
    plans, findings = plan(variables)
    found = [one.what for one in findings.warnings if one.variable == "openclaw_agents.scout.budget"]
    assert [what[: len(warned or "")] for what in found] == ([warned] if warned else [])
    assert set(found) <= set(plans["gw"]["gateway"]["reach"][0]["facts"]["Budget"])


TRIAL = dict.fromkeys(
    ("admitted", "counted", "noticesLoss", "answered", "refused", "stoppedAtTool", "stoppedAtCall"), True
)
TODAY = {"tokens": 10, "usd": 0.5, "unpriced": [], "estimated": []}
COUNT = {"budget": {"tokens": 1000, "usd": 5}, "today": TODAY, "week": {"tokens": 2500, "usd": 1}, "faults": []}
SEEN = {"payer": "scout", **COUNT, "trials": {"tokens": TRIAL, "usd": TRIAL}}


def answer_with(monkeypatch, status, body):
    text = body if isinstance(body, str) else json.dumps(body)
    monkeypatch.setattr(verify, "ask_plugin", lambda *_, **__: (status, text.encode()))


@pytest.mark.parametrize(
    ("status", "body", "verdicts"),
    [
        (200, SEEN, []),
        *((200, {**SEEN, "trials": {"tokens": TRIAL, "usd": {**TRIAL, key: False}}}, ["fail"]) for key in TRIAL),
        (200, {**SEEN, "budget": None, "trials": {}}, ["fail"]),
        (200, {**SEEN, "payer": "other"}, ["fail"]),
        (200, {**SEEN, "today": None, "faults": ["it is damaged"]}, ["fail"]),
        (200, {**SEEN, "today": {**TODAY, "unpriced": ["own/m"]}}, ["note"]),
        (200, {"fault": "no room"}, ["fail"]),
        (200, "<html>", ["fail"]),
        (404, {"error": "Not found"}, ["fail"]),
        (401, "", ["unproven"]),
    ],
)
def test_verify_passes_only_a_budget_that_was_seen_to_hold(monkeypatch, status, body, verdicts):
    answer_with(monkeypatch, status, body)
    checks = verify.budget_checks(config_of(fleet(BOTH)), "token", "scout")
    assert checks
    assert [check.verdict for check in checks if check.verdict != "pass"] == verdicts


def test_an_upgrade_that_breaks_a_budget_fails_its_proof(monkeypatch):
    monkeypatch.setattr(proof, "credential", lambda _config: "token")
    monkeypatch.setattr(proof, "tool_checks", lambda *_: [])
    trials = {"tokens": {**TRIAL, "counted": False}, "usd": TRIAL}
    answer_with(monkeypatch, 200, {**SEEN, "faults": ["from before"], "trials": trials})
    assert proof.faults(config_of(fleet(BOTH)), lambda *_: "", print) == ["scout: The count on disk did not change."]


def shown(variables, usage):
    live = LIVE | {"bots": {}, "usage": usage}
    survey = {"steps": {"fence": {"changes": [], "error": None}}}
    found = host_status("gw", sound(variables)["gw"], [{"changed": False}, survey, live])
    status = fleet_status({"gw": found}, datetime(2026, 12, 25, tzinfo=UTC))
    return status["ok"], [" ".join(line.split()) for line in status_text(status).splitlines()]


@pytest.mark.parametrize(
    ("count", "ok", "line"),
    [
        ({}, True, "scout@gw 10 $0.50 2,500 $1.00 1,000 tokens, $5.00"),
        ({"today": {**TODAY, "usd": 5}}, True, "scout@gw has used its budget, and is stopped until 00:00 UTC"),
        ({"today": {**TODAY, "unpriced": ["a/b"]}}, True, "scout@gw: usd_per_day does not bind for a/b"),
        ({"today": None, "week": None, "faults": ["x"]}, False, "scout@gw ? ? ? ? 1,000 tokens, $5.00"),
        ({"faults": ["the disk is full"]}, False, "gw: counting the use of scout fails: the disk is full"),
    ],
)
def test_status_shows_the_count(count, ok, line):
    is_ok, lines = shown(fleet(BOTH), {"agents": {"scout": {**COUNT, **count}}})
    assert is_ok == ok
    assert any(found.startswith(line) for found in lines)


def test_unknown_use_is_a_fault_only_where_a_budget_depends_on_it():
    ok, lines = shown(fleet(BOTH), {"error": "No."})
    assert (ok, lines[-1]) == (False, "gw: its budgets may not hold: No.")
    ok, lines = shown(fleet(), {"error": "No."})
    assert (ok, lines[-1]) == (True, "gw: its agents' use is not known. No.")


def test_openclaws_records_of_a_front_count_for_its_agent():
    use = {span: COUNT[span] for span in ("today", "week")}
    _ok, lines = shown({"openclaw_agents": FRONTED}, {"agents": {"main": use, "main-front": use, "gone": use}})
    assert lines[-2:] == ["main@gw 20 $1.00 5,000 $2.00 none", "scout@gw 0 $0.00 0 $0.00 none"]


def recorded(monkeypatch, *answers):
    """For a Wednesday. Each answer is the state of OpenClaw's cache, and scout's tokens."""
    asked, left = [], list(answers)

    def run(*words, **_options):
        asked.append(json.loads(words[-1])["startDate"])
        cache, tokens = left.pop(0)
        agents = [{"agentId": "scout", "totals": {"totalTokens": tokens, "totalCost": 0}}]
        answer = {"cacheStatus": {"status": cache}, "aggregates": {"byAgent": agents, "byModel": []}}
        return SimpleNamespace(stdout=json.dumps(answer))

    monkeypatch.setattr(records.time, "sleep", lambda _seconds: None)
    return records.recorded_usage(SimpleNamespace(run=run), date(2026, 12, 30))["agents"]["scout"], asked


def test_openclaws_records_count_only_once_they_are_whole(monkeypatch):
    use, asked = recorded(monkeypatch, ("refreshing", 1), ("fresh", 9), ("fresh", 4))
    assert (use["week"]["tokens"], use["today"]["tokens"]) == (9, 4)
    assert asked == ["2026-12-28", "2026-12-28", "2026-12-30"]
    with pytest.raises(HostError, match="still adding up"):
        recorded(monkeypatch, *[("partial", 1)] * 5)
