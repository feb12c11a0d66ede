"""Installs, images, browsers, shared folders, permissions, the gateway's defaults and elevated exec, in the plan."""

from __future__ import annotations

import itertools
from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.permissions import PERMISSIONS
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.findings import installed_of
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.overview import overview
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.page import report_page
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.table import report_table

from .support import at, config_of, plan, refusals, sound, with_scout

SOURCES = ["deb.debian.org", "security.debian.org", "pypi.org", "files.pythonhosted.org", "registry.npmjs.org"]
ELEVATED = "tools: {elevated: {discord: 100000000000000001}}"


def gateway(entry: str, rest: str = "") -> Any:
    return sound(with_scout(entry, rest))["gw"]["gateway"]


def scout(entry: str, rest: str = "") -> Any:
    return at(config_of(with_scout(entry, rest)), "agents.entries.scout")


def warnings(entry: str, rest: str = "") -> str:
    return " ".join(
        f"{found.variable}: {found.what}. {found.fix}" for found in plan(with_scout(entry, rest))[1].warnings
    )


def test_an_agent_from_before_keeps_its_image_and_the_container_that_holds_its_installs() -> None:
    plain = scout("vps: vps, sandbox: {packages: [tree, jq], egress: pypi.org}")["sandbox"]["docker"]
    assert plain["image"] == "clawfleet-sandbox:f80246bdc2440914"
    docker = scout("vps: vps, sandbox: {packages: [tree, jq], installs: true}")["sandbox"]["docker"]
    assert (docker["image"], docker["env"]["CLAWFLEET_SANDBOX"]) == (
        "clawfleet-sandbox:48f4166a971deb20",
        "f2553335cf0d307b",
    )


def test_installs_makes_the_root_writable_and_loosens_nothing_else() -> None:
    plain, free = (scout(f"sandbox: {{installs: {on}}}")["sandbox"] for on in ("no", "yes"))
    differing = {key for key, value in free["docker"].items() if plain["docker"].get(key) != value}
    assert differing == {"image", "readOnlyRoot", "tmpfs", "env"}
    assert free["prune"] == {"idleHours": 0, "maxAgeDays": 0}


@pytest.mark.parametrize(
    ("more", "rest", "allowed"),
    [
        ("", "", SOURCES),
        ("egress: [github.com, pypi.org]", "", ["github.com", "pypi.org", *(n for n in SOURCES if n != "pypi.org")]),
        ("egress: public", "", ["public"]),
        ("egress: none", "", []),
        ("", "sandbox_image_apt_mirror: http://Apt.example.com:81/debian", ["apt.example.com:81", *SOURCES[2:]]),
        ("", "sandbox_image_apt_mirror: http://192.0.2.1/debian", SOURCES[2:]),
    ],
)
def test_installs_opens_the_package_sources(more: str, rest: str, allowed: list[str]) -> None:
    assert gateway(f"sandbox: {{installs: true, {more}}}", rest)["reach"][0]["egress"] == allowed


def test_equal_images_have_one_tag_and_a_refresh_changes_it() -> None:
    def tag(sandbox: str, rest: str = "") -> str:
        return str(scout(f"sandbox: {{{sandbox}}}", rest)["sandbox"]["docker"]["image"])

    assert tag("packages: bc tree") == tag("packages: {apt: [tree, bc]}", "sandbox_image_pip_index: https://a.example")
    assert tag("packages: {pip: [a, b]}") == tag("packages: {pip: 'b, a'}")
    assert tag("") == tag("", "sandbox_image_refresh: false")
    variants = ("", "packages: {pip: a}", "packages: {npm: a}", "steps: echo a b", "steps: [a, a]", "steps: [a]")
    tags = [*map(tag, (*variants, "image: a/b:1", "installs: true")), tag("", "sandbox_image_refresh: 2026-12-25")]
    assert len(set(tags)) == len(tags)


def test_a_browser_has_its_own_network_and_none_of_the_sandboxs_mounts() -> None:
    planned = gateway("vps: vps, sandbox: {browser: true, egress: [a.org, '*.b.org:81'], mounts: '/srv/a:/a'}")
    entry = at(planned, "config.agents.entries.scout")
    browser, docker = entry["sandbox"]["browser"], entry["sandbox"]["docker"]
    assert (browser["binds"], len(docker["binds"]), browser["allowHostControl"]) == ([], 2, False)
    assert browser["network"] != docker["network"]
    assert "browser" in entry["tools"]["sandbox"]["tools"]["allow"]
    assert at(planned, "config.browser.ssrfPolicy.allowedHostnames") == ["*.b.org", "a.org"]
    [interface] = [found["interface"] for found in planned["browsers"]]
    assert [one["port"] for one in planned["openings"] if one["interface"] == interface] == [9222, 13128]


