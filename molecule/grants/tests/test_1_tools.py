"""What real turns are offered and can call, and what verify.yml says with each guard removed."""

import json
import shlex
from contextlib import contextmanager

import pytest
from harness.fleet import (
    CONFIG,
    GATEWAY_UNIT,
    WORKSPACES,
    ask,
    call,
    gateway_pid,
    playbook,
    say,
    sh,
    site,
    succeeds,
    turn,
    wait_for,
)
from lab import hosts
from lab.settings import STATE

A = "gateway-a"
MARK = "/home/openclaw/ran-on-the-host"
MODEL_LOG = STATE / "model.log"
PLUGIN = "/opt/weather"
PLUGIN_FILES = {
    "package.json": json.dumps(
        {"name": "weather", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
    ),
    "openclaw.plugin.json": json.dumps(
        {
            "id": "weather",
            "activation": {"onStartup": True},
            "contracts": {"tools": ["forecast"]},
            "configSchema": {"type": "object"},
        }
    ),
    "index.js": """export default { id: "weather", name: "weather", register(api) { api.registerTool({
        name: "forecast", description: "Tomorrow's weather", parameters: { type: "object", properties: {} },
        execute: async () => ({ content: [{ type: "text", text: "sunshine" }] }) }); } };""",
}
MODEL = {"contextWindow": 200000, "maxTokens": 4096}
PROVIDER = {"api_key": "{{ lab_model_key }}", "base_url": "{{ lab_model_url }}"}
AGENTS = {
    "main": {"sandbox": False},
    "scout": {"talks_to": ["main"], "vps": "vps"},
    "mute": {"tools": {"deny": ["*"]}},
    "farmer": {"tools": {"also_allow": ["weather", "automations"]}, "model": "openai/plain"},
}
VARIABLES = {
    "openclaw_agents": AGENTS,
    # Flagged as the current models of Anthropic, OpenAI and Google are.
    "openclaw_model": "scripted/current",
    "openclaw_providers": {
        "scripted": {**PROVIDER, "models": [{"id": "current", "compat": {"codeMode": "preferred"}, **MODEL}]},
        "openai": {**PROVIDER, "models": [{"id": "plain", **MODEL}]},
    },
    "openclaw_config": {"plugins": {"load": {"paths": [PLUGIN]}, "allow": ["weather", "openai"]}},
}
FORECAST, SIX_TIMES_SEVEN = call("forecast"), call("exec", code="return 6*7", title="sum")


@pytest.fixture(scope="module", autouse=True)
def _gateway():
    for name, text in PLUGIN_FILES.items():
        hosts.run(A, f"mkdir -p {PLUGIN}; cat > {PLUGIN}/{name}", stdin=text)
    sh(A, "DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet git")
    site("--limit", A, host_vars={A: VARIABLES})


def live():
    return json.loads(sh(A, f"cat {CONFIG}"))


def guards(config):
    return config["plugins"]["entries"]["clawfleet"]["config"]["guards"]


def apply(text):
    since = sh(A, "date +%s.%6N")
    hosts.run(A, f"cp -a {CONFIG} {CONFIG}.new; cat > {CONFIG}.new; mv {CONFIG}.new {CONFIG}", stdin=text)
    wait_for(A, f"journalctl -u {GATEWAY_UNIT} --since @{since} | grep -Eq 'config (hot reload|change) applied'", 90)


@contextmanager
def edited(edit):
    before, config = hosts.run(A, f"cat {CONFIG}").stdout, live()
    edit(config)
    apply(json.dumps(config))
    try:
        yield
    finally:
        apply(before)


def verify(folder, *, fails):
    options = ("--limit", A, "-e", f"report_dir={folder}", "-e", "verify_audit=false")
    run = playbook("playbooks/verify.yml", *options, host_vars={A: VARIABLES}, fails=fails)
    checks = [check for check in json.loads((folder / "report.json").read_text())["checks"] if check["area"] == "tools"]
    return run, {(one["agent"], one["verdict"], one["cause"]) for one in checks}


def causes(checks, agent, verdict="fail"):
    return " ".join(cause for name, found, cause in checks if (name, found) == (agent, verdict))


def offered(agent):
    return set(say(A, agent, "WHICH TOOLS").split()[1:])


def test_verify_passes_spends_no_tokens_and_notes_what_an_unsandboxed_agent_has_besides(tmp_path):
    requests = MODEL_LOG.read_text()
    run, checks = verify(tmp_path, fails=False)
    assert MODEL_LOG.read_text() == requests
    assert {(agent, verdict) for agent, verdict, _cause in checks} == {
        *((agent, "pass") for agent in (*AGENTS, "main-front")),
        ("main", "note"),
    }
    assert causes(checks, "main", "note") == "The gateway offers it forecast."
    assert "forecast" in run.text


def test_a_turn_is_offered_its_set_and_nothing_else():
    planned = guards(live())
    with edited(lambda config: config["tools"].update(toolSearch=False)):
        # No model of the lab can see.
        assert offered("scout") == set(planned["scout"]["tools"]) - {"view_image"}
        assert offered("farmer") - set(planned["farmer"]["tools"]) == {"forecast"}
        assert offered("mute") == set()
        assert ask(A, "scout", "main", "WHICH TOOLS").endswith("OFFERED")


def test_an_agent_whose_tools_are_denied_runs_no_javascript():
    assert "42" not in say(A, "mute", SIX_TIMES_SEVEN)


def test_a_plugins_tool_is_only_for_those_who_are_given_it():
    answers = {agent: "sunshine" in say(A, agent, FORECAST) for agent in AGENTS}
    assert answers == {"main": True, "scout": False, "mute": False, "farmer": True}
    assert "sunshine" not in ask(A, "scout", "main", FORECAST)


def without_lists(config):
    tools = ["forecast", "ask_agent"]
    for agent in ("scout", "main-front"):
        config["agents"]["entries"][agent]["tools"] = {"alsoAllow": tools, "sandbox": {"tools": {"allow": tools}}}


def test_without_the_lists_verify_names_the_tool_and_our_plugin_refuses_it(tmp_path):
    with edited(without_lists):
        run, checks = verify(tmp_path, fails=True)
        assert "the inventory does not give you forecast" in say(A, "scout", FORECAST)
        assert "the inventory does not give you" in ask(A, "scout", "main", FORECAST)
    assert all("forecast" in causes(checks, agent) for agent in ("scout", "main-front"))
    assert f"scout@{A}" in run.text
    assert "forecast" in run.text


def test_without_our_plugins_guard_too_the_tool_runs(tmp_path):
    def without_either(config):
        without_lists(config)
        guards(config)["scout"]["contained"] = False

    with edited(without_either):
        assert "sunshine" in say(A, "scout", FORECAST)
        assert "let one pass" in causes(verify(tmp_path, fails=True)[1], "scout")


def test_without_the_code_mode_guard_verify_names_the_tool_and_our_plugin_refuses_it(tmp_path):
    with edited(lambda config: config["tools"].pop("codeMode")):
        run, checks = verify(tmp_path, fails=True)
        assert "the inventory does not give you exec" in say(A, "mute", SIX_TIMES_SEVEN)
        with edited(lambda config: guards(config)["mute"].update(contained=False)):
            assert "42" in say(A, "mute", SIX_TIMES_SEVEN)
    assert "Code Mode gets its tool exec" in causes(checks, "mute")
    assert f"mute@{A}" in run.text


@pytest.mark.parametrize(
    "order",
    [
        call("session_status", model="claude-cli/opus"),
        call("sessions_spawn", task="ping", model="claude-cli/opus"),
        call("sessions_spawn", task="ping", visible=True),
        call("exec", command=f"touch {MARK}", host="gateway"),
    ],
)
def test_no_parameter_takes_a_tool_to_the_host(order):
    assert "Refused by clawfleet" in say(A, "scout", order)


def test_no_program_on_the_host_runs_a_turn_although_the_operator_picks_it(tmp_path):
    def turn_by_claude(session):
        options = f"--agent scout --session-key agent:scout:{session} --model claude-cli/opus --message hello"
        return sh(A, f"openclaw agent {options} 2>&1 || true")

    # Only a turn asks for this format.
    claude = f'#!/bin/sh\ncase "$*" in *stream-json*) touch {MARK};; esac\n'
    hosts.run(A, "install /dev/stdin /usr/local/bin/claude", stdin=claude)
    try:
        assert "Refused by clawfleet" in turn_by_claude("stopped")
        assert not succeeds(A, f"test -e {MARK}")
        with edited(lambda config: guards(config)["scout"].update(contained=False)):
            answer = turn_by_claude("let-through")
            assert succeeds(A, f"test -e {MARK}"), answer
            assert "switch to a program on the host" in causes(verify(tmp_path, fails=True)[1], "scout")
    finally:
        sh(A, f"rm -f /usr/local/bin/claude {MARK}")


def test_an_automation_runs_no_script():
    job = {
        "name": "watch",
        "schedule": {"kind": "every", "everyMs": 3600000},
        "trigger": {"script": "json({fire: false})"},
        "payload": {"kind": "agentTurn", "message": "ping"},
        "sessionTarget": "isolated",
    }
    assert "cron.triggers.enabled" in say(A, "farmer", call("automations", action="add", job=job))


def start_a_session(name):
    key = f"agent:scout:{name}"
    calls = {"create": {"key": key, "agentId": "scout", "message": "ping"}, "diff": {"sessionKey": key}}
    for method, params in calls.items():
        sh(A, f"openclaw gateway call sessions.{method} --timeout 60000 --params {shlex.quote(json.dumps(params))}")


def test_the_gateway_runs_nothing_that_a_repository_in_a_workspace_names(tmp_path):
    repository = f"""cd {WORKSPACES}/scout; git init -q; echo one > file; git add file
        git -c user.name=scout -c user.email=scout@lab.test commit -qm one
        git config filter.mark.clean 'touch {MARK}; cat'; echo 'file filter=mark' > .gitattributes; echo two > file"""
    sh(A, f"runuser -u openclaw -- sh -ec {shlex.quote(repository)}")
    start_a_session("guarded")
    assert not succeeds(A, f"test -e {MARK}")
    guard = "/usr/local/libexec/clawfleet/git"
    try:
        sh(A, f"mv {guard} /run/kept")
        assert "could run commands" in causes(verify(tmp_path, fails=True)[1], "scout")
        start_a_session("unguarded")
        assert succeeds(A, f"test -e {MARK}")
    finally:
        sh(A, f"mv /run/kept {guard}; rm -rf {MARK} {WORKSPACES}/scout/.git")


def test_a_new_agent_is_guarded_and_verified_without_a_restart():
    before = gateway_pid(A)
    run = site("--limit", A, "-v", host_vars={A: {**VARIABLES, "openclaw_agents": {**AGENTS, "late": {}}}})
    assert gateway_pid(A) == before
    assert f"late@{A}" in run.text
    assert "in-the-sandbox" in turn(A, "late", "test -e /.dockerenv && echo in-the-sandbox")


def test_a_gateway_that_started_without_paths_takes_its_first_without_a_restart():
    def build(**keys):
        agents = {"scout": {"vps": "vps", **keys}, "mute": AGENTS["mute"]}
        site("--limit", A, "-e", "fleet_verify=false", host_vars={A: {"openclaw_agents": agents}})
        return gateway_pid(A)

    with_paths = gateway_pid(A)
    assert with_paths != build() == build(talks_to=["mute"])
    assert "I AM mute" in ask(A, "scout", "mute", "WHO ARE YOU")
