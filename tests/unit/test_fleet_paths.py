"""talks_to opens exactly the declared paths, and an unsandboxed agent hears only whom it trusts."""

import cProfile
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from .support import at, config_of, plan, refusals, sound

HUB = {"main": {"sandbox": False}, "scout": {"talks_to": "main"}}


def agents(entries, **variables):
    return {"openclaw_agents": entries, **variables}


def routes(plans):
    """Follows each sender's token to the agent that the receiving gateway binds it to."""
    configs = {name: found["gateway"]["config"] for name, found in plans.items() if "gateway" in found}
    answerers = {}
    for name, config in configs.items():
        for binding in config.get("bindings", []):
            token = config["channels"]["a2a"]["peers"][binding["match"]["peer"]["id"]]["token"]
            assert answerers.setdefault((name, token), binding["agentId"]) == binding["agentId"]
    found = {}
    for name, config in configs.items():
        grants = config["plugins"]["entries"].get("clawfleet", {}).get("config", {}).get("agents", {})
        for sender, grant in grants.items():
            for address, path in grant.get("talksTo", {}).items():
                there = path.get("gateway", name)
                found[f"{sender}@{name}", f"{address.partition('@')[0]}@{there}"] = answerers.pop(
                    (there, path["token"])
                )
    assert answerers == {}
    return found


EVERYONE = [f"{agent}@{gateway}" for gateway in ("gw", "other") for agent in ("main", "one", "two")]
PAIRS = st.sets(st.sampled_from([(one, other) for one in EVERYONE for other in EVERYONE if one != other]))


@given(talks=PAIRS, trusted=PAIRS, on_host=st.sets(st.sampled_from(EVERYONE)))
def test_exactly_the_declared_pairs_have_a_token_of_their_own(talks, trusted, on_host):
    hosts = {"gw": {}, "other": {}}
    for address in EVERYONE:
        name, host = address.split("@")
        hosts[host][name] = {
            "sandbox": address not in on_host,
            "talks_to": [to for sender, to in sorted(talks) if sender == address],
            "trusts": [sender for sender, to in sorted(trusted) if to == address],
        }
    plans = sound(agents(hosts["gw"]), other=agents(hosts["other"]))

    def answerer(sender, to):
        equals = sender in on_host and sender.split("@")[1] == to.split("@")[1]
        fronted = to in on_host and not equals and (sender, to) not in trusted
        return to.split("@")[0] + ("-front" if fronted else "")

    assert routes(plans) == {pair: answerer(*pair) for pair in talks}
    for host in hosts:
        config = plans[host]["gateway"]["config"]
        assert at(config, "tools.agentToAgent") == {"enabled": False}
        assert at(config, "agents.defaults.sandbox.sessionToolsVisibility") == "spawned"
        assert config.pop("commands") == {"allowFrom": {"": ["*"], "*": []}}
        assert '"*"' not in json.dumps(config).replace('"deny": ["*"]', "")


def test_a_front_agent_has_nothing():
    gateway = sound(agents({**HUB, "main": {"sandbox": False, "model": "a/b", "soul": "canary"}}))["gw"]["gateway"]
    front = at(gateway, "config.agents.entries.main-front")
    assert (front["tools"]["deny"], front["skills"], front["model"]["primary"]) == (["*"], [], "a/b")
    assert [at(front, f"sandbox.{key}") for key in ("mode", "workspaceAccess", "docker.network")] == [
        "all",
        "none",
        "none",
    ]
    assert "canary" not in str(next(found for found in gateway["workspaces"] if found["name"] == front["workspace"]))
    assert gateway["networks"] == [{"name": "scout"}]


@pytest.mark.parametrize(
    ("main", "acknowledge"),
    [
        ({"sandbox": {"mode": "non-main"}}, []),
        ({"config": {"sandbox": {"mode": "off"}}}, "agents.entries.main.sandbox.mode"),
        ({"config": {"sandbox": {"mode": False}}}, "agents.entries.main.sandbox.mode"),
        ({"config": {"tools": {"elevated": {"enabled": True}}}}, "agents.entries.main.tools.elevated.enabled"),
        ({"config": {"tools": {"exec": {"host": "gateway"}}}}, "agents.entries.main.tools.exec.host"),
    ],
)
def test_any_way_onto_the_host_counts_as_unsandboxed(main, acknowledge):
    plans = sound(agents({**HUB, "main": main}, openclaw_acknowledge=acknowledge))
    assert routes(plans) == {("scout@gw", "main@gw"): "main-front"}


def test_talking_reading_and_spawning_are_separate_grants():
    config = config_of(agents({"a": {"talks_to": "d"}, "b": {"reads": "d"}, "c": {"spawns": "d"}, "d": {}}))
    entries = config["agents"]["entries"]
    assert [entries[name].get("tools", {}).get("alsoAllow") for name in "abcd"] == [
        ["ask_agent"],
        ["read_agent_history"],
        None,
        None,
    ]
    assert [entries[name].get("subagents") for name in "abcd"] == [None, None, {"allowAgents": ["c", "d"]}, None]


def test_the_tool_joins_an_allow_list():
    tools = at(
        config_of(agents({"a": {"talks_to": "b", "tools": {"allow": "read"}}, "b": {}})), "agents.entries.a.tools"
    )
    assert tools["allow"] == ["read", "ask_agent"]
    assert tools["sandbox"]["tools"] == {"allow": ["ask_agent", "read"]}
    assert "alsoAllow" not in tools