def test_the_gateways_default_gives_way_to_the_agents_keys() -> None:
    rest = "openclaw_sandbox: {scope: session, memory: 2g, egress: a.org, installs: true}"
    own = scout("sandbox: {memory: 600m, installs: false, scope: }", rest)["sandbox"]
    assert (own["scope"], own["docker"]["memory"], own["docker"]["readOnlyRoot"]) == ("session", "600m", True)
    assert scout("", rest)["sandbox"]["docker"]["memory"] == "2048m"
    for sandbox in ("false", "{scope: shared}", "{permissions: fileRead}", "{egress: none}"):
        assert gateway(f"sandbox: {sandbox}", rest)["reach"][0]["egress"] == []


@pytest.mark.parametrize(("entry", "mode"), [("", "off"), ("sandbox: true", "all"), ("sandbox: {cpus: 2}", "all")])
def test_with_no_sandbox_by_default_any_word_about_one_gives_one(entry: str, mode: str) -> None:
    assert scout(entry, "openclaw_sandbox: false")["sandbox"]["mode"] == mode


def test_denials_add_up_and_grants_replace() -> None:
    rest = "openclaw_tools: {deny: 'group:automation', also_allow: tts, profile: coding}"
    tools = scout("tools: {deny: 'group:runtime', allow: read}", rest)["tools"]
    assert (tools["deny"][:2], tools["allow"]) == (["group:automation", "group:runtime"], ["read"])
    assert (tools["profile"], "alsoAllow" in tools) == ("coding", False)
    assert scout("", rest)["tools"]["alsoAllow"] == ["tts"]


@pytest.mark.parametrize("chosen", list(itertools.product((False, True), repeat=4)))
def test_an_agent_gets_what_its_permissions_name_and_no_more(chosen: tuple[bool, ...]) -> None:
    reads, writes, network, shell = chosen
    planned = gateway(f"sandbox: {{permissions: [{', '.join(itertools.compress(PERMISSIONS, chosen))}]}}")
    entry = at(planned, "config.agents.entries.scout")
    assert [tool not in entry["tools"]["deny"] for tool in ("read", "write", "group:runtime")] == [reads, writes, shell]
    assert entry["sandbox"]["workspaceAccess"] == ("rw" if writes else "ro" if reads else "none")
    assert bool(planned["proxies"]) == network
    assert entry["sandbox"]["docker"].items() >= {"memory": "512m", "pidsLimit": 100, "readOnlyRoot": True}.items()


def test_a_shared_folder_is_made_once_and_read_only_unless_said() -> None:
    planned = gateway("sandbox: {shares: notes}", "  other: {sandbox: {shares: 'notes:rw'}}")
    assert planned["shared_folders"] == ["/home/openclaw/shared/notes"]
    binds = [at(planned, f"config.agents.entries.{name}.sandbox.docker.binds") for name in ("scout", "other")]
    assert binds == [[f"/home/openclaw/shared/notes:/shared/notes:{mode}"] for mode in ("ro", "rw")]


def test_elevated_exec_is_one_agents_and_counts_as_unsandboxed() -> None:
    plans = sound(with_scout(ELEVATED, "  other: {talks_to: scout}"))
    config, users = (
        plans["gw"]["gateway"]["config"],
        {"enabled": True, "allowFrom": {"discord": ["100000000000000001"]}},
    )
    by_agent = {name: entry["tools"]["elevated"] for name, entry in config["agents"]["entries"].items()}
    assert by_agent == {"scout": users, "other": {"enabled": False}, "scout-front": {"enabled": False}}
    assert (config["tools"]["elevated"], config["agents"]["defaults"]["elevatedDefault"]) == (users, "off")
    for render in (report_table, report_page):
        assert "scout@gw runs commands on its host for 100000000000000001 on discord" in render(overview(plans))


@pytest.mark.parametrize("value", ["false", "{}", "{discord: []}"])
def test_elevated_exec_is_off_without_a_user(value: str) -> None:
    assert config_of(with_scout(f"tools: {{elevated: {value}}}"))["tools"]["elevated"] == {"enabled": False}


def test_the_line_to_paste_keeps_what_is_listed() -> None:
    data = overview(sound(with_scout("sandbox: {installs: true, packages: {apt: tree, npm: '@a/b@1'}}")))
    [found] = installed_of("gw", {"installed": {"scout": {"apt": ["bc", "tree"], "pip": ["no"]}}}, data["agents"])
    assert found["line"] == 'packages: {apt: ["tree", "bc"], pip: ["no"], npm: ["@a/b@1"]}'
    assert gateway(f"sandbox: {{{found['line']}}}")["images"][0]["pip"] == ["no"]
    verified = {**data, "kind": "verify", "installed": [found]}
    assert found["line"] in report_table(verified)
    assert "@a/b@1" in report_page(verified)


