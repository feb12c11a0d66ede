"""The report: its data, the page, the picture and the table."""

from __future__ import annotations

import json
import os
import re
import time
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.layout import lay_out
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.overview import overview
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.page import report_page
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.picture import report_picture
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.rows import AREAS, all_rows
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.table import report_table

from .support import REPOSITORY, Data, ansible, sound

GATEWAY = """
discord_guilds: {street: {id: "300000000000000002", shared: true}}
openclaw_agents:
  main: {sandbox: false, talks_to: [Scout]}
  Scout:
    sandbox: {egress: [pypi.org, "*.example.com:8443"]}
    vps: vps
    gateway_bridge: true
    talks_to: [main, clerk@west]
    discord: {token: x, guilds: [street]}
"""
WEST = f"""
openclaw_agents:
  clerk: {{vps: {{address: 100.64.0.9, user: guest, host_key: ssh-ed25519 AAAA{"C3Nz" * 16}}}}}
"""
HOSTILE = [
    "</title></text></style><script>alert(1)</script><img src=x>",
    "\" onload=\"x\" ' onload='x' &lt; ]]> <!--",
    "{{ 7 * 7 }} {% raw %}",
    "\x1b[2J\x9b0m\x07\x00\x7f\r\nFAIL forged\u2028\u202e\u200b\ud800\uffff",
    "W" * 100_000,
]


class Page(HTMLParser):
    def __init__(self, data: Data) -> None:
        super().__init__()
        self.shape: list[tuple[str, list[str]]] = []
        self.text = ""
        self.source = report_page(data)
        self.feed(self.source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.shape.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data: str) -> None:
        self.text += data

    def cells(self, name: str) -> list[str]:
        row = re.search(rf'<th scope="row">{name}\b.*?</tr>', self.source, re.S)
        assert row
        cells = re.findall(r"<td.*?</td>", row[0].replace("<wbr>", ""), re.S)
        return [" ".join(re.sub(r"<.*?>", " ", cell).split()) for cell in cells]


def check(verdict: str, area: str = "lan", **rest: str | None) -> Data:
    usual = {"host": "gw", "agent": "scout", "attempt": "connect", "expected": "blocked", "cause": None, "fix": None}
    return {**usual, "area": area, "verdict": verdict, **rest}


def denial(domain: str, count: int = 1, agent: str = "scout") -> Data:
    return {"host": "gw", "agent": agent, "domain": domain, "count": count, "line": f"egress: [{domain}]"}


def planned() -> Data:
    return overview(sound(GATEWAY, west=WEST))


def verified(*checks: Data, denied: list[Data] | None = None) -> Data:
    return {**planned(), "kind": "verify", "checks": list(checks), "denied": denied or []}


def table_row(data: Data, address: str) -> list[str]:
    return next(re.split(r"  +", line)[1:] for line in report_table(data).split("\n") if line.startswith(f"{address} "))


def test_the_overview_says_what_the_inventory_says() -> None:
    data = planned()
    assert json.loads(json.dumps(data)) == data
    assert (data["format"], data["kind"], data["checks"], data["denied"]) == (1, "plan", [], [])
    assert [tuple(host.values()) for host in data["hosts"]] == [
        ("gw", True, False),
        ("vps", False, True),
        ("west", True, False),
    ]
    main, scout, clerk = data["agents"]
    assert (main["sandboxed"], main["vps"], clerk["vps"], clerk["egress"]) == (False, None, "100.64.0.9", [])
    assert scout.pop("tools").items() >= {"exec": "sandbox", "ask_agent": "gateway"}.items()
    assert scout == {
        "tools_exact": True,
        "mcp": [],
        "host_access": [],
        "reads": [],
        "spawns": [],
        "mounts": [],
        "name": "Scout",
        "id": "scout",
        "gateway": "gw",
        "sandboxed": True,
        "egress": ["pypi.org", "*.example.com:8443"],
        "credential_hosts": [],
        "vps": "vps",
        "gateway_bridge": True,
        "installs": False,
        "browser": False,
        "packages": {"apt": [], "pip": [], "npm": []},
        "permissions": None,
        "shares": [],
        "elevated": {},
        "talks_to": [
            {"id": "main", "gateway": "gw", "fronted": True},
            {"id": "clerk", "gateway": "west", "fronted": False},
        ],
        "guilds": [{"channel": "Discord", "name": "street", "shared": True}],
        "facts": {"Its gateway's Docker": ["in full, which is as good as root"]},
        "ways_in": [
            {"channel": "discord", "account": "scout", "where": "shared guild street", "who": "members", "users": []}
            | {"strangers": True, "on_host": False},
            {"channel": "a2a", "account": "default", "where": "talks_to", "who": "agents", "users": ["main"]}
            | {"strangers": False, "on_host": False},
        ],
        "commands": {},
        "strangers": {"through": []},
    }


