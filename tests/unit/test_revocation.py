"""A revoked agent leaves the plan and the live config, and the others stay as they were."""

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.revoked_config import without_agent
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet, plan_revocation

from .support import at

FLEET = {
    "a": {
        "openclaw_agents": {
            "main": {"sandbox": False, "talks_to": "scout", "reads": "scout", "spawns": "scout"},
            "scout": {"talks_to": "main, far@b", "vps": "vps", "renamed_from": "old", "discord": {"token": "x"}},
        },
        "openclaw_config": {
            "channels": {"telegram": {"dmPolicy": "open"}},
            "bindings": [{"agentId": "scout", "match": {"channel": "telegram"}}],
        },
    },
    "b": {"openclaw_agents": {"far": {"talks_to": "scout@a, main@a"}, "main": {}}},
    "vps": {},
}


def hosts(fleet=FLEET):
    return [(name, HostInput(given, name != "vps", name == "vps")) for name, given in fleet.items()]


def planned(*revoked):
    plan = plan_fleet(hosts(), need_secrets=False, revoked=revoked)
    assert plan.findings.problems == []
    return plan.hosts


@pytest.mark.parametrize("mark", ["scout@a", "old@a"])
def test_a_mark_under_either_name_takes_the_agent_out_of_every_plan(mark):
    plans = planned(mark)
    assert "scout" in str(planned()["b"]["gateway"])
    assert "scout" not in str([plans["a"]["gateway"], plans["b"]["gateway"], plans["vps"]["vps"]])
    assert plans["vps"]["revoked"] == ["old@a", "scout@a"]


@pytest.mark.parametrize("host", ["a", "b"])
def test_the_live_edit_leaves_the_paths_that_the_next_run_would(host):
    cut = plan_revocation(hosts(), "scout").hosts[host]
    edited = without_agent(planned()[host]["gateway"]["config"], cut["address"], cut["entries"])
    wanted = planned("scout@a")[host]["gateway"]["config"]
    assert edited.get("bindings") == wanted.get("bindings", [])
    assert at(edited, "channels.a2a.peers") == wanted.get("channels", {}).get("a2a", {}).get("peers", {})
    assert "scout" not in str([edited["agents"], edited["channels"]])
    assert without_agent(edited, cut["address"], cut["entries"]) == edited


def test_what_the_revoked_agent_owned_passes_to_another():
    edited = without_agent(planned()["a"]["gateway"]["config"], "main", ["main", "main-front"])
    assert (list(edited["agents"]["entries"]), at(edited, "agents.defaults.systemAgent")) == (
        ["scout"],
        {"agentId": "scout"},
    )


def test_those_who_had_the_host_through_it_lose_their_chat_commands():
    raw = {"channels": {"telegram": {"allowFrom": [7]}}}
    fleet = {"a": {"openclaw_agents": {"main": {"sandbox": False}, "scout": {}}, "openclaw_config": raw}}
    live = plan_fleet(hosts(fleet), need_secrets=False).hosts["a"]["gateway"]["config"]
    left = {name: at(without_agent(live, name, [name]), "commands.allowFrom.telegram") for name in ("main", "scout")}
    assert left == {"main": [], "scout": ["7"]}


@pytest.mark.parametrize(
    ("address", "words"), [("main", "several gateways"), ("scuot@a", "scout@a?"), ("", "no agent")]
)
def test_an_unclear_name_revokes_nobody(address, words):
    plan = plan_revocation(hosts(), address)
    assert plan.hosts == {}
    assert words in str(plan.findings.problems)


def test_a_mistake_elsewhere_does_not_stand_in_the_way():
    plan = plan_revocation(hosts({**FLEET, "b": {"openclaw_agents": {"far": {"sandbx": 1}}}}), "scout@a")
    assert plan.hosts["vps"]["accounts"] == ["fleet-a-old", "fleet-a-scout"]


def test_the_agents_channel_is_switched_off_rather_than_handed_to_main():
    live = planned()["a"]["gateway"]["config"]
    for config in (without_agent(live, "scout", ["scout"]), planned("scout@a")["a"]["gateway"]["config"]):
        assert at(config, "channels.telegram") == {"dmPolicy": "open", "enabled": False}
        assert at(config, "channels.a2a.enabled")


def test_an_agent_that_is_only_named_like_a_front_is_left_alone():
    plan = plan_revocation(hosts({"a": {"openclaw_agents": {"shop": {}, "shop-front": {}}}}), "shop")
    assert plan.hosts["a"]["entries"] == ["shop", "shop-front-2"]


@pytest.mark.parametrize(
    "bindings", [[], [{"agentId": "scout", "match": {"channel": "discord", "accountId": "scout"}}]]
)
@pytest.mark.parametrize("accounts", [{}, {"scout": {"historyLimit": 5}}])
def test_raw_config_for_its_bot_goes_with_it_and_the_other_bots_stay(bindings, accounts):
    gateway = {
        "openclaw_agents": {name: {"discord": {"token": name}} for name in ("scout", "clerk")},
        "openclaw_config": {"channels": {"discord": {"historyLimit": 9, "accounts": accounts}}, "bindings": bindings},
        "openclaw_acknowledge": "bindings",
    }
    plan = plan_fleet(hosts({"a": gateway}), need_secrets=False, revoked=["scout@a"])
    assert plan.findings.problems == []
    discord = at(plan.hosts, "a.gateway.config.channels.discord")
    assert (list(discord["accounts"]), discord["enabled"], discord["historyLimit"]) == (["clerk"], True, 9)
