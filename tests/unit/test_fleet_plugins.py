"""Which plugins a gateway's plan has, and who gets their tools."""

from __future__ import annotations

import subprocess
import sys

import pytest
from ansible_collections.clawfleet.sandbox.plugins.filter.gateway_files import gateway_files
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.overview import overview
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.page import report_page
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.table import report_table

from .lock_support import LATER, lock, pin, planned
from .support import REPOSITORY, at, nested, sound

SLACK = {"channels": {"slack": {"dmPolicy": "disabled"}}}
GROQ = {"openclaw_model": "groq/llama"}


def ids(gateway):
    return [plugin["id"] for plugin in gateway["plugins"]]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, []),
        ({"openclaw_config": SLACK}, ["slack"]),
        ({"openclaw_config": nested("channels.telegram.dmPolicy", "disabled")}, []),
        ({"openclaw_config": nested("channels.slack.enabled", False)}, []),
        ({"openclaw_config": SLACK | nested("plugins.deny", ["slack"])}, []),
        ({"openclaw_config": nested("plugins.entries.discord.enabled", True)}, ["discord"]),
        ({"openclaw_config": nested("tools.web.search.provider", "brave")}, ["brave"]),
        ({"openclaw_config": nested("agents.defaults.imageModel.fallbacks", ["mistral/large"])}, ["mistral"]),
        ({"openclaw_providers": {"local": {"api_key": False}}}, []),
        ({"openclaw_config": nested("memory.search.provider", "local")}, ["llama-cpp"]),
        ({"openclaw_providers": {"deepseek": {"api_key": "x"}}}, ["deepseek"]),
        ({"openclaw_agents": {"a": {"model": {"primary": "x/y", "fallbacks": ["deepseek/chat"]}}}}, ["deepseek"]),
        ({"openclaw_plugins": "@openclaw/matrix, @openclaw/slack", "openclaw_config": SLACK}, ["matrix", "slack"]),
    ],
)
def test_a_channel_a_provider_or_a_search_brings_its_plugin(tmp_path, variables, expected):
    gateway, problems, warnings = planned(tmp_path, **variables)
    assert (ids(gateway), problems, [one for one in warnings if "lock" in one]) == (expected, [], [])
    assert all(at(gateway["config"], f"plugins.entries.{name}.enabled") for name in expected)


def test_a_listed_plugin_stands_in_for_the_usual_one_and_joins_an_allow_list(tmp_path):
    pin(tmp_path, "our-slack@2.0.0", channels=["slack"])
    raw = SLACK | nested("plugins.allow", ["anthropic"])
    gateway = planned(tmp_path, openclaw_plugins=["our-slack@2.0.0"], openclaw_config=raw)[0]
    assert ids(gateway) == ["our-slack"]
    assert at(gateway["config"], "plugins.allow") == ["anthropic", "our-slack", "clawfleet"]


@pytest.mark.parametrize(
    ("variables", "blamed", "fails"),
    [
        ({"openclaw_plugins": ["acme-notes@1.4.2"]}, "openclaw_plugins[0]", True),
        ({**GROQ, "openclaw_version": LATER}, "openclaw_model", True),
        (GROQ, "openclaw_model", False),
        (
            {"openclaw_config": {"channels": {"twitch": {}}}, "openclaw_version": LATER},
            "openclaw_config.channels.twitch",
            False,
        ),
    ],
)
def test_a_plugin_with_no_lock(tmp_path, variables, blamed, fails):
    lock(tmp_path)
    _gateway, problems, warnings = planned(tmp_path, **variables)
    [said] = [one for one in (problems if fails else warnings) if "has no lock" in one]
    assert said.startswith(f"{blamed}: needs the plugin ")
    assert "clawfleet.sandbox.lock" in said
    assert bool(problems) == fails


def test_an_upgrade_keeps_a_plugin_that_only_the_earlier_release_has_locked(tmp_path):
    pin(tmp_path, "groq", "2026.9.5")
    folder = tmp_path / "locks/2026.9.5.cfg/plugins"
    (folder / "groq.json").rename(folder / "@openclaw+groq-provider.json")
    gateway, _problems, [warning] = planned(tmp_path, **GROQ)
    assert (ids(gateway), "so it stays at 1.0.0" in warning) == (["groq"], True)


def test_two_plugins_with_one_id_are_refused(tmp_path):
    pin(tmp_path, "other", id="slack")
    [problem] = planned(tmp_path, openclaw_plugins=["@openclaw/slack", "other"])[1]
    assert "whose id slack another plugin has" in problem