def test_an_agent_with_one_session_on_the_host_is_not_sandboxed() -> None:
    data = overview(sound("openclaw_agents: {half: {sandbox: {mode: non-main}}}"))
    assert Page(data).cells("half")[:6] == table_row(data, "half@gw") == ["all"] * 6
    assert ">not sandboxed<" in report_picture(data)


def test_the_matrix_of_a_plan() -> None:
    page = Page(planned())
    assert page.cells("Scout") == [
        *("bridge", "no", "no", "no", "pypi.org *.example.com:8443", "vps"),
        *("main (front) clerk@west", "street on Discord (shared)"),
    ]
    assert "No host was checked" in page.text
    assert table_row(planned(), "scout@gw") == ["bridge", "no", "no", "no", "2 domains", "vps"]


def test_a_cell_says_in_words_the_worst_that_its_own_checks_found() -> None:
    data = verified(
        *(check(verdict) for verdict in ("pass", "fail", "unproven")),
        *(check(verdict, "tailnet") for verdict in ("pass", "unproven")),
        *(check(verdict, "host") for verdict in ("note", "pass", "pass")),
        check("fail", "rules", host="vps", agent=None),
    )
    page = Page(data)
    assert page.cells("Scout")[:4] == [
        "bridge ✓ 2 passed",
        "no not checked",
        "plan: no ✕ 1 failed",
        "plan: no ? 1 unproven",
    ]
    assert page.cells("clerk")[2] == "no not checked"
    assert page.cells("vps")[6] == "Rules ✕ 1 failed"
    assert table_row(data, "scout@gw") == ["ok", "-", "FAIL", "?", *"------"]
    assert table_row(data, "vps") == [*"--------", "FAIL", "-"]


@pytest.mark.parametrize(
    ("checks", "title"),
    [
        ([check("pass"), check("note"), check("pass", host="west", agent="clerk")], "The fleet matches its plan"),
        ([check("pass")], "What was checked matches the plan"),
        ([check("pass"), check("unproven")], "1 check could not be proved"),
        ([check("fail"), check("unproven"), check("fail", host="gone", agent="gone")], "2 checks failed"),
        ([check("note")], "Nothing was proved"),
        ([], "Nothing was proved"),
    ],
)
def test_the_verdict_claims_no_more_than_was_proved(checks: list[Data], title: str) -> None:
    assert f"{title}</h1>" in report_page(verified(*checks))
    assert report_table(verified(*checks)).split("\n")[-1].startswith(title)


def test_failures_come_first_and_one_fault_is_told_once() -> None:
    fault = {"cause": "no fence", "fix": "run it again"}
    checks = [check("unproven", cause="no canary"), check("fail", **fault)]
    data = verified(*checks, check("fail", host="west", agent="clerk", **fault), denied=[denial("npmjs.org")])
    wanted = ("scout@gw, clerk@west", "no fence", "run it again", "no canary", "egress: [npmjs.org]")
    page = report_page(data).partition("<details")[0]
    for text in (page, report_table(data)):
        assert [text.count(part) for part in wanted] == [1] * len(wanted)
        assert sorted(wanted, key=text.index) == list(wanted)
    assert page.index("no canary") < page.index("<svg")


def test_a_note_is_printed_with_its_subject() -> None:
    noted = {"attempt": "its tools are as planned", "cause": "It also has acme_tool."}
    data = verified(check("pass"), check("note", "tools", agent="main", **noted))
    assert "NOTE main@gw\n  tools: its tools are as planned\n  cause: It also has acme_tool." in report_table(data)
    section = report_page(data).partition('id="notes"')[2].partition("</section>")[0]
    assert all(text in section for text in ("main@gw", *noted.values()))


