"""Each agent's set of tools, what holds it to them, and what makes it count as unsandboxed."""

import pytest
import yaml

from .support import at, config_of, nested, plan, sound, with_scout

USUAL = [
    *("apply_patch", "edit", "exec", "ls", "memory_search", "process", "read", "session_status", "sessions_history"),
    *("sessions_list", "sessions_search", "sessions_send", "sessions_spawn", "sessions_yield", "subagents"),
    *("view_image", "write"),
]
GUARDS = "plugins.entries.clawfleet.config.guards"
NOTES = {"mcp": {"servers": {"notes": {"command": "notes-server"}, "docs": {"url": "https://docs.example.com"}}}}
CLAUDE = {"agentRuntime": {"id": "claude-cli"}}


def fleet(scout=None, raw=None, **variables):
    agents = {"scout": scout or {}, "asker": {"talks_to": "scout", "model": "lab/plain", "tools": {"allow": "read"}}}
    return {"openclaw_agents": agents, "openclaw_model": "anthropic/opus", "openclaw_config": raw or {}, **variables}


def planned(*arguments, **variables):
    plans, findings = plan(fleet(*arguments, **variables))
    assert findings.problems == []
    gateway = plans["gw"]["gateway"]
    return gateway["config"], gateway["reach"][1], " ".join(f"{one.variable} {one.what}" for one in findings.warnings)


def test_a_sandbox_gets_a_list_of_its_own_and_our_plugin_the_same():
    config = config_of(with_scout())
    assert at(config, "agents.entries.scout.tools.sandbox.tools") == {"allow": USUAL}
    assert at(config, f"{GUARDS}.scout") == {"tools": USUAL, "contained": True, "models": []}
    assert at(config, "tools.codeMode") is False
    assert at(config, "plugins.entries.clawfleet.hooks") == {"allowConversationAccess": True}
    assert at(config, "plugins.load.paths") == ["/opt/clawfleet/plugin"]


@pytest.mark.parametrize(
    ("tools", "wanted"),
    [
        ("{deny: '*'}", []),
        ("{profile: minimal}", ["session_status"]),
        ("{profile: minimal, also_allow: pdf}", ["pdf", "session_status"]),
        ("{allow: [Bash, write]}", ["apply_patch", "exec", "write"]),
        ("{allow: 'group:fs', deny: ['e*', apply-patch]}", ["ls", "read", "write"]),
        ("{allow: ['group:web', read]}", ["read"]),
        ("{allow: [read, terminal]}", ["read"]),
        ("{allow: ['*'], deny: ['group:sessions', 'group:fs']}", ["exec", "process", "view_image"]),
        ("{allow: [notes_find]}", ["notes_find"]),
    ],
)
def test_the_set_follows_openclaws_policies(tools, wanted):
    config = config_of(with_scout(f"tools: {tools}"))
    assert at(config, f"{GUARDS}.scout.tools") == wanted
    lists = {"allow": wanted} if wanted else {"allow": [], "deny": ["*"]}
    assert at(config, "agents.entries.scout.tools.sandbox.tools") == lists


def test_the_report_says_where_each_tool_runs():
    main, scout = sound({"openclaw_agents": {"main": {"sandbox": False}, "scout": {}}})["gw"]["gateway"]["reach"]
    assert [tool for tool, where in scout["tools"].items() if where == "sandbox"] == [*USUAL[:4], *USUAL[5:7], "write"]
    assert (set(main["tools"].values()), main["tools_exact"], scout["tools_exact"]) == ({"gateway"}, False, True)


