"""What the plan makes of an agent's `mcp`."""

from __future__ import annotations

import re

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.mcp_server import NAME
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.mcp_names import tool_prefix
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import mcp_servers

from .support import SECRET, at, config_of, plan, refusals, sound, with_scout

FLEET = """
openclaw_secrets: {notes: one, docs: two, both: three}
openclaw_agents:
  scout:
    sandbox: {egress: [example.com], memory: 256m, cpus: 0.5, pids: 64, env: {A: {from_secret: both}}}
    mcp:
      notes: {command: notes, args: [-v, -v, 80, ''], env: {TOKEN: {from_secret: notes}, B: {from_secret: both}}}
      docs: {url: "https://docs.example.com/k/mcp", headers: {Authorization: {from_secret: docs}},
             tools: [find], timeout: 9}
  writer: {tools: {also_allow: [bundle-mcp]}, mcp: {notes: {command: diary}}}
  main: {sandbox: off, config: {tools: {deny: [tts]}}}
"""


@pytest.fixture(scope="module")
def gateway():
    return sound(FLEET)["gw"]["gateway"]


def test_openclaw_only_relays_a_command_and_calls_a_url_itself(gateway):
    servers = gateway["config"]["mcp"]["servers"]
    assert servers["scout_notes"] == {
        "command": "/usr/bin/socat",
        "args": ["STDIO", "UNIX-CONNECT:/run/clawfleet-mcp/scout_notes.sock"],
    }
    assert servers["scout_docs"] == {
        "url": "https://docs.example.com/k/mcp",
        "transport": "streamable-http",
        "headers": {"Authorization": {"source": "file", "provider": "clawfleet", "id": "/secret.docs"}},
        "toolFilter": {"include": ["find"]},
        "requestTimeoutMs": 9000,
    }
    assert gateway["config"]["mcp"]["sessionIdleTtlMs"] == 300_000


def test_each_server_is_its_agents_and_is_denied_to_all_others(gateway):
    entries = gateway["config"]["agents"]["entries"]
    denied = {name: {tool for tool in entry["tools"]["deny"] if "__" in tool} for name, entry in entries.items()}
    own = {"scout_notes__*", "scout_docs__*"}
    assert denied == {"scout": {"writer_notes__*"}, "writer": own, "main": {*own, "writer_notes__*"}}
    assert "tts" in entries["main"]["tools"]["deny"]
    assert own <= set(at(entries, "scout.tools.sandbox.tools.allow"))
    reach = {one["id"]: (one["mcp"], one["sandboxed"], one["tools_exact"]) for one in gateway["reach"]}
    assert reach == {
        "scout": (["scout_docs", "scout_notes"], True, True),
        "writer": (["writer_notes"], True, True),
        "main": ([], False, False),
    }
    assert at(gateway, "config.plugins.entries.clawfleet.config.guards.writer.mcp") == ["writer_notes"]


def test_a_container_has_its_agents_image_limits_and_egress(gateway):
    reports = lambda *_: {"networks": {"scout": {"address": "10.213.0.1"}}}  # noqa: E731
    scout, writer = mcp_servers.servers({"gateway": gateway}, "gw", reports)
    assert scout["image"] == at(gateway, "config.agents.entries.scout.sandbox.docker.image")
    assert [scout[key] for key in ("network", "memory", "cpus", "pids")] == ["clawfleet-scout", 2**28, 0.5, 64]
    assert scout["args"] == ["-v", "-v", "80", ""]
    assert scout["env"]["https_proxy"] == "http://10.213.0.1:13128"
    assert scout["env"]["TOKEN"] == {"secret": "secret.notes"}
    assert "A" not in scout["env"]
    assert (writer["network"], writer["env"]) == ("none", {})


def test_the_gateway_does_not_get_a_secret_that_only_a_container_uses(gateway):
    assert mcp_servers.withheld(gateway) == ["secret.notes"]


def test_a_url_is_reported_as_a_way_out_without_its_path(gateway):
    facts = {one["id"]: one["facts"].get("MCP ways out") for one in gateway["reach"]}
    way = "scout_docs: the gateway sends its calls to docs.example.com, outside the agent's egress"
    assert facts == {"scout": [way], "writer": None, "main": None}


def test_a_server_changes_neither_the_image_nor_the_sandbox():
    before, after = (sound(with_scout(entry))["gw"]["gateway"] for entry in ("", "mcp: {a: {command: b}}"))
    assert before["sandboxes"] == after["sandboxes"]
    assert "mcp" not in before["config"]