VISITED = """
openclaw_agents:
  aide: {tools: {deny: ["*"]}}
  clerk: {model: claude-cli/opus}
  main: {sandbox: false, trusts: scout}
  scout:
    sandbox: {mounts: ["/srv/papers:/papers:ro"]}
    tools: {also_allow: [bundle-mcp]}
    talks_to: main
    reads: aide
    spawns: aide
openclaw_config:
  mcp: {servers: {docs: {url: "https://docs.example.com/mcp"}}}
  channels: {telegram: {dmPolicy: open, allowFrom: ["*"]}}
  bindings:
    - {agentId: scout, match: {channel: telegram}}
    - {agentId: main, match: {channel: telegram, peer: {kind: direct, id: "7"}}}
"""


@pytest.mark.parametrize(
    ("agent", "line"),
    [
        ("main", "! Can run code on the host: its commands are not kept in a sandbox"),
        ("main", "! Strangers can steer it through scout@gw"),
        ("main", "steered by: telegram, direct messages: 7"),
        ("main", "steered by: a2a, talks_to: scout"),
        ("main", "tools in the gateway: .*exec, .*"),
        ("main", "other tools: any that plugins add"),
        ("clerk", "! Can run code on the host: the claude-cli runtime .*"),
        ("clerk", "steered by: only the operator"),
        ("scout", "! Strangers can steer it"),
        ("scout", "steered by: telegram, direct messages: anyone"),
        ("scout", "chat commands: 7 on telegram"),
        ("scout", "tools in its sandbox: .*exec.*"),
        ("scout", "tools in the gateway: .*ask_agent.*"),
        ("scout", "MCP servers: docs"),
        ("scout", "reads: aide"),
        ("scout", "spawns: aide"),
        ("scout", "mounts: /srv/papers:/papers:ro"),
        ("aide", "steered by: tasks, spawns: scout"),
        ("aide", "tools: none"),
    ],
)
def test_who_can_steer_an_agent_and_what_it_has(agent: str, line: str) -> None:
    data = overview(sound(VISITED))
    block = report_table(data).partition(f"\n\n{agent}@gw\n")[2].partition("\n\n")[0]
    assert re.search(f"^  {line}$", block, re.M), block
    article = report_page(data).partition(f"<h3>{agent}@gw</h3>")[2].partition("</article>")[0]
    assert re.search(f">{line[2:] if line[0] == '!' else line.partition(': ')[2]}<", article)
    assert ("Can run code" in article) == (agent in ("main", "clerk"))


def test_a_discord_bots_direct_messages_are_shown() -> None:
    data = overview(sound('openclaw_agents: {scout: {discord: {token: x, dm_users: ["100000000000000001"]}}}'))
    for text in (report_table(data), report_page(data)):
        assert "discord (scout), direct messages: 100000000000000001" in text


def test_the_picture_joins_the_right_things() -> None:
    layout = lay_out(planned(), all_rows(planned()))
    names = {y: row.address.partition("@")[0] for row, y in layout.agents}
    assert {(names[found.start], names[found.end], found.fronted) for found in layout.messages} == {
        ("main", "scout", False),
        ("scout", "main", True),
        ("scout", "clerk", False),
    }
    assert len({found.lane for found in layout.messages}) == 2
    assert {(place.name, place.note): [names[y] for y in users] for place, _, users in layout.places} == {
        ("vps", "shared VPS"): ["scout"],
        ("100.64.0.9", "another owner's VPS"): ["clerk"],
        ("Internet", "any site"): ["main"],
        ("Internet", "listed domains only"): ["scout"],
        ("street", "Discord, shared"): ["scout"],
    }
    assert layout.left_out == {}


def filled_with(text: str) -> Data:
    agent = {"name": f"{text}!", "id": text, "gateway": text, "sandboxed": True, "egress": [text], "vps": text}
    agent |= {"gateway_bridge": False, "guilds": [{"channel": "Discord", "name": text, "shared": True}]}
    agent |= {"facts": {"ways out": [text]}, "credential_hosts": [text]}
    agent |= {"talks_to": [{"id": text, "gateway": f"{text}2", "fronted": False}]}
    agent |= {key: [text] for key in ("mcp", "host_access", "reads", "spawns", "mounts")}
    agent |= {"tools": {text: "gateway"}, "tools_exact": True, "elevated": {}, "commands": {text: [text]}}
    way = {"channel": text, "account": text, "where": text, "who": "listed", "users": [text], "on_host": False}
    agent |= {"ways_in": [way], "strangers": {"through": [text]}}
    found = {"host": text, "agent": text, "attempt": text, "cause": text, "fix": text}
    return {
        **verified(check("fail", **found), check("note", **found)),
        "fleet": text,
        "hosts": [{"name": text, "gateway": True, "vps": True}],
        "agents": [agent],
        "denied": [{"host": text, "agent": text, "domain": text, "count": 1, "line": text}],
    }


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_hostile_text_stays_text(text: str) -> None:
    data, harmless = filled_with(text), filled_with("harmless")
    page, table = Page(data), report_table(data)
    assert page.shape == Page(harmless).shape
    assert table.count("\n") == report_table(harmless).count("\n")
    for output, shown in ((page.source, page.text), (table, table)):
        assert output.replace("\n", "").isprintable()
        assert len(output.encode()) < 60_000
        assert (text[:200] if text.isprintable() else r"\x1b[2J") in shown
    ElementTree.fromstring(report_picture(data))


