"""A run ends with what it did, in the inventory's terms."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.names import DESCRIPTION
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.outcome import outcome
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS

from .step_support import PLANS, results, seen

UNIT, HOME = "clawfleet-gateway.service", "/srv/claw/.openclaw"
ENTRY = ["agents", "entries", "scout"]


def configured(*subjects, added=(), removed=(), keys=()):
    changes = {"added": list(added), "removed": list(removed), "keys": list(keys)}
    return {"changes": [f"{HOME}/openclaw.json", *subjects], "config_changes": changes}


def lines(host="gw", *, others=None, still_in=PLANS, check_mode=False, **steps):
    ran = {STEPS[name].register: one if isinstance(one, dict) else {"changes": one} for name, one in steps.items()}
    found = results(registered={host: ran | (others or {})}, check_mode=check_mode)
    return outcome(found, [host], still_in).splitlines()


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ({"bridges": ["socat-bridge-scout-vps.service"]}, "scout's bridge changed"),
        ({"fence": ["nftables table inet clawfleet"], "engine": ["docker.service"]}, "the fence and Docker changed"),
        ({"gateway": [UNIT]}, "restarted"),
        ({"gateway": [f"{UNIT} at boot"]}, "the gateway's files changed"),
        ({"gateway": [DESCRIPTION]}, "the gateway's files changed"),
        ({"gateway": configured(DESCRIPTION, removed=["clerk"])}, "removed clerk"),
        ({"gateway": [f"{HOME}/clawfleet-secrets.json", UNIT]}, "secrets changed; restarted"),
        ({"gateway": configured(UNIT, keys=[[*ENTRY, "model"]])}, "scout's model changed; restarted"),
        (
            {"gateway": configured(keys=[[*ENTRY, "name"], [*ENTRY, "tools"], ["bindings", "0"]])},
            "scout's identity and tools changed",
        ),
        (
            {"gateway": configured(keys=[["agents", "defaults", "model"], ["cron", "enabled"]])},
            "openclaw_model and cron.enabled changed",
        ),
        ({"gateway": configured(removed=["clerk", "clerk-front"]), "fence": ["the table"]}, "removed clerk"),
        ({"gateway": configured(added=["scout"], removed=["old"]), "keys": ["ssh/scout"]}, "renamed old to scout"),
        ({"bridges": []}, "nothing to change"),
    ],
    ids=lambda found: found if isinstance(found, str) else "",
)
def test_a_change_is_named(steps, expected):
    assert lines(**steps) == [f"gw: {expected}"]


def test_only_a_new_agent_brings_the_command_for_a_first_turn():
    steps = {"gateway": configured(added=["scout", "scout-front"]), "networks": ["network clawfleet-scout"]}
    checks = {"fleet_verify_result": {"checks": [{"verdict": verdict} for verdict in ("pass", "pass", "unproven")]}}
    assert lines(**steps, others=checks) == [
        "gw: added scout; 2 checks passed, 1 unproven",
        "For a first turn, run this on gw:",
        "  sudo openclaw agent --agent scout --message 'List the shared folder on the VPS.'",
    ]
    assert lines(**steps, check_mode=True) == [
        "Nothing was changed. A real run would end like this:",
        "gw: added scout",
    ]


def test_a_forecast_has_the_restart_that_an_earlier_step_would_cause():
    assert lines(install=["/usr/local/bin/openclaw"], check_mode=True)[1] == "gw: OpenClaw's install changed; restarted"
    assert lines(install=[HOME], check_mode=True)[1] == "gw: OpenClaw's install changed"


def test_a_first_install_and_an_upgrade_are_named():
    bare, older = ({"common_host": {**seen("gw"), "openclaw_version": version}} for version in (None, "2026.9.4"))
    first = lines(gateway=configured(UNIT, added=["scout"]), fence=["the table"], others=bare)
    assert first[0] == "gw: set up with OpenClaw 2026.9.5; added scout; started"
    upgraded = lines(gateway={"changes": []}, others=older | {"__fleet_upgrade_result": configured(removed=["clerk"])})
    assert upgraded == ["gw: upgraded to OpenClaw 2026.9.5; removed clerk; restarted"]


def test_an_account_goes_by_its_agent():
    assert lines("vps", accounts=["groups of ours-gw-scout"]) == ["vps: scout@gw's account changed"]


def test_a_host_that_failed_is_not_said_to_be_in_order():
    assert lines(still_in=()) == ["gw: dropped out of the run, see above"]
    assert lines(others={"fleet_verify_result": {"failed": True}}) == ["gw: could not be verified"]
    assert outcome(results(silent=["gw"]), ["gw"], ()) == "gw: dropped out of the run, see above"