def test_names_stay_apart_and_openclaw_changes_none():
    agents = ["a", "a-b", "a_b", "a_", "a__b", "9", "mcp-9", "x" * 64, "x" * 63, "研究"]
    servers = ["c", "C", "b-c", "b_c", "b", "b__c", "7", "y" * 64, "y" * 63]
    mcp = {name: {"url": "https://example.com"} for name in servers}
    names = list(config_of({"openclaw_agents": {agent: {"mcp": mcp} for agent in agents}})["mcp"]["servers"])
    assert len(names) == len(agents) * len(servers)
    assert all(NAME.matches(name) and tool_prefix(name) == name and not re.search("__|_$", name) for name in names)


@pytest.mark.parametrize("raw", ["scout_notes", "Scout_Notes", "' scout_notes'", "scout_notes_", "scout_notes__x"])
def test_a_raw_server_may_not_share_the_names_of_an_agents(raw):
    rest = f"openclaw_config: {{mcp: {{servers: {{{raw}: {{url: 'https://example.com'}}}}}}}}"
    assert "would share its tools' names" in "".join(refusals(with_scout("mcp: {notes: {command: a}}", rest)).values())


def test_a_raw_command_is_known_by_the_name_that_openclaw_gives_it():
    rest = "openclaw_config: {mcp: {servers: {My Notes: {command: notes}}}}"
    entry = "config: {tools: {sandbox: {tools: {alsoAllow: ['my-notes__*']}}}}"
    assert not sound(with_scout(entry, rest))["gw"]["gateway"]["reach"][0]["sandboxed"]
    denied = "tools: {also_allow: [bundle-mcp], deny: ['my-notes__*']}"
    assert sound(with_scout(denied, rest))["gw"]["gateway"]["reach"][0]["sandboxed"]


def test_the_gateways_grant_of_all_servers_outlasts_a_path_and_a_server():
    config = config_of(
        """
        openclaw_agents: {scout: {talks_to: [other], mcp: {notes: {command: a}}}, other: {}}
        openclaw_config: {tools: {sandbox: {tools: {alsoAllow: [bundle-mcp]}}}}
        """
    )
    assert {"bundle-mcp", "ask_agent"} <= set(at(config, "agents.entries.scout.tools.sandbox.tools.allow"))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("tools: {deny: [bundle-mcp]}", "is of no use"),
        ("gateway_bridge: true, sandbox: {egress: public}", "can reach the gateway's port"),
    ],
)
def test_a_server_that_is_not_what_it_seems_gets_a_warning(entry, words):
    _plans, findings = plan(with_scout(f"mcp: {{notes: {{command: a}}}}, {entry}"))
    assert [words in one.what for one in findings.warnings if one.variable.endswith("mcp.notes")] == [True]


@pytest.mark.parametrize(
    ("egress", "asked", "given"),
    [("none", [None] * 5, [4] * 5), ("public", [None] * 2, [4, 4]), ("public", [6, None, None], [6, 2, 2])],
)
def test_servers_on_a_network_share_its_addresses(egress, asked, given):
    mcp = {f"s{index}": {"command": "a", "sessions": count} for index, count in enumerate(asked)}
    found = sound({"openclaw_agents": {"scout": {"sandbox": {"egress": egress}, "mcp": mcp}}})["gw"]["gateway"]["mcp"]
    assert [server["sessions"] for server in found] == given


@pytest.mark.parametrize(
    ("server", "rest", "key", "words"),
    [
        ("{}", "", ".a", "either a command or a url"),
        ("{command: a, url: 'https://example.com'}", "", ".a", "either a command or a url"),
        ("{command: npx -y notes}", "", ".a.command", "the rest in args"),
        ("{command: a, args: --stdio}", "", ".a.args", "must be a list"),
        ("{command: a, args: [3.10]}", "", ".a.args[0]", "in quotes"),
        ("{command: a, args: [{from_secret: x}]}", "", ".a.args", "Pass it in env"),
        ("{command: a, headers: {}}", "", ".a.headers", "goes with a url"),
        (f"{{command: a, env: {{TOKEN: {SECRET}}}}}", "", ".a.env.TOKEN", "from_secret"),
        ("{command: a, env: {A: {from_secret: x}}}", "", ".a.env.A.from_secret", "names nothing"),
        ("{command: a, env: {HTTPS_PROXY: b}}", "", ".a.env.HTTPS_PROXY", "sandbox.egress"),
        (f"{{url: 'https://example.com/?key={SECRET}'}}", "", ".a.url", "from_secret"),
        (f"{{url: 'https://a.example', headers: {{X-Api-Key: {SECRET}}}}}", "", ".a.headers.X-Api-Key", "from_secret"),
        ("{command: a}", "sandbox: off", ".a.command", "this agent has none"),
        ("{command: a}", "sandbox: {scope: shared}", ".a.command", "this agent has none"),
        ("{command: a, sessions: 11}", "sandbox: {egress: public}", "", "has room for 10"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(server, rest, key, words):
    found = refusals(with_scout(f"mcp: {{a: {server}}}, {rest}"))
    assert words in found[f"openclaw_agents.scout.mcp{key}"]
    assert SECRET not in repr(found)