@pytest.mark.parametrize(
    ("entries", "variable", "words"),
    [
        ({"scout": {"talks_to": "*"}}, "scout.talks_to[0]", "has no agent '*'"),
        ({"scout": {"trusts": "mian"}}, "scout.trusts[0]", "Did you mean main?"),
        ({"scout": {"reads": "main"}}, "scout.reads[0]", "add scout to that agent's trusts"),
        ({"scout": {"spawns": "main"}}, "scout.spawns[0]", "Use talks_to"),
        ({"scout": {"reads": "far@other"}}, "scout.reads[0]", "another gateway"),
        ({"main-front": {}}, "main-front", "front agent"),
        ({"x": {"workspace": "/home/openclaw/workspaces/main-front"}}, "x", "front agent"),
        ({"x": {"sandbox": {"mode": "non-main"}, "reads": "main"}}, "x.reads[0]", "trusts"),
        ({"new": {"renamed_from": "old@gw"}}, "new.renamed_from", "name alone"),
        ({"new": {"renamed_from": "scout"}}, "new.renamed_from", "Finish one rename"),
    ],
)
def test_mistakes(entries, variable, words):
    found = refusals(agents(HUB | entries), other=agents({"far": {}}))
    assert words in found[f"openclaw_agents.{variable}"]


def test_a_trusted_agent_may_read():
    config = config_of(agents({"main": {"sandbox": False, "trusts": "scout"}, "scout": {"reads": "main"}}))
    assert at(config, "plugins.entries.clawfleet.config.agents") == {"scout": {"reads": ["main"]}}


def test_one_list_for_all_agents_may_name_the_agent_itself():
    plans = sound(agents({"a": {"talks_to": "A, b @ gw"}, "b": {"talks_to": ["a", "a@gw", "b"]}}))
    assert routes(plans) == {("a@gw", "b@gw"): "b", ("b@gw", "a@gw"): "a"}


def test_a_rename_keeps_the_other_gateways_config():
    other = agents({"far": {}})
    before = sound(agents({"old": {"talks_to": "far@other"}}), other=other)
    after = sound(agents({"new": {"renamed_from": "old", "talks_to": "far@other"}}), other=other)
    assert at(before, "other.gateway.config.channels") == at(after, "other.gateway.config.channels")


def test_the_old_name_still_leads_to_a_renamed_agent():
    plans, findings = plan(agents({"new": {"renamed_from": "old"}, "a": {"talks_to": "old"}}))
    assert routes(plans) == {("a@gw", "new@gw"): "new"}
    assert ["is now called new" in warning.what for warning in findings.warnings] == [True]


def test_raw_lists_extend_ours():
    binding = {"agentId": "main", "match": {"channel": "telegram"}}
    config = config_of(agents(HUB, openclaw_config={"bindings": [binding], "plugins": {"load": {"paths": ["/srv/x"]}}}))
    assert [found["agentId"] for found in config["bindings"]] == ["main-front", "main"]
    assert at(config, "plugins.load.paths") == ["/opt/clawfleet/plugin", "/srv/x"]


def test_raw_config_cannot_route_past_the_front():
    peer = config_of(agents(HUB))["bindings"][0]["match"]["peer"]["id"]
    binding = {"agentId": "main", "match": {"channel": "a2a", "peer": {"kind": "direct", "id": f"{peer}:hop1-0"}}}
    assert (
        "meant for another"
        in refusals(agents(HUB, openclaw_config={"bindings": [binding]}))["openclaw_config.bindings[0]"]
    )


def test_raw_config_cannot_add_a_grant():
    raw = {"plugins": {"entries": {"clawfleet": {"config": {"agents": {"scout": {"reads": ["main"]}}}}}}}
    assert list(refusals(agents(HUB, openclaw_config=raw))) == [
        "openclaw_config.plugins.entries.clawfleet.config.agents.scout.reads"
    ]


def test_gateways_agree_on_the_links_port():
    found = refusals(agents({}, fleet_link_port=2000), other=agents({}))
    assert "differs from gw's" in found["fleet_link_port"]


def test_each_agent_is_told_whom_it_reaches():
    entries = {**HUB, "scout": {"talks_to": "main, far@other"}, "idle": {}}
    plans = sound(agents(entries), other=agents({"far": {}}))
    blocks = {
        found["agent"]: found["block"] for name in ("gw", "other") for found in plans[name]["gateway"]["workspaces"]
    }
    for words in ("`ask_agent`", "`main` only takes messages", "`far@other` answers", "you get a ticket"):
        assert words in blocks["scout"]
    assert "`scout@gw` can message you" in blocks["far"]
    assert "can message you" not in blocks["main"]
    assert "You cannot message other agents" in blocks["idle"]


def test_a_partly_sandboxed_sender_meets_the_front_too():
    plans = sound(agents({**HUB, "scout": {"sandbox": {"mode": "non-main"}, "talks_to": "main"}}))
    assert routes(plans) == {("scout@gw", "main@gw"): "main-front"}


def test_an_id_that_is_a_digest_comes_with_its_name():
    plans = sound(agents({"a": {"talks_to": "調査員"}, "調査員": {}}))
    assert "` (調査員) answers you" in plans["gw"]["gateway"]["workspaces"][0]["block"]


def test_the_tool_joins_a_raw_list_of_the_sandbox():
    raw = {"tools": {"sandbox": {"tools": {"allow": ["read"]}}}}
    config = config_of(agents({"a": {"talks_to": "b", "config": raw}, "b": {}}))
    assert at(config, "agents.entries.a.tools.sandbox.tools") == {"allow": ["ask_agent", "read", "view_image"]}


def test_the_work_for_each_path_does_not_grow_with_their_number():
    """Counted in calls, which a busy machine does not change."""

    def calls_a_path(count):
        names = [f"a{number}" for number in range(count)]
        with cProfile.Profile() as profile:
            sound(agents({name: {"talks_to": names} for name in names}))
        return sum(entry.callcount for entry in profile.getstats()) / (count * (count - 1))

    assert calls_a_path(60) < calls_a_path(30)
