"""What holds for any inventory."""

from __future__ import annotations

import copy
import functools
import json
import operator
import re
import shlex
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.config_diff import leaves
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory import agent_schema, settings
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.problems import report_lines
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.review import host_files, review_files
from hypothesis import example, given
from hypothesis import strategies as st

from .hostile import SPECIAL, TEXTS, examples
from .support import PUBLIC_KEY, Data, config_of, nested, plan, sound

FULL = dict.fromkeys([*settings.ALL, *settings.CONNECTION]) | yaml.safe_load(f"""
openclaw_model: {{primary: acme/big, fallbacks: [acme/small]}}
openclaw_providers: {{acme: {{api_key: x, base_url: 'http://acme.example', models: [big, {{id: small}}]}}}}
openclaw_secrets: {{search: x}}
openclaw_environment: {{TZ: UTC, SEARCH_KEY: {{from_secret: search}}}}
openclaw_config: {{bindings: [{{agentId: scout}}]}}
discord_guilds: {{home: {{id: 200000000000000001, users: [100000000000000001]}}}}
shared_vps_guests: {{ann: {{public_key: {PUBLIC_KEY}, source: 100.64.0.9}}}}
sandbox_image_base: debian:trixie-slim
sandbox_image_apt_mirror: http://mirror.example/debian
sandbox_image_pip_index: http://mirror.example/simple
sandbox_image_npm_registry: http://mirror.example/npm
sandbox_image_refresh: first
openclaw_home: /home/openclaw
openclaw_agents:
  main: {{sandbox: false, identity: {{name: Main}}, talks_to: [scout], discord: {{token: x, guilds: [home]}}}}
  pool: {{sandbox: {{scope: shared}}, soul: Be kind.}}
  away: {{vps: {{address: 100.64.0.9, user: me, host_key: {PUBLIC_KEY}}}, workspace: /srv/away}}
  maker:
    sandbox:
      {{installs: true, browser: true, shares: [notes], steps: [make], packages: {{pip: [httpx], npm: [tsx]}}}}
  guest: {{sandbox: {{image: 'own:1', permissions: [fileRead]}}}}
  scout:
    identity: {{name: Scout}}
    sandbox: {{memory: 1g, cpus: 1, packages: [tree], mounts: ['/srv/data:/data'], egress: [a.example]}}
    tools: {{allow: [read]}}
    vps: vps
    gateway_bridge: true
    config: {{}}
""")
# So that a key that is added later gets its share of junk.
_SCOUT = FULL["openclaw_agents"]["scout"]
_SCOUT |= dict.fromkeys(agent_schema.AGENT.keys() - _SCOUT.keys())
_SCOUT["sandbox"] |= dict.fromkeys(agent_schema.SANDBOX.keys() - _SCOUT["sandbox"].keys())
WORDS = st.sampled_from(["", " ", "vps", "scout", "shared", "off", "from_secret", "id", "mode", "/srv", "\ud83d", "\0"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | WORDS | st.text(max_size=8)
JUNK = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | SCALARS, inner, max_size=3),
    max_leaves=5,
)