@pytest.mark.parametrize(
    ("scout", "raw", "reason"),
    [
        ({"config": {"models": {"anthropic/opus": CLAUDE}}}, {}, "the claude-cli runtime"),
        ({"config": {"runtime": {"type": "acp"}}}, {}, "the acp runtime"),
        ({"model": {"primary": "lab/plain", "fallbacks": "claude-cli/opus"}}, {}, "the claude-cli runtime"),
        ({"config": {"subagents": {"model": "google-gemini-cli/pro"}}}, {}, "the google-gemini-cli runtime"),
        ({}, nested("agents.defaults.models", {"anthropic/*": CLAUDE}), "the claude-cli runtime"),
        ({}, nested("models.providers.anthropic", CLAUDE), "the claude-cli runtime"),
        ({"model": "openai/gpt"}, nested("plugins.entries.codex.enabled", True), "the codex runtime"),
        ({"config": nested("tools.codeMode", True)}, {}, "Code Mode"),
        ({"config": nested("tools.codeMode.enabled", "auto")}, {}, "Code Mode"),
        ({}, nested("agents.defaults.models", {"anthropic/opus": {"codeMode": True}}), "Code Mode"),
        ({"tools": {"also_allow": "group:automation"}}, {}, "the tool plugins"),
        ({"tools": {"also_allow": "cron"}}, nested("cron.triggers.enabled", True), "its automations"),
        ({"tools": {"also_allow": "bundle-mcp"}}, NOTES, "the MCP server notes"),
        ({"tools": {"also_allow": "notes__find"}}, NOTES, "the MCP server notes"),
        ({"config": nested("tools.sandbox.tools.allow", [])}, {}, "the tool plugins"),
    ],
)
def test_an_agent_that_can_run_code_on_the_host_counts_as_unsandboxed(scout, raw, reason):
    config, reach, warnings = planned(scout, raw)
    assert not reach["sandboxed"]
    assert reason in " ".join(reach["host_access"])
    assert "openclaw_agents.scout counts as unsandboxed" in warnings
    assert "asker counts" not in warnings
    assert [binding["agentId"] for binding in config["bindings"]] == ["scout-front"]
    assert not at(config, f"{GUARDS}.scout.contained")
    assert at(config, f"{GUARDS}.scout-front") == {"tools": [], "contained": True}


@pytest.mark.parametrize(
    ("scout", "raw"),
    [
        ({"model": "openai/gpt"}, {}),
        (
            {"config": nested("tools.codeMode", False)},
            nested("agents.defaults.models", {"anthropic/opus": {"codeMode": True}}),
        ),
        ({}, nested("tools.codeMode", {"enabled": True, "executor": "quickjs"})),
        ({}, nested("agents.defaults.models", {"anthropic/other": CLAUDE})),
        ({}, nested("tools.toolSearch.mode", "tools")),
        ({}, NOTES),
        ({"tools": {"also_allow": "docs__search"}}, NOTES),
        ({"tools": {"also_allow": "bundle-mcp", "deny": "notes__*"}}, NOTES),
        ({"tools": {"also_allow": ["group:sessions", "group:ui"]}}, {}),
    ],
)
def test_what_stays_within_the_sandbox_changes_nothing(scout, raw):
    config, reach, warnings = planned(scout, raw)
    assert (reach["sandboxed"], reach["host_access"], warnings) == (True, [], "")
    assert "scout-front" not in config["agents"]["entries"]


@pytest.mark.parametrize("other", [{"scout-front": {}}, {"x": {"workspace": "/home/openclaw/workspaces/scout-front"}}])
def test_a_front_that_a_released_fleet_did_not_have_gives_way(other):
    agents = fleet({"model": "claude-cli/opus"})["openclaw_agents"] | other
    config = planned(openclaw_agents=agents)[0]
    assert [binding["agentId"] for binding in config["bindings"]] == ["scout-front-2"]
    assert at(config, f"{GUARDS}.scout-front-2") == {"tools": [], "contained": True}


def test_tool_search_by_code_runs_on_the_host():
    assert planned({}, nested("tools.toolSearch", True))[1]["host_access"] == [
        "Tool Search runs its JavaScript on the host"
    ]


@pytest.mark.parametrize("scout", [{"model": "claude-cli/opus"}, {}])
def test_a_front_agent_gets_neither_the_runtime_nor_code_mode(scout):
    raw = {"tools": {"codeMode": True}, **nested("models.providers.anthropic", CLAUDE)}
    front = at(planned(scout, raw)[0], "agents.entries.scout-front")
    assert front["model"] == {"primary": "anthropic/opus", "fallbacks": []}
    assert front["models"] == {"anthropic/opus": {"agentRuntime": {"id": "openclaw"}}}
    assert front["tools"]["codeMode"] is False


