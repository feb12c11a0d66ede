"""Our plugin's verdict on a call of a tool and on a turn, from its real code."""

import json
import shutil
import subprocess

import pytest

from .support import REPOSITORY, nested

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js 20 or later")
SCRIPT = """
const { keepToOwnTools } = await import(process.argv[1]);
const [config, event, agentId] = JSON.parse(process.argv[2]);
const pluginOf = async (tool) => ({ forecast: "weather", wipe: "cleaner" })[tool];
console.log(JSON.stringify((await keepToOwnTools(config, { params: {}, ...event }, { agentId }, pluginOf)) ?? null));
"""
TURN_SCRIPT = """
const { keepToOwnRuntime } = await import(process.argv[1]);
console.log(JSON.stringify(keepToOwnRuntime(...JSON.parse(process.argv[2]))));
"""
TOOLS = ["exec", "session_status", "sessions_spawn", "weather", "docs__*"]
GUARDS = {
    "scout": {"tools": TOOLS, "contained": True, "models": ["lab/model"]},
    "front": {"tools": [], "contained": True},
    "coder": {"tools": ["bundle-mcp"], "contained": True, "models": [], "codeMode": True},
    "main": {"tools": [], "contained": False},
}


def run(script, guards, *given):
    command = ["node", "--input-type=module", "-e", script, REPOSITORY / "roles/openclaw/files/plugin/guard.js"]
    arguments = json.dumps([nested("plugins.entries.clawfleet.config.guards", guards), *given])
    return json.loads(subprocess.run([*command, arguments], capture_output=True, check=True).stdout)


def verdict(agent, tool, guards=GUARDS, **event):
    return run(SCRIPT, guards, {"toolName": tool, **event}, agent)


@pytest.mark.parametrize(
    ("agent", "tool", "event"),
    [
        ("scout", "forecast", {}),
        ("scout", "docs__search", {}),
        ("scout", "tool_call", {}),
        ("scout", "session_status", {"params": {"model": "lab/model"}}),
        ("scout", "sessions_spawn", {"params": {"model": "", "visible": False}}),
        ("coder", "notes__find", {}),
        ("coder", "exec", {"toolKind": "code_mode_exec"}),
        ("main", "wipe", {}),
    ],
)
def test_what_the_plan_lists_passes(agent, tool, event):
    assert verdict(agent, tool, **event) is None


@pytest.mark.parametrize(
    ("agent", "tool", "event"),
    [
        ("scout", "wipe", {}),
        ("scout", "notes__find", {}),
        ("scout", "tool_search_code", {}),
        ("scout", "exec", {"toolKind": "code_mode_exec"}),
        ("scout", "exec", {"params": {"host": "gateway"}}),
        ("scout", "session_status", {"params": {"model": "claude-cli/opus"}}),
        ("scout", "sessions_spawn", {"params": {"visible": True}}),
        ("front", "tool_call", {}),
        ("stranger", "read", {}),
        ("constructor", "read", {}),
        (None, "read", {}),
    ],
)
def test_all_else_is_refused(agent, tool, event):
    assert verdict(agent, tool, **event)["block"] is True


def test_a_command_is_held_to_the_sandbox():
    assert verdict("scout", "exec", params={"command": "id"}) == {"params": {"command": "id", "host": "sandbox"}}


def test_a_config_that_a_failed_run_put_back_keeps_its_tools():
    assert verdict("scout", "read", guards=None) is None


@pytest.mark.parametrize(
    ("context", "outcome"),
    [
        ({"agentId": "scout", "modelProviderId": "lab"}, "pass"),
        ({"agentId": "scout"}, "block"),
        ({"agentId": "front"}, "block"),
        ({"agentId": "main"}, "pass"),
    ],
)
def test_only_openclaw_runs_a_contained_agents_turn(context, outcome):
    assert run(TURN_SCRIPT, GUARDS, context)["outcome"] == outcome