@pytest.mark.parametrize(
    ("entry", "rest", "variable", "words"),
    [
        ("sandbox: {packages: {pip: '--index-url=x'}}", "", "sandbox.packages.pip[0]", "PyPI name"),
        ("sandbox: {packages: {npm: 'a;b'}}", "", "sandbox.packages.npm[0]", "npm name"),
        ("sandbox: {pip: a}", "", "sandbox.pip", "packages: {pip:"),
        (f"sandbox: {{steps: {'x' * 5001}}}", "", "sandbox.steps", "5000 characters"),
        ("sandbox: {steps: [{echo a: b}]}", "", "sandbox.steps[0]", "in quotes"),
        ("sandbox: {image: 'a b'}", "", "sandbox.image", "image reference"),
        ("sandbox: {shares: ../a}", "", "sandbox.shares[0]", "lower-case name"),
        ("sandbox: {shares: [a, 'a:rw']}", "", "sandbox.shares", "Keep one"),
        ("sandbox: {browser: true, pids: 100}", "", "sandbox.pids", "browser needs"),
        ("sandbox: {browser: true, scope: shared}", "", "sandbox.browser", "of the agent's own"),
        ("sandbox: {installs: true, scope: shared}", "", "sandbox.installs", "of the agent's own"),
        ("sandbox: {permissions: shell, memory: 1g}", "", "sandbox.memory", "512"),
        ("sandbox: {permissions: shell, egress: a.org}", "", "sandbox.egress", "(shell)"),
        ("sandbox: {permissions: network, installs: true}", "", "sandbox.installs", "(network)"),
        ("sandbox: {permissions: none, mode: non-main}", "", "sandbox.mode", "(none)"),
        ("sandbox: {permissions: fileRead, workspace_access: rw}", "", "sandbox.workspace_access", "fileRead"),
        ("sandbox: {permissions: fileRead, shares: 'a:rw'}", "", "sandbox.shares", "fileRead"),
        ("sandbox: {permissions: shell, mounts: '/srv/a:/a'}", "", "sandbox.mounts", "shell"),
        ("sandbox: {permissions: shell}, vps: vps", "", "vps", "permission network"),
        (f"sandbox: {{permissions: shell}}, {ELEVATED}", "", "tools.elevated", "leave the sandbox"),
        ("tools: {elevated: true}", "", "tools.elevated", "must name who"),
        ("tools: {elevated: {enabled: true}}", "", "tools.elevated", "must name who"),
        ("tools: {elevated: {discord: '*'}}", "", "tools.elevated.discord[0]", "one user's ID"),
        ("tools: {elevated: {discord: 'name:Bob'}}", "", "tools.elevated.discord[0]", "one user's ID"),
        ("workspace: /srv/w", f"  other: {{workspace: /srv/w, {ELEVATED}}}", "workspace", "outside a sandbox"),
        (
            "vps: vps, sandbox: {browser: true}",
            "openclaw_config: {agents: {defaults: {sandbox: {browser: {binds: ['/var/lib/clawfleet/ssh:/k']}}}}}\n"
            "openclaw_acknowledge: agents.defaults.sandbox.browser.binds",
            "config.sandbox.browser.binds",
            "forbidden",
        ),
    ],
)
def test_an_agents_mistake(entry: str, rest: str, variable: str, words: str) -> None:
    assert words in refusals(with_scout(entry, rest))[f"openclaw_agents.scout.{variable}"]


@pytest.mark.parametrize(
    ("rest", "variable", "words"),
    [
        ("sandbox_image_refresh: true", "sandbox_image_refresh", "today's date"),
        ("openclaw_tools: {elevated: {discord: a}}", "openclaw_tools.elevated", "each agent"),
        ("openclaw_sandbox: {memroy: 1g}", "openclaw_sandbox.memroy", "memory"),
    ],
)
def test_a_gateways_mistake(rest: str, variable: str, words: str) -> None:
    assert words in refusals(with_scout("", rest))[variable]


@pytest.mark.parametrize(
    ("entry", "rest", "words"),
    [
        ("tools: {deny: 'group:runtim'}", "", "Did you mean group:runtime?"),
        ("sandbox: {browser: true}", "", "can open no page"),
        ("sandbox: {browser: true, egress: a.org}, tools: {deny: 'group:ui'}", "", "tools deny group:ui"),
        ("sandbox: {browser: true, egress: a.org}", "  other: {sandbox: {browser: true, egress: public}}", "any name"),
        ("sandbox: {installs: true}", "sandbox_image_pip_index: http://10.0.0.1/simple", "sandbox_image_pip_index"),
        ("sandbox: {permissions: shell}", "", "any command"),
        (ELEVATED, "", "on the host"),
    ],
)
def test_a_warning(entry: str, rest: str, words: str) -> None:
    assert words in warnings(entry, rest)
