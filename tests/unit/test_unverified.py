"""Which agents the end of a run verifies, and what it notes for the next."""

from __future__ import annotations

from pathlib import Path

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.names import DESCRIPTION
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import verified
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.git_guard import GIT_GUARD
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.discovered import SURVEY
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.expectations import unverified
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS

from .support import PUBLIC_KEY, needs_root, sound

AGENTS = "{main: {sandbox: false}, scout: {vps: vps, talks_to: main}, clerk: {sandbox: {packages: [tree]}}}"
SSHD = {"address": "100.64.0.1", "port": 22022, "host_key": PUBLIC_KEY}
CONFIG = "/home/openclaw/.openclaw/openclaw.json"
PASSED = {"checks": [{"agent": None, "verdict": "pass"}, {"agent": "scout", "verdict": "unproven"}]}


def plans(agents=None, **variables):
    """An agent that is None is left out."""
    merged = {name: entry for name, entry in (yaml.safe_load(AGENTS) | (agents or {})).items() if entry is not None}
    return sound({"openclaw_agents": merged, **variables})


def run(record, planned=None, *, surveyed=None, vps=(), answer=None, upgraded=False, **registered):
    """`surveyed` and `vps` give each step's changes. With None for `vps`, that host is not in the run."""
    planned, steps = planned or plans(), {STEPS[name].register: found for name, found in (surveyed or {}).items()}
    results = {
        ("gw", "common_host"): {"verified": record, "known_vps": {"vps": SSHD}},
        ("gw", SURVEY): {"steps": {step: {"changes": found, "error": None} for step, found in steps.items()}},
        ("gw", "fleet_verify_result"): answer or {},
        **{("gw", name): result for name, result in registered.items()},
    }
    for step in ("shared_vps_sshd_result", "shared_vps_accounts_result") if vps is not None else ():
        results["vps", step] = {**SSHD, "changes": dict(vps).get(step, [])}
    return unverified(planned["gw"], "gw", lambda *key: results.get(key, {}), planned.get, upgraded=upgraded)


def due(*given, **options):
    return {agent["name"] for agent in run(*given, **options).due}


RECORD = run({}, answer=PASSED).record()
ENTRIES = plans()["gw"]["gateway"]["config"]["agents"]["entries"]
EVERYONE = set(ENTRIES)


def test_without_a_record_everyone_is_due_and_with_one_nobody():
    assert due({}) == EVERYONE > {"main", "scout", "clerk"}
    assert due(RECORD) == due(RECORD, vps=None) == set()
    assert run(RECORD).record() == RECORD


def test_an_install_that_failed_half_way_verifies_more_than_its_last_changes_name():
    assert due({}, surveyed={"bridges": ["socat-bridge-scout-vps.service"]}) == EVERYONE


@pytest.mark.parametrize(
    ("agents", "expected"),
    [
        ({"clerk": {"sandbox": {"packages": ["tree"]}, "model": "openai/gpt-4o"}}, {"clerk"}),
        ({"clerk": {"sandbox": {"packages": ["tree"]}, "tools": {"deny": ["exec"]}}}, {"clerk"}),
        ({"main": {"sandbox": False, "tools": {"deny": ["exec"]}}}, {"main"}),
        ({"clerk": {"sandbox": {"packages": ["tree"]}, "reads": ["scout"]}}, {"clerk"}),
        ({"newcomer": {}}, {"newcomer"}),
        ({"clerk": None}, set()),
    ],
    ids=["model", "tools", "unsandboxed", "grant", "added", "removed"],
)
def test_a_change_of_one_agents_plan_concerns_it_alone(agents, expected):
    surveyed = {"gateway": [GIT_GUARD, DESCRIPTION, CONFIG], "fence": ["nftables table inet clawfleet"]}
    assert expected <= due(RECORD, plans(agents), surveyed=surveyed) <= expected | {f"{n}-front" for n in expected}