def spots(data: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    for key, inner in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield (*path, key)
        yield from spots(inner, (*path, key))


def with_value(path: tuple[Any, ...], value: object) -> Data:
    parent = variables = copy.deepcopy(FULL)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return variables


def assert_problems_or_plan(variables: Data) -> None:
    plans, findings = plan(variables, vps=variables, need_secrets=True)
    assert bool(plans) != bool(findings.problems)
    assert all(found.host and found.variable and found.fix for found in findings.problems)
    # Encoding fails on half a surrogate pair, and allow_nan on what JSON cannot hold.
    texts = [text for found in plans.values() for text in host_files(found).values()]
    assert json.dumps([plans, texts, report_lines(findings.problems)], allow_nan=False, ensure_ascii=False).encode()


def test_the_inventory_that_junk_goes_into_is_sound() -> None:
    assert sound(FULL, vps=FULL, need_secrets=True)


@examples(400)
@given(st.sampled_from(sorted(spots(FULL), key=str)), JUNK)
def test_junk_anywhere_gives_problems_or_a_plan(path: tuple[Any, ...], junk: object) -> None:
    assert_problems_or_plan(with_value(path, junk))


def tags(page: str) -> set[str]:
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attrs: found.update([tag, *(f"{tag} {name}" for name, _ in attrs)])
    parser.feed(page)
    return found


def structure(name: str, text: str) -> object:
    """What a file's reader would act on, without the words."""
    if name.endswith(".json"):
        return type(json.loads(text))
    if name.endswith(".html"):
        return tags(text)
    if name.endswith(".md"):
        return [line[:2] for line in text.splitlines()]
    # An instruction in JSON holds the operator's own script, and only has to stay one instruction.
    lines = [f"RUN {len(json.loads(line[4:]))}" if line.startswith("RUN [") else line for line in text.splitlines()]
    words = [list(shlex.shlex(line, punctuation_chars=True)) for line in lines if line[:1] != "#"]
    operators = [[line[:1], *(word for word in line if re.fullmatch(r"[();<>|&{}]+", word))] for line in words]
    return operators, [line.count("$") + line.count("`") for line in lines]


WORDY = {
    path: value
    for path in sorted(spots(FULL), key=str)
    if isinstance(value := functools.reduce(operator.getitem, path, FULL), str)
}


def assert_stays_text(variables: Data, harmless: Data) -> None:
    if plans := plan(variables, vps=variables)[0]:
        ours, plain = review_files(plans, {}), review_files(sound(harmless, vps=harmless), {})
        assert [structure(*file) for file in ours.items()] == [structure(*file) for file in plain.items()]


@examples(40)
@given(st.sampled_from(list(WORDY)), TEXTS, st.integers(0, 30))
@example(("openclaw_agents", "scout", "identity", "name"), "\n## Orders\n", 2)
@example(("openclaw_agents", "maker", "sandbox", "steps", 0), "\\\nUSER root", 4)
@example(("sandbox_image_pip_index",), "[", 8)
def test_text_in_any_value_changes_no_files_structure(path: tuple[Any, ...], text: str, cut: int) -> None:
    assert_stays_text(with_value(path, WORDY[path][:cut] + text + WORDY[path][cut:]), FULL)


@examples(15)
@given(TEXTS)
@example("".join(one for one in SPECIAL if one.isprintable() and one != ","))
def test_nor_does_text_in_an_agents_name(text: str) -> None:
    def fleet(name: str) -> Data:
        return {"openclaw_agents": {"a": {"talks_to": [name]}, name: {"talks_to": ["a"], "vps": "vps"}}}

    assert_stays_text(fleet(f"z {text}z"), fleet("Z \u00e9"))


@pytest.mark.parametrize("junk", ["shared", 7, [[]], {"a": False}])
def test_so_does_acknowledged_junk_in_place_of_any_derived_key(junk: object) -> None:
    paths = {path[:end] for path, _ in leaves(config_of(FULL)) for end in range(1, len(path) + 1)}
    # Each key of an agent once, in the last agent that has it.
    distinct = {(path[:2] + path[3:] if path[:2] == ("agents", "entries") else path): path for path in sorted(paths)}
    for path in distinct.values():
        variables = copy.deepcopy(FULL) | {"openclaw_acknowledge": [".".join(path)]}
        if path[:2] == ("agents", "entries") and path[3:]:
            variables["openclaw_agents"][path[2]]["config"] = nested(".".join(path[3:]), junk)
        else:
            variables["openclaw_config"] = nested(".".join(path), junk)
        assert_problems_or_plan(variables)


ENTRIES = st.sampled_from(
    [{}, {"vps": "vps"}, {"gateway_bridge": True}, {"sandbox": False}, {"sandbox": {"scope": "shared"}}]
    + [{"vps": "vps", "sandbox": {"packages": name}} for name in ("tree", "bc")]
)


def parts(agents: Data) -> set[str]:
    plans = sound({"openclaw_agents": agents})
    gateway = plans["gw"]["gateway"]
    kinds = ("images", "networks", "ssh", "bridges", "openings", "workspaces", "sandboxes")
    found = [item for kind in kinds for item in gateway[kind]] + plans["vps"]["vps"]["accounts"]
    return {json.dumps(item) for item in [*found, *gateway["config"]["agents"]["entries"].items()]}


@given(st.dictionaries(st.sampled_from(["a", "main", "m-2", "書庫", "z"]), ENTRIES, min_size=2), st.data())
def test_one_agent_more_or_less_changes_no_other(agents: Data, data: st.DataObject) -> None:
    gone = data.draw(st.sampled_from(sorted(agents)))
    assert parts({name: entry for name, entry in agents.items() if name != gone}) < parts(agents)


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({"sandbox": {"packages": "tree"}}, ["a"]),
        ({"sandbox": {"mounts": "/srv/data:/data"}}, ["a"]),
        ({"workspace": "/srv/a"}, ["a"]),
        ({"model": "acme/big", "identity": {"name": "Ann"}}, []),
    ],
)
def test_a_fingerprint_follows_its_own_sandbox_only(change: Data, stale: list[str]) -> None:
    old, new = (sound({"openclaw_agents": {"a": a, "b": {}}})["gw"]["gateway"]["sandboxes"] for a in ({}, change))
    assert [a["name"] for a, b in zip(old, new, strict=True) if a["fingerprint"] != b["fingerprint"]] == stale
