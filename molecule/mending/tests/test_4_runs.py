"""A run that fails gives its claims back, and a run that ends verifies what it changed and what never passed."""

import json
import re

from harness.fleet import CONFIG, assert_nothing_is_left, lab_agents, sh, site, succeeds
from lab import hosts

A, B = "gateway-a", "gateway-b"
BRIDGE = "socat-bridge-archivist-vps"
RECORD = "/var/lib/clawfleet/records/verified.json"


def claims():
    return {host: holder for host in hosts.ADDRESSES if (holder := sh(host, "cat /run/clawfleet-lab.run"))}


def verified(run):
    """Needs -v."""
    results = run.output.partition("TASK [Try each sandbox's paths]")[2].partition("\nTASK [")[0]
    return set(re.findall(r"^[ -]+agent: (\S+)$", results, re.MULTILINE)) - {"null"}


def test_a_failed_batch_leaves_no_claim_on_the_hosts_that_were_waiting():
    sh(B, f"systemctl stop {BRIDGE}")
    sh("vps", "usermod -aG adm lab-gateway-b-archivist")
    agents = {**lab_agents(A), "broken": {"sandbox": {"packages": ["no-such-package"]}}}
    stopped = site("-e", "fleet_batch=1", host_vars={A: {"openclaw_agents": agents}}, fails=True)
    assert "no-such-package" in stopped.text
    assert re.search(r"TASK \[Keep other runs out\][ *]+(ok: \[\S+\] ){3}", stopped.text)
    assert not succeeds(B, f"systemctl is-active {BRIDGE}")
    assert claims() == {}


def test_agents_that_never_passed_are_verified_though_no_change_names_them():
    """So a first install leaves a gateway when it fails half way."""
    sh(A, f"rm -f {RECORD}")
    run = site("-v", "-e", "fleet_batch=1")
    assert verified(run) == {*json.loads(sh(A, f"cat {CONFIG}"))["agents"]["entries"], "archivist"}
    assert claims() == {}
    assert_nothing_is_left()


def test_the_next_run_verifies_nobody():
    run = site("-vvv")
    assert run.idle, run
    assert run.module_calls == dict.fromkeys(hosts.ADDRESSES, 2)


def test_changed_tools_and_a_mended_account_are_verified_while_another_gateway_fails():
    sh("vps", "usermod -aG adm lab-gateway-a-scout")
    changed, refused = lab_agents(A), lab_agents(B)
    changed["main"]["tools"] = {"deny": ["web_fetch"]}
    # The config is judged in check mode, where a module does not itself end the claim when it fails.
    refused["archivist"]["config"] = {"thinking": "adaptive"}
    past_the_plan = {"openclaw_agents": refused, "openclaw_acknowledge": "agents.entries.archivist.thinking"}
    run = site("-v", host_vars={A: {"openclaw_agents": changed}, B: past_the_plan}, fails=True)
    assert "OpenClaw does not accept the new config" in run.text
    assert "agents.entries.archivist" in run.text
    assert "What was checked matches the plan" in run.text
    assert verified(run) - {"main-front"} == {"main", "scout"}
    assert claims() == {}


def test_a_change_that_was_not_verified_is_verified_by_a_run_without_work():
    assert verified(site("-v", "--limit", A, "-e", "fleet_verify=false")) == set()
    run = site("-v", "--limit", A)
    assert run.idle, run
    assert "main" in verified(run)


def test_a_new_agent_is_verified_alone_and_its_leaving_concerns_nobody():
    grown = {A: {"openclaw_agents": lab_agents(A) | {"newcomer": {}}}}
    assert verified(site("-v", "--limit", A, host_vars=grown)) == {"newcomer"}
    assert verified(site("-v", "--limit", A)) == set()
