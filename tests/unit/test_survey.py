"""The survey looks at each host once, and a run takes only the steps that differ or need one that does."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.host_survey_info import backend_of
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.preflight import USED_PACKAGES
from ansible_collections.clawfleet.sandbox.plugins.modules import host_survey_info
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.discovered import SURVEY
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.step import Elsewhere
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS

from .step_support import PLANS, asked, results, seen
from .support import SECRET

AFTER_KEYS = "keys old_keys sandboxes bridges"
AFTER_LINK = "link gateway sandboxes"
AFTER_NETWORKS = f"networks old_networks firewall workspaces gateway proxies {AFTER_KEYS} mcp"
AFTER_INSTALL = f"install images old_images renames renames_trial workspaces gateway {AFTER_KEYS} mcp"
# By the step that differs, all that is due on each host.
DUE = {
    "jobs@gw": {"gw": "jobs"},
    **{
        f"{name}@gw": {"gw": name}
        for name in (
            *("discord", "bots", "fence", "firewall", "sandboxes", "bridges", "proxies", "control_ui"),
            "backups",
            "alerts",
        )
    },
    **{f"{name}@vps": {"vps": name} for name in ("vps_firewall", "accounts")},
    "gateway@gw": {"gw": "gateway sandboxes"},
    "workspaces@gw": {"gw": "workspaces gateway sandboxes"},
    "images@gw": {"gw": "images old_images workspaces gateway sandboxes mcp"},
    "mcp@gw": {"gw": "mcp"},
    "link@gw": {"gw": AFTER_LINK},
    "keys@gw": {"gw": AFTER_KEYS, "vps": "accounts"},
    "renames@gw": {"gw": f"renames renames_trial workspaces gateway {AFTER_KEYS}", "vps": "accounts"},
    "networks@gw": {"gw": AFTER_NETWORKS, "vps": "accounts"},
    "install@gw": {"gw": AFTER_INSTALL, "vps": "accounts"},
    "engine@gw": {"gw": f"engine {AFTER_NETWORKS} {AFTER_INSTALL}", "vps": "accounts"},
    "link_key@gw": {"gw": f"link_key fence {AFTER_LINK}", "other": f"fence {AFTER_LINK}"},
    "tailscale@gw": {
        "gw": f"tailscale fence firewall proxies control_ui {AFTER_LINK}",
        "other": f"fence {AFTER_LINK}",
        "vps": "accounts",
    },
    "sshd@vps": {"vps": "sshd accounts", "gw": AFTER_KEYS},
    "tailscale@vps": {"vps": "tailscale vps_firewall sshd accounts", "gw": AFTER_KEYS},
    "packages@vps": {"vps": "packages tailscale vps_firewall sshd accounts backups alerts", "gw": AFTER_KEYS},
}


def due(*differing, **options):
    work = results(*differing, **options).work
    return {host: found for host in PLANS if (found := {step.name for step in work.due(host)})}


def test_the_survey_can_run_every_step():
    assert all(step.options.keys() <= backend_of(step.module).ARGUMENT_SPEC.keys() for step in STEPS.values())


def test_a_step_comes_after_those_that_it_needs():
    order = list(STEPS)
    for step in STEPS.values():
        needs = [need.step if isinstance(need, Elsewhere) else need for need in step.needs]
        assert step.goes_with or step.name == "vps_firewall" or set(needs) <= set(order[: order.index(step.name)])


def test_a_role_that_is_used_alone_can_tell_that_its_packages_are_there():
    wanted = {name for host in PLANS for name in asked(host)[STEPS["packages"].register]["options"]["name"]}
    assert wanted - USED_PACKAGES == {"docker.io", "docker-cli", "apparmor", "age", "rclone"}


def test_a_silent_host_means_keep():
    remembers = {**seen("gw"), "known_vps": {"vps": {"address": "100.64.0.9", "port": 22022}}}
    bridges = asked("gw", gw=remembers, vps={})["socat_bridges_result"]["options"]["bridges"]
    assert bridges[0]["target_host"] == "100.64.0.9"
    assert asked("vps", gw={})["shared_vps_accounts_result"]["options"]["accounts"][0]["public_key"] is None


@pytest.mark.parametrize("differing", DUE)
def test_a_step_that_differs_is_due_with_those_that_need_it_on_any_host(differing):
    listed = {host: set(names.split()) for host, names in DUE[differing].items()}
    assert due(differing) == {host: names | {"jobs"} if "gateway" in names else names for host, names in listed.items()}


def test_every_surveyed_step_is_among_them():
    surveyed = {step.name for step in STEPS.values() if not step.goes_with}
    assert {name.partition("@")[0] for name in DUE} == surveyed - {"last_jobs"}


def test_a_config_that_the_survey_could_not_judge_is_tried_before_anything_changes():
    assert due("gateway@gw", found={"error": "it failed"}) == {"gw": {"config_trial", "gateway", "sandboxes", "jobs"}}


def test_a_chore_runs_its_step_alone():
    assert due("install@gw", found={"has_chores": True}) == {"gw": {"install"}}


def test_a_fleet_in_order_has_no_work_even_with_a_host_down():
    assert due() == due(silent=["vps"]) == due(silent=["gw"]) == {}


@pytest.mark.parametrize(
    "variables",
    [
        {SURVEY: {"skipped": True}},
        {"__fleet_overtaken": True},
        {"common_host": {**seen("gw"), "upgrading": True}},
        {"common_host": {**seen("gw"), "openclaw_version": "2026.9.4"}},
    ],
    ids=["not surveyed", "overtaken", "upgrade cut off", "upgrade"],
)
def test_without_a_survey_that_still_stands_every_step_is_due(variables):
    assert due(registered={"gw": variables})["gw"] >= STEPS.keys() - {
        "vps_firewall",
        "sshd",
        "accounts",
        "config_trial",
        "first_config_trial",
        "last_jobs",
    }


def test_a_gateway_that_was_never_built_is_not_surveyed():
    assert asked("gw", gw={**seen("gw"), "user": None}) == {}


def test_the_survey_stands_in_for_a_step_only_while_those_that_it_needs_are_in_order():
    assert results("tailscale@gw").reports("gw", "docker_networks_result")
    assert not results("networks@gw").reports("gw", "docker_networks_result")
    assert not results("engine@gw").reports("gw", "docker_networks_result")
    failed = {"gw": {"docker_networks_result": {"failed": True}}}
    assert not results(registered=failed).reports("gw", "docker_networks_result")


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
