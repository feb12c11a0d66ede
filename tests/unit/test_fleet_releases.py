"""The plan for any release: its number, its lock, its Node, and the keys and tools that it has dropped or added."""

from __future__ import annotations

import json
from itertools import pairwise

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core import releases
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.locks import SHIPPED, Release
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.tool_catalogue import KNOWN
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.release_fit import misfits

from .lock_support import LATER, edit, keys_at, lock, planned
from .step_support import VARIABLES
from .support import REPOSITORY, at, sound

BOT = {"scout": {"discord": {"token": "x", "dm_users": [400000000000000001]}}}


def test_releases_are_ordered_as_they_came_out():
    ordered = ["2026.9.6", "2026.10.1-alpha.3", "2026.10.1-beta.2", "2026.10.1-beta.10", "2026.10.1", "2026.10.1-2"]
    assert all(releases.is_newer(later, earlier) for earlier, later in pairwise(ordered))


@pytest.mark.parametrize(
    ("current", "wanted", "back"),
    [
        ("2026.9.6", "2026.9.5", True),
        ("2026.9.6-1", "2026.9.6", True),
        ("2026.10.1", "2026.9.35", True),
        ("2026.9.35", "2026.9.34", True),
        ("2026.9.33", "2026.9.8", False),
        ("2026.9.6", "2026.9.6", False),
    ],
)
def test_which_numbers_go_back(current, wanted, back):
    assert releases.goes_back(current, wanted) == back


@pytest.mark.parametrize(
    ("wanted", "fitting", "others"),
    [
        (">=24.16.0 <25 || >=26.1.0", "24.16.0 24.99.1 v26.1.0 30.0.0", "24.15.9 25.0.0 26.0.9"),
        ("^24.2 || ~22.3.1", "24.2.0 24.9.0 22.3.5", "25.0.0 24.1.9 22.4.0 22.3.0"),
        (">= 24 <= 24", "24.0.0 24.9.9", "23.9.9 25.0.0"),
        ("24.1.0 - 25", "24.1.0 25.9.0", "24.0.9 26.0.0"),
        ("24.x", "24.5.0", "25.0.0"),
    ],
)
def test_nodes_ranges(wanted, fitting, others):
    assert [one for one in f"{fitting} {others}".split() if releases.node_fits(one, wanted)] == fitting.split()


@pytest.mark.parametrize("version", releases.TESTED)
def test_a_shipped_lock_is_whole_and_has_all_that_we_write(version):
    release = Release(version)
    packages = json.loads(release.manifests["package-lock.json"])["packages"]
    assert packages["node_modules/openclaw"]["version"] == release.pin("@openclaw/discord")["version"] == version
    assert [path.name for path in (SHIPPED / version).rglob("*.json") if '"resolved"' in path.read_text()] == []
    assert version in (REPOSITORY / "docs/upgrading.md").read_text()
    assert {"exec", "browser"} < set(release.facts["tools"]) <= KNOWN
    agents = {"surfer": {"sandbox": {"browser": True, "installs": True}, "tools": {"elevated": {"discord": "1"}}}}
    gateway = {**VARIABLES["gw"], "openclaw_agents": VARIABLES["gw"]["openclaw_agents"] | agents}
    plans = sound(gateway, other=VARIABLES["other"], vps=VARIABLES["vps"])
    assert misfits(plans["gw"]["gateway"]["config"], release) == []


@pytest.mark.parametrize("version", [LATER, "2026.9.33", "2026.10.1-2", "2027.1.1-beta.1"])
def test_any_later_release_needs_a_lock_and_gets_one_warning(tmp_path, version):
    [problem] = planned(tmp_path, openclaw_version=version)[1]
    assert problem.startswith(f"openclaw_version: OpenClaw {version} has no lock.")
    assert "ansible-playbook -i INVENTORY clawfleet.sandbox.lock" in problem
    lock(tmp_path, version)
    gateway, problems, [warning] = planned(tmp_path, openclaw_version=version)
    assert (problems, gateway["config"]) == ([], planned(tmp_path)[0]["config"])
    assert f"{version} has not been tested" in warning


@pytest.mark.parametrize(
    ("version", "words"),
    [("2026.9.4", "too old"), ("2026.9.5-beta.1", "too old"), ("latest", "-e version=latest"), (2026.1, "in quotes")],
)
def test_what_is_no_usable_release(tmp_path, version, words):
    [problem] = planned(tmp_path, openclaw_version=version)[1]
    assert words in problem


def test_locks_can_be_elsewhere(tmp_path):
    lock(tmp_path / "up")
    assert planned(tmp_path, openclaw_version=LATER, openclaw_locks="up/locks")[1] == []