@pytest.mark.parametrize(
    "variables",
    [
        {"openclaw_config": {"tools": {"deny": ["exec"]}}},
        {"openclaw_model": "openai/gpt-4o"},
        {"openclaw_environment": {"A": "b"}},
        {"openclaw_version": "2026.9.5"},
        {"fleet_reply_timeout": 77},
    ],
    ids=str,
)
def test_a_change_of_the_gateways_plan_concerns_everyone(variables):
    assert due(RECORD, plans(**variables)) == EVERYONE


@pytest.mark.parametrize(
    ("step", "subject", "expected"),
    [
        ("bridges", "socat-bridge-scout-vps.service", {"scout"}),
        ("workspaces", "block in /home/openclaw/workspaces/clerk/AGENTS.md", {"clerk"}),
        ("images", f"image {ENTRIES['clerk']['sandbox']['docker']['image']}", {"clerk"}),
        ("fence", "nftables table inet clawfleet", EVERYONE),
        ("gateway", CONFIG, EVERYONE),
        ("gateway", GIT_GUARD, EVERYONE),
        ("gateway", DESCRIPTION, EVERYONE),
        ("link", "something of scout's", EVERYONE),
    ],
)
def test_mended_drift_concerns_those_that_it_names_or_else_everyone(step, subject, expected):
    assert due(RECORD, surveyed={step: [subject]}) == expected


def test_a_restart_concerns_everyone_even_beside_one_agents_change():
    restarted = {"changes": [CONFIG, "clawfleet-gateway.service"]}
    surveyed = {"gateway": [CONFIG]}
    assert due(RECORD, plans({"clerk": {}}), surveyed=surveyed, openclaw_gateway_result=restarted) == EVERYONE


def test_an_upgrade_concerns_everyone():
    assert due(RECORD, upgraded=True) == EVERYONE


def test_an_inventorys_own_variable_is_not_taken_for_a_steps_result():
    assert due(RECORD, surveyed={"engine": []}, engine={"changes": ["theirs"]}) == set()


def test_a_change_on_the_vps_concerns_the_agents_that_it_touches():
    assert due(RECORD, vps={"shared_vps_accounts_result": ["groups of fleet-gw-scout"]}) == {"scout"}
    assert due(RECORD, vps={"shared_vps_accounts_result": ["groups of fleet-other-scout"]}) == set()
    assert due(RECORD, vps={"shared_vps_sshd_result": ["clawfleet-sshd.socket"]}) == {"scout"}


def test_an_agent_that_passed_without_its_vps_is_due_once_that_is_in_a_run():
    record = run({}, vps=None, answer=PASSED).record()
    assert (due(record, vps=None), due(record)) == (set(), {"scout"})


@pytest.mark.parametrize(
    ("answer", "still_due"),
    [
        ({"checks": [{"agent": "clerk", "verdict": "fail"}]}, {"clerk"}),
        ({"checks": [{"agent": None, "verdict": "fail"}]}, EVERYONE),
        (None, EVERYONE),
    ],
)
def test_only_a_pass_counts(answer, still_due):
    assert due(run({}, answer=answer).record()) == still_due


def test_a_run_that_stops_after_mending_an_agent_leaves_it_due():
    assert due(run(RECORD, surveyed={"sandboxes": ["sandbox of clerk"]}).record()) == {"clerk"}


@needs_root
def test_the_record_is_void_once_the_config_is_edited(tmp_path, records):
    user, config = Account("claw", 0, 0, str(tmp_path)), Path(tmp_path, ".openclaw/openclaw.json")
    config.parent.mkdir()
    config.write_text("{}")
    assert verified.read_verified(user) == {}
    verified.write_verified(Host(), user, RECORD)
    assert (verified.read_verified(user), verified.read_verified(None)) == (RECORD, {})
    config.write_text('{"tools": {}}')
    assert verified.read_verified(user) == {}
    verified.write_verified(Host(), user, {})
    assert not (records / "verified.json").exists()
