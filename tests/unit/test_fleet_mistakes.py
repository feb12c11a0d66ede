"""Each mistake in an inventory is reported with its host, its variable and a fix."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.problems import report_lines

from .support import PUBLIC_KEY, Data, nested, plan, problems, refusals, sound, with_scout

IN_AN_AGENT = [
    ("sandbx: {}", "sandbx", "Did you mean sandbox?"),
    ("sandbox: {workspaceAccess: ro}", "sandbox.workspaceAccess", "Did you mean workspace_access?"),
    ("sandbox: {user: '0:0'}", "sandbox.user", "sandbox.packages"),
    ("sandbox: {mode: nonmain}", "sandbox.mode", "Did you mean non-main?"),
    ("sandbox: maybe", "sandbox", "true or false"),
    ("sandbox: {memory: 1536}", "sandbox.memory", "1536m"),
    ("sandbox: {cpus: 0}", "sandbox.cpus", "from 0.01"),
    ("sandbox: {pids: 100.5}", "sandbox.pids", "whole number"),
    ("sandbox: {packages: ['jq; reboot']}", "sandbox.packages[0]", "Debian package"),
    ("sandbox: {packages: {jq: 1}}", "sandbox.packages.jq", "apt, npm, pip"),
    ("sandbox: {mounts: {jq: 1}}", "sandbox.mounts", "must be a list"),
    ("sandbox: {scope: shared}, vps: vps", "vps", "scope: shared"),
    ("sandbox: {scope: shared, egress: pypi.org}", "sandbox.egress", "scope: shared"),
    ("sandbox: false, vps: vps", "vps", "no sandbox"),
    ("sandbox: false, gateway_bridge: true", "gateway_bridge", "no sandbox"),
    ("vps: vsp", "vps", "Did you mean vps?"),
    ("vps: gw", "vps", "is no host of shared_vps"),
    ("vps: {address: 100.64.0.9, user: me}", "vps.host_key", "is missing"),
    ("vps: vps, config: {sandbox: {backend: ssh}}", "config.sandbox.backend", "has no bridges"),
    ("talks_to: scuot", "talks_to[0]", "Did you mean scout?"),
    ("talks_to: scout@vps", "talks_to[0]", "is no gateway"),
    ("discord: {guilds: home}", "discord.guilds[0]", "Add it to discord_guilds"),
    ("model: sonnet", "model", "provider/model"),
    ("model: {fallbacks: a/b}", "model.primary", "is missing"),
    ("identity: {name: no}", "identity.name", "quotes"),
    ("identity: Scout", "identity", "must be a mapping"),
    ("tools: {allow: []}", "tools.allow", "every tool"),
    ("tools: {allow: read, also_allow: exec}", "tools.also_allow", "Put those tools in allow"),
    ("workspace: /etc/scout", "workspace", "/etc"),
    ("workspace: /srv/../etc", "workspace", "absolute path"),
    ("workspace: /home/openclaw/.openclaw/scout", "workspace", "secrets"),
    ("config: {params: {temperature: .nan}}", "config.params.temperature", "JSON"),
]
ON_A_GATEWAY = [
    ("openclaw_prot: 1", "openclaw_prot", "Did you mean openclaw_port?"),
    ("tailscale_authkey: x", "tailscale_authkey", "Did you mean tailscale_auth_key?"),
    ("openclaw_user: root", "openclaw_user", "cannot be root"),
    ("openclaw_version: 1.0.0", "openclaw_version", "2026.9.6"),
    ("openclaw_port: 22022", "fleet_bridge_port", "clashes with openclaw_port"),
    ("ansible_port: '18789'", "openclaw_port", "clashes with ansible_port"),
    ("ufw_allow: [443, https]", "ufw_allow[1]", "443/tcp"),
    ("docker_network_pool: 172.17.8.0/24", "docker_network_pool", "Docker's default bridge"),
    ("docker_network_pool: 100.64.0.0/20", "docker_network_pool", "the tailnet"),
    ("docker_network_pool: 198.51.100.0/24", "docker_network_pool", "not private"),
    ("docker_network_pool: 10.0.0.0/29", "docker_network_pool", "no room"),
    ("docker_network_pool: fd00::/64", "docker_network_pool", "not an IPv4 range"),
    ("ansible_host: 10.213.1.1", "docker_network_pool", "10.213.1.1"),
    ("discord_guilds: {home: {id: 2.0e+17}}", "discord_guilds.home.id", "quotes"),
    ("discord_guilds: {home: }", "discord_guilds.home.id", "is missing"),
    ("openclaw_environment: {A-B: x}", "openclaw_environment.A-B", "variable's name"),
    ("openclaw_environment: {A: [x]}", "openclaw_environment.A", "must be text"),
    ("openclaw_config: {bindings: [{agentId: gone}]}", "openclaw_config.bindings[0]", "'gone'"),
    ("openclaw_config: {on: 1}", "openclaw_config", "quotes"),
    ("openclaw_config: {env: {vars: {1: a, '1': b}}}", "openclaw_config.env.vars.1", "twice"),
]
AMONG_AGENTS = [
    ("{Scout: {}, scout: {}}", "scout", "same OpenClaw id"),
    ("{a@b: {}}", "a@b", "holds @"),
    ("{a: {workspace: /srv/w}, b: {workspace: /srv/w, sandbox: false}}", "a.workspace", "outside a sandbox"),
    (
        "{a: {sandbox: {scope: shared}}, b: {sandbox: {scope: shared, workspace_access: rw}}}",
        "b.sandbox.workspace_access",
        "one container",
    ),
]
MISTAKES = [
    *((with_scout(entry), f"openclaw_agents.scout.{variable}", words) for entry, variable, words in IN_AN_AGENT),
    *((with_scout(rest=line), variable, words) for line, variable, words in ON_A_GATEWAY),
    *((f"openclaw_agents: {agents}", f"openclaw_agents.{name}", words) for agents, name, words in AMONG_AGENTS),
    ("{}", "openclaw_agents", "host_vars/gw.yml"),
    ("openclaw_agents:", "openclaw_agents", "openclaw_agents: {}"),
    ("openclaw_agents: [scout]", "openclaw_agents", "must be a mapping"),
]


@pytest.mark.parametrize(("variables", "variable", "words"), MISTAKES)
def test_one_mistake_gives_one_problem(variables: str, variable: str, words: str) -> None:
    [found] = problems(variables)
    assert (found.host, found.variable) == ("gw", variable)
    assert found.fix
    assert words in f"{found.what}. {found.fix}"


@pytest.mark.parametrize(
    ("variables", "variable"),
    [
        ("shared_vps_port: 22", "shared_vps_port"),
        ("shared_vps_workspace: /etc", "shared_vps_workspace"),
        ("fleet_name: theirs", "fleet_name"),
        ("shared_vps_guests: {ann: not-a-key}", "shared_vps_guests.ann.public_key"),
        (f"shared_vps_guests: {{ann: {PUBLIC_KEY}, Ann: {PUBLIC_KEY}}}", "shared_vps_guests.Ann"),
    ],
)
def test_mistakes_on_the_vps(variables: str, variable: str) -> None:
    assert [(found.host, found.variable) for found in problems(with_scout(), vps=variables)] == [("vps", variable)]


def test_all_mistakes_come_at_once_and_an_inherited_one_takes_one_line() -> None:
    shared = "ufw_ssh_from: tailnt"
    found = problems(with_scout("vps: vsp, modle: a/b", shared), other=shared, vps=shared)
    assert sorted(tuple(line.split(": ")[:2]) for line in report_lines(found)) == [
        ("gw", "openclaw_agents.scout.modle"),
        ("gw", "openclaw_agents.scout.vps"),
        ("gw, vps, other", "ufw_ssh_from"),
        ("other", "openclaw_agents"),
    ]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"openclaw_agents": {f"a{number}": {} for number in range(201)}}, "more than 200 entries"),
        ({"ufw_allow": list(range(1, 1002))}, "more than 1000 items"),
        ({"openclaw_config": nested(".".join("a" * 30), 1)}, "nested more than 24"),
        ({"openclaw_config": {"a": [[0] * 300] * 300}}, "more than 50000 values"),
        ({"openclaw_config": {"worktreeRoot": "x" * 70_000}}, "longer than 65536"),
    ],
)
def test_limits(variables: Data, words: str) -> None:
    [found] = problems({"openclaw_agents": {}, **variables})
    assert words in found.what


def test_a_yaml_anchor_that_holds_itself_is_refused() -> None:
    assert "nested" in refusals(with_scout(rest="openclaw_config: &loop {a: *loop}"))["openclaw_config"]


def test_the_largest_gateway_fits_the_default_pool() -> None:
    plans = sound({"openclaw_agents": {f"a{number}": {"vps": "vps"} for number in range(200)}})
    assert len({bridge["interface"] for bridge in plans["gw"]["gateway"]["bridges"]}) == 200


def test_a_non_main_agent_is_called_unsandboxed() -> None:
    [warning] = plan(with_scout("sandbox: {mode: non-main}"))[1].warnings
    assert "unsandboxed" in warning.fix