def test_a_look_alike_domain_is_shown_for_what_it_is() -> None:
    data = verified(denied=[denial("p\u0443pi.org")])
    for text in (report_page(data), report_table(data)):
        assert text.count(r"p\u0443pi.org") == 2


def test_one_agents_denials_do_not_hide_anothers() -> None:
    data = verified(denied=[*(denial(f"{n}.example", 9) for n in range(500)), denial("quiet.example", agent="main")])
    for text in (report_page(data), report_table(data)):
        assert "quiet.example" in text
        assert "490 more" in text


def test_the_page_runs_and_fetches_nothing() -> None:
    page = Page(verified(check("fail"), denied=[denial("https://example.com/")]))
    assert not {tag for tag, _ in page.shape} & {"script", "link", "img", "iframe", "object", "a"}
    assert not [name for _, names in page.shape for name in names if re.match("on|src|href|xlink", name)]
    assert not re.search(r"url\(|@import", page.source)
    assert "default-src 'none'" in page.source


@pytest.mark.parametrize("plans", [dict, lambda: sound("openclaw_agents: {}")])
def test_a_fleet_without_agents(plans: type[Data]) -> None:
    assert "0 agents" in report_page(overview(plans()))
    assert "0 agents" in report_table(overview(plans()))


def test_a_huge_fleet_is_summarised_and_its_last_agents_failure_still_shows() -> None:
    data, names = verified(), [f"g{n}" for n in range(1000)]
    scout = data["agents"][1]
    data["hosts"] = [{"name": name, "gateway": True, "vps": False} for name in names]
    data["agents"] = [
        {**scout, "name": f"{name}a{n}", "id": f"a{n}", "gateway": name, "vps": f"{name}.example"}
        | {"talks_to": [{"id": "a0", "gateway": "g0", "fronted": False}]}
        for name in names
        for n in range(10)
    ]
    places = [{"host": agent["gateway"], "agent": agent["id"]} for agent in data["agents"]]
    data["checks"] = [check("pass", area, **place) for place in places for area in AREAS]
    data["checks"] += [check("unproven", cause=str(place), **place) for place in places]
    data["checks"].append(check("fail", cause="the needle", **places[-1]))
    data["denied"] = [denial("example.com") | place for place in places]
    started = time.process_time()
    page, table = report_page(data), report_table(data)
    assert time.process_time() - started < 15
    assert len(page) < 1_500_000
    assert table.count("\n") < 700
    assert (page.count("the needle"), table.count("the needle")) == (2, 1)
    assert '<th scope="row">g999a9' in page
    assert "<title>g999a9</title>" in page
    assert "FAIL" in table_row(data, "a9@g999")
    for left_out in ("more agents", "more rows", "9,951 more checks", "9,900 more domains", "Not listed"):
        assert left_out in page


def test_the_example_has_a_report_and_the_readme_has_its_picture(tmp_path: Path) -> None:
    words = ("-i", REPOSITORY / "inventories/example", "-e", "ansible_ssh_executable=/bin/false")
    done = ansible("playbook", *words, REPOSITORY / "playbooks/plan.yml", home=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    picture = re.search(r"<svg.*</svg>\n", (tmp_path / "plan/report.html").read_text(encoding="utf-8"), re.S)
    assert picture
    kept = REPOSITORY / "docs/fleet.svg"
    if os.environ.get("UPDATE_PICTURE"):
        kept.write_text(picture[0], encoding="utf-8")
    advice = "docs/fleet.svg is out of date. Run: UPDATE_PICTURE=1 pytest tests/unit/test_report.py -k readme"
    assert kept.read_text(encoding="utf-8") == picture[0], advice
    assert "docs/fleet.svg" in (REPOSITORY / "README.md").read_text(encoding="utf-8")
