"""The survey asks what site.yml's tasks would, and lets a host skip them only if none would change it."""

from __future__ import annotations

import re
from collections import defaultdict

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.host_survey_info import BACKENDS
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.preflight import USED_PACKAGES
from ansible_collections.clawfleet.sandbox.plugins.modules import host_survey_info
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import survey, survey_steps

from .support import PUBLIC_KEY, REPOSITORY, SECRET, sound

PREFIX = "clawfleet.sandbox."
# They only look, or come before the survey, or have nothing to do in a fleet.
NOT_SURVEYED = {
    *("agent_revocation", "fleet_plan", "fleet_report", "host_info", "host_survey_info", "openclaw_agent"),
    *("run_lock", "sandbox_verify_info", "verification_record"),
}
# Secrets travel apart, and the rest say only how to make a change.
NOT_COMPARED = {"secrets", "tokens", "auth_key", "lock_timeout", "source", "accepted"}
# These are no part of a run on a host that is in order.
NOT_FOLLOWED = ("tasks/upgrade.yml", "inspect.yml")
GATEWAY = """
sandbox_image_bootstrap: true
discord_guilds: {home: {id: 200000000000000001, users: [100000000000000001]}}
openclaw_agents:
  scout: {vps: vps, talks_to: far@other, sandbox: {egress: [pypi.org]}, discord: {guilds: home}}
"""
PLANS = sound(GATEWAY, other="openclaw_agents: {far: {talks_to: scout@gw}}", vps={"shared_vps_egress": "public"})
SEEN = {
    "user": {"uid": 999, "gid": 999},
    "addresses": dict.fromkeys(PLANS["gw"]["gateway"]["interfaces"], "10.213.0.17"),
    "tailnet_address": "100.64.0.1",
    "link": None,
    "upgrading": False,
    "known_vps": {},
    "agent_keys": {"scout": PUBLIC_KEY},
    "host_key": PUBLIC_KEY,
}


def tasks_in(tasks, folder):
    for task in tasks:
        if role := task.get("ansible.builtin.import_role"):
            inner = REPOSITORY / "roles" / role["name"].removeprefix(PREFIX) / "tasks"
            yield from tasks_in(yaml.safe_load((inner / f"{role.get('tasks_from', 'main')}.yml").read_text()), inner)
        elif name := task.get("ansible.builtin.import_tasks"):
            yield from tasks_in(yaml.safe_load((folder / name).read_text()), (folder / name).parent)
        elif (name := task.get("ansible.builtin.include_tasks")) and name not in NOT_FOLLOWED:
            name = name["file"] if isinstance(name, dict) else name
            yield from tasks_in(yaml.safe_load((folder / name).read_text()), (folder / name).parent)
        yield from tasks_in(task.get("block", []), folder)
        yield task


def site_tasks():
    folder = REPOSITORY / "playbooks"
    plays = yaml.safe_load((folder / "site.yml").read_text())
    return [task for play in plays for task in tasks_in(play["tasks"], folder)]


def steps_of(host, **seen):
    def reports(name, registered):
        return seen.get(name, SEEN) if registered == "common_host" else {}

    return survey.steps(PLANS[host], host, reports, PLANS.get)


def test_the_survey_passes_each_module_the_options_that_the_tasks_do(monkeypatch):
    monkeypatch.setattr(survey_steps, "_step", lambda module, **options: {"module": module, "options": options})
    steps, asked, surveyed = {**steps_of("vps"), **steps_of("gw")}, defaultdict(set), defaultdict(set)
    for step in steps.values():
        surveyed[step["module"]] |= step["options"].keys()
    for task in site_tasks():
        for module in {key.removeprefix(PREFIX) for key in task if key.startswith(PREFIX)} - NOT_SURVEYED:
            asked[module] |= set(task[PREFIX + module] or ()) - NOT_COMPARED
            if "register" in task:
                assert steps[task["register"]]["module"] == module
    assert surveyed == asked
    assert BACKENDS.keys() == asked.keys()


def test_the_survey_looks_for_the_packages_that_the_roles_install():
    lists = " ".join(str(task.get("vars", {}).get("common_packages")) for task in site_tasks())
    surveyed = {name for host in ("gw", "vps") for name in steps_of(host)["packages"]["options"]["name"]}
    assert surveyed == USED_PACKAGES.intersection(re.findall(r"[\w-]+", lists)) - {"python3-json5"}


def test_steps_hold_what_other_hosts_showed():
    gateway = steps_of("gw")
    assert gateway["socat_bridges_result"]["options"]["bridges"][0]["target_host"] == "100.64.0.1"
    assert gateway["sandbox_egress_result"]["options"]["agents"][0]["subnet"] == "10.213.0.16/28"
    assert steps_of("vps")["shared_vps_accounts_result"]["options"]["accounts"][0]["public_key"] == PUBLIC_KEY


def test_a_silent_host_means_keep():
    remembers = {**SEEN, "known_vps": {"vps": {"address": "100.64.0.9", "port": 22022}}}
    bridges = steps_of("gw", gw=remembers, vps={})["socat_bridges_result"]["options"]["bridges"]
    assert bridges[0]["target_host"] == "100.64.0.9"
    assert steps_of("vps", gw={})["shared_vps_accounts_result"]["options"]["accounts"][0]["public_key"] is None


def with_work(host=None, step=None, found=None, silent=()):
    def reports(name, registered):
        if name in silent or registered == "common_host":
            return {} if name in silent else SEEN
        steps = {key: {"changes": [], "error": None} for key in steps_of(name)}
        return {"steps": steps | ({step: {"changes": [], "error": None, **found}} if name == host else {})}

    return {name for name, plan in PLANS.items() if name not in silent and survey.has_work(plan, name, reports)}


@pytest.mark.parametrize("found", [{"changes": ["something"]}, {"error": "it failed"}])
@pytest.mark.parametrize(
    ("host", "step", "others"),
    [
        ("gw", "fence", set()),
        ("gw", "openclaw_agents_ssh_result", {"vps"}),
        ("gw", "gateway_link_key_result", {"other"}),
        ("gw", "tailscale_result", {"other", "vps"}),
        ("vps", "shared_vps_accounts_result", set()),
        ("vps", "shared_vps_sshd_result", {"gw"}),
    ],
)
def test_drift_gives_work_to_its_host_and_to_those_built_from_it(host, step, others, found):
    assert with_work(host, step, found) == {host, *others}


def test_a_fleet_in_order_has_no_work_even_with_a_host_down():
    assert with_work() == with_work(silent=["vps"]) == with_work(silent=["gw"]) == set()


def test_a_host_that_was_not_surveyed_has_work():
    assert steps_of("gw", gw={**SEEN, "user": None}) == {}
    assert survey.has_work(PLANS["gw"], "gw", lambda *_: {})


def test_a_roles_own_input_is_beyond_the_survey():
    assert survey.overridden_inputs({"socat_bridges_adopt", "ufw_allow", "ansible_host"}) == {"socat_bridges_adopt"}


def test_a_step_that_fails_stops_no_other_and_nothing_changes(run_module, tmp_path):
    def workspace(name):
        return {"module": "openclaw_workspace", "options": {"name": name, "user": "root"}}

    steps = {"bad": workspace(f"relative/{SECRET}"), "good": workspace(str(tmp_path / "new"))}
    result = run_module(host_survey_info, steps=steps, secrets={"key": SECRET})
    assert "absolute path" in result["steps"]["bad"]["error"]
    assert str(tmp_path / "new") in result["steps"]["good"]["changes"]
    assert not result["changed"]
    assert not (tmp_path / "new").exists()
    assert SECRET not in str(result)