@pytest.mark.parametrize("spec", ["a@^1.0", "../a", "git+https://example.org/a", "A", "-a", "a;b", "@a"])
def test_only_a_package_with_an_exact_version_or_a_tag_is_taken(tmp_path, spec):
    [problem] = planned(tmp_path, openclaw_plugins=[spec])[1]
    assert "is not an npm package's name" in problem


def test_a_plugin_in_two_versions_and_a_damaged_pin_are_refused(tmp_path):
    pin(tmp_path, "a@2.0.0")
    assert planned(tmp_path, openclaw_plugins=["a@1.0.0", "a@2.0.0"])[1] == [
        "openclaw_plugins[1]: lists a a second time. Keep one."
    ]
    (tmp_path / "locks/2026.9.6.cfg/plugins/b.json").write_text('{"format": 1}')
    assert "b.json is damaged" in planned(tmp_path, openclaw_plugins=["b"])[1][0]


def test_a_plugins_tools_go_only_to_agents_that_name_them_or_it(tmp_path):
    pin(tmp_path, "notes", tools=["note_add", "note_drop"])
    grants = {"none": [], "one": ["note_add"], "whole": ["notes"], "pattern": ["note_*"], "all": ["group:plugins"]}
    agents = {name: {"sandbox": False, "tools": {"also_allow": tools, "deny": "tts"}} for name, tools in grants.items()}
    entries = at(planned(tmp_path, openclaw_plugins=["notes"], openclaw_agents=agents)[0], "config.agents.entries")
    denied = {name: entries[name]["tools"]["deny"] for name in grants}
    assert denied == {name: ["tts"] for name in grants} | {
        "none": ["tts", "note_add", "note_drop"],
        "one": ["tts", "note_drop"],
    }


def test_a_listed_plugin_that_runs_turns_on_the_host_counts(tmp_path):
    pin(tmp_path, "codex")
    [scout] = planned(tmp_path, openclaw_plugins=["codex"], openclaw_model="openai/gpt")[0]["reach"]
    assert scout["host_access"] == ["the codex runtime runs its own tools on the host"]


def test_the_gateway_installs_no_plugin_unless_raw_config_has_a_policy_of_its_own(tmp_path):
    policy = at(planned(tmp_path)[0], "config.security.installPolicy")
    assert (policy["enabled"], policy["targets"], '"block"' in policy["exec"]["args"][0]) == (True, ["plugin"], True)
    gateway, _problems, [warning] = planned(tmp_path, openclaw_config=nested("security.installPolicy.enabled", False))
    assert at(gateway, "config.security.installPolicy") == {"enabled": False}
    assert "takes the place of ours" in warning


def test_another_memory_plugin_goes_without_our_default_for_the_usual_one(tmp_path):
    raws = ({}, nested("plugins.slots.memory", "none"))
    entries = [at(planned(tmp_path, openclaw_config=raw)[0], "config.plugins.entries") for raw in raws]
    assert ["memory-core" in found for found in entries] == [True, False]


def test_the_report_lists_each_plugin(tmp_path):
    pin(tmp_path, "notes", tools=["<b>"])
    given = {"inventory_dir": str(tmp_path), "openclaw_agents": {}, "openclaw_plugins": ["notes"]}
    data = overview(sound(given, other=given))
    assert "notes 1.0.0 on gw, other, with the tools <b>" in report_table(data)
    assert "notes 1.0.0 on gw, other, with the tools &lt;b&gt;" in report_page(data)


def test_the_role_alone_has_locks_and_plugins_too(tmp_path):
    lock(tmp_path, without=["agents.defaults.heartbeat"])
    files = gateway_files({"inventory_dir": str(tmp_path), "openclaw_version": LATER, "openclaw_config": SLACK}, "gw")
    assert [package["name"] for package in files["plugin_packages"]] == ["@openclaw/slack"]
    assert "heartbeat" not in str(files["config"])
    pin(tmp_path, "notes", tools=["note_add"])
    files = gateway_files({"inventory_dir": str(tmp_path), "openclaw_plugins": ["notes"]}, "gw")
    assert at(files["config"], "tools.deny") == ["note_add"]


def test_loading_the_filters_does_not_load_the_planner():
    filters = REPOSITORY.glob("plugins/filter/*.py")
    names = [f"ansible_collections.clawfleet.sandbox.plugins.filter.{path.stem}" for path in filters]
    script = f"import sys, {', '.join(names)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=REPOSITORY / "collections", text=True).split()
    assert [name for name in loaded if name.endswith(("filter.gateway_files", "_plan.config"))] == [
        gateway_files.__module__
    ]