def test_an_agent_can_choose_only_models_that_keep_it_contained():
    models = {"anthropic/haiku": {"alias": "fast"}, "anthropic/cli": CLAUDE, "anthropic/js": {"codeMode": True}}
    config = planned({}, nested("agents.defaults.models", models))[0]
    assert at(config, f"{GUARDS}.scout.models") == ["anthropic/haiku", "anthropic/opus", "fast"]


def test_triggers_are_off_where_a_sandboxed_agent_has_automations():
    assert at(planned({"tools": {"also_allow": "automations"}})[0], "cron.triggers.enabled") is False
    assert "cron" not in planned({"sandbox": False, "tools": {"also_allow": "automations"}})[0]


def test_a_grant_of_ours_does_not_displace_the_gateways():
    raw = {**nested("tools.sandbox.tools.alsoAllow", ["docs__search"]), **NOTES}
    config, reach, _warnings = planned({"talks_to": "asker"}, raw)
    assert {"ask_agent", "docs__search"} < set(at(config, "agents.entries.scout.tools.sandbox.tools.allow"))
    assert reach["mcp"] == ["docs"]


def test_an_open_ended_list_keeps_working_and_is_named():
    config, reach, warnings = planned({"tools": {"also_allow": "group:plugins", "deny": ["file_*", "dir_*"]}})
    assert "group:plugins" in at(config, f"{GUARDS}.scout.tools")
    assert "browser" in at(config, "agents.entries.scout.tools.sandbox.tools.deny")
    assert (reach["sandboxed"], reach["tools_exact"]) == (True, False)
    assert "has group:plugins in its sandbox's list" in warnings


def test_our_plugins_join_a_raw_allow_list():
    assert at(planned({}, nested("plugins.allow", ["anthropic"]))[0], "plugins.allow") == [
        "anthropic",
        "clawfleet",
        "a2a",
    ]


@pytest.mark.parametrize("plugins", ["{enabled: false}", "{deny: [clawfleet]}"])
def test_raw_config_that_turns_our_plugin_off_still_runs_and_is_named(plugins):
    plans, findings = plan(with_scout(rest=f"openclaw_config: {{plugins: {plugins}}}"))
    assert "clawfleet" not in at(plans, "gw.gateway.config.plugins.entries")
    assert [one.variable for one in findings.warnings] == ["openclaw_config.plugins"]


@pytest.mark.parametrize(
    ("entry", "key", "words"),
    [
        ("tools: {also_allow: web_fetch}", "agents.entries.scout.tools.web_fetch", "outside the sandbox's limits"),
        (
            "config: {sandbox: {docker: {env: {GH_TOKEN: abc}}}}",
            "agents.entries.scout.sandbox.docker.env.GH_TOKEN",
            "the agent could read",
        ),
    ],
)
def test_each_acknowledged_key_gets_a_warning(entry, key, words):
    plans, findings = plan(with_scout(entry, f"openclaw_acknowledge: [{key}]"))
    [warning] = findings.warnings
    assert plans
    assert words in warning.what
    assert "openclaw_acknowledge" in warning.fix


@pytest.mark.parametrize(
    ("sandbox", "wanted"),
    [
        ("{}", ["/tmp:size=512m", "/var/tmp:size=128m", "/run:size=32m"]),
        ("{memory: 32m}", ["/tmp:size=16m", "/var/tmp:size=4m", "/run:size=1m", "/dev/shm:size=4m"]),
        ("{installs: true}", []),
        ("{permissions: [fileRead], memory: 64m}", ["/tmp:size=32m"]),
    ],
)
def test_scratch_space_leaves_a_sandbox_room_to_run(sandbox, wanted):
    assert at(config_of(with_scout(f"sandbox: {sandbox}")), "agents.entries.scout.sandbox.docker.tmpfs") == wanted


def test_the_shared_sandbox_has_sized_scratch_space_and_raw_config_may_give_its_own():
    assert (
        at(config_of(with_scout("sandbox: {scope: shared}")), "agents.defaults.sandbox.docker.tmpfs")[0]
        == "/tmp:size=512m"
    )
    raw = yaml.safe_dump({"openclaw_config": nested("agents.defaults.sandbox.docker.tmpfs", ["/tmp"])})
    assert "tmpfs" not in at(config_of(with_scout(rest=raw)), "agents.entries.scout.sandbox.docker")