def test_a_node_that_the_release_does_not_support(tmp_path):
    lock(tmp_path, node=">=24.22.1 <25")
    [problem] = planned(tmp_path, openclaw_version=LATER)[1]
    assert problem.startswith(f"openclaw_node_version: OpenClaw {LATER} needs Node >=24.22.1 <25, not 24.16.0.")
    assert "openclaw_node_sha256" in problem
    assert planned(tmp_path, openclaw_version=LATER, openclaw_node_version="24.22.1")[1] == []


@pytest.mark.parametrize("name", ["package-lock.json", "release.json", "config-keys.json"])
@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n{}", '{"format": 2}'])
def test_a_damaged_or_newer_lock_is_named(tmp_path, name, text):
    (lock(tmp_path) / name).write_text(text)
    [problem] = planned(tmp_path, openclaw_version=LATER)[1]
    assert name in problem


def test_a_lock_that_was_checked_out_on_windows_is_the_same_lock(tmp_path):
    for path in lock(tmp_path).glob("*.json"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert planned(tmp_path, openclaw_version=LATER)[0] == planned(tmp_path)[0]


def test_retired_defaults_are_left_out(tmp_path):
    lock(tmp_path, without=["agents.defaults.heartbeat", "discovery.mdns", "channels.discord.joinIntro"])
    config = planned(tmp_path, openclaw_version=LATER, openclaw_agents=BOT)[0]["config"]
    expected = planned(tmp_path, openclaw_agents=BOT)[0]["config"]
    del expected["agents"]["defaults"]["heartbeat"], expected["discovery"], expected["channels"]["discord"]["joinIntro"]
    expected["channels"]["discord"]["streaming"] = {"mode": "off"}
    assert config == expected


@pytest.mark.parametrize(
    ("shape", "written"),
    [({"types": ["boolean"]}, False), ({"types": ["string"], "values": ["off"]}, "off"), ({"types": ["string"]}, None)],
)
def test_what_a_later_release_turns_on_is_off_if_it_takes_that(tmp_path, shape, written):
    def add(shapes):
        shapes["warm"], keys_at(shapes, ["agents", "defaults"])["promptCacheKeepWarm"] = shape, "warm"

    edit(lock(tmp_path) / "config-keys.json", add)
    gateway, problems, _warnings = planned(tmp_path, openclaw_version=LATER)
    assert (gateway["config"]["agents"]["defaults"].get("promptCacheKeepWarm"), problems) == (written, [])


def test_a_default_that_has_moved_to_a_plugin_follows_it(tmp_path):
    def move(shapes):
        keys_at(shapes, ["plugins", "entries"])["skill-workshop"] = "any"
        keys_at(shapes, ["meta", "migrations"])["skillWorkshopPlugin"] = "boolean"

    edit(lock(tmp_path, without=["skills.workshop"]) / "config-keys.json", move)
    config = planned(tmp_path, openclaw_version=LATER)[0]["config"]
    assert at(config, "plugins.entries.skill-workshop.config.autonomous.mode") == "off"
    assert (config["meta"], config.get("skills")) == ({"migrations": {"skillWorkshopPlugin": True}}, None)


@pytest.mark.parametrize(
    "key",
    [
        *("tools.codeMode", "tools.agentToAgent", "security.installPolicy", "commands.allowFrom"),
        *("agents.entries.*.sandbox.docker.network", "channels.defaults.botLoopProtection"),
    ],
)
def test_a_guard_that_is_gone_stops_the_plan(tmp_path, key):
    lock(tmp_path, without=[key])
    problems = planned(tmp_path, openclaw_version=LATER, openclaw_agents={**BOT, "clerk": {}})[1]
    assert sum(f"OpenClaw {LATER} no longer takes our {key}," in problem for problem in problems) == 1


def test_a_new_tool_is_denied_to_each_agent_that_does_not_name_it(tmp_path):
    lock(tmp_path, tools=["exec", "presence"])
    agents = {
        "main": {"sandbox": False, "tools": {"profile": "minimal"}},
        "scout": {},
        "admin": {"sandbox": False, "tools": {"also_allow": "presence"}},
        "spy": {"tools": {"also_allow": "presence"}},
    }
    gateway, _problems, warnings = planned(tmp_path, openclaw_version=LATER, openclaw_agents=agents)
    entries = gateway["config"]["agents"]["entries"]
    assert [name for name in agents if "presence" in entries[name]["tools"].get("deny", [])] == ["main", "scout"]
    assert [one.partition(":")[0] for one in warnings if "grants presence" in one] == ["openclaw_agents.spy.tools"]
