"""Who can steer which agent, who may send chat commands, and the warnings about strangers."""

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.doors import describe
from hypothesis import given
from hypothesis import strategies as st

from .import_support import BOXED, imported
from .support import at, config_of, nested, plan, sound

AGENTS = {"main": {"sandbox": False}, "scout": {}}
OPEN = {"dmPolicy": "open", "allowFrom": ["*"]}
LISTED = {"dmPolicy": "allowlist", "allowFrom": [7]}
NO_DMS = {"dmPolicy": "disabled"}
NOBODY = {"": ["*"], "*": []}
DM = "telegram, direct messages: "
TOKEN = {"from_secret": "token"}


def gateway(raw, agents=AGENTS, **variables):
    return {"openclaw_agents": agents, "openclaw_config": raw, "openclaw_secrets": {"token": "x"}, **variables}


def telegram(keys, *bindings, **rest):
    return {"channels": {"telegram": keys}, "bindings": list(bindings), **rest}


def to(agent, channel="telegram", **match):
    return {"agentId": agent, "match": {"channel": channel, **match}}


def peer(kind, name):
    return {"kind": kind, "id": name}


def ways(raw, agents=AGENTS, **variables):
    reach = sound(gateway(raw, agents, **variables))["gw"]["gateway"]["reach"]
    return {agent["id"]: [describe(way) for way in agent["ways_in"]] for agent in reach if agent["ways_in"]}


def warnings(variables, word="strangers", **others):
    _, findings = plan(variables, **others)
    assert findings.problems == []
    return {f"{found.host} {found.variable}": found.what for found in findings.warnings if word in found.what}


def commands(raw, agents=AGENTS):
    return at(config_of(gateway(raw, agents)), "commands.allowFrom")


@pytest.mark.parametrize(
    ("keys", "heard"),
    [
        ({}, [DM + "people whom you pair"]),
        ({"enabled": False, **OPEN}, []),
        (NO_DMS | {"allowFrom": [7]}, []),
        (OPEN, [DM + "anyone"]),
        ({"dmPolicy": "allowlist", "allowFrom": ["tg:7", "telegram:8", 7]}, [DM + "7, 8"]),
        ({"dmPolicy": "allowlist", "allowFrom": [7, "*"]}, [DM + "anyone", DM + "7"]),
        ({"dmPolicy": "${POLICY}"}, [DM + "perhaps anyone (the plan cannot tell)"]),
        (LISTED | {"direct": {"9": {"allowFrom": [9]}, "10": {"tools": {}}}}, [DM + "7, 9"]),
        (LISTED | {"direct": {"*": OPEN}}, [DM + "anyone", DM + "7"]),
        (NO_DMS | {"groupPolicy": "open"}, ["telegram, any group: anyone"]),
        (NO_DMS | {"groups": {"*": {"requireMention": True}}}, []),
        (NO_DMS | {"groups": {"-1": {}}}, ["telegram, group -1: every member"]),
        (NO_DMS | {"groups": {"-1": {"enabled": False}}}, []),
        (NO_DMS | {"groups": {"-1": {}}, "groupPolicy": "disabled"}, []),
        (NO_DMS | {"groups": {"-1": {}}, "allowFrom": [7]}, ["telegram, group -1: 7"]),
        (NO_DMS | {"groups": {"-1": {}}, "allowFrom": [7], "groupAllowFrom": [8]}, ["telegram, group -1: 8"]),
        (NO_DMS | {"groups": {"-1": {"allowFrom": [9]}}, "groupPolicy": "open"}, ["telegram, group -1: 9"]),
        (
            NO_DMS | {"groups": {"-1": {"topics": {"3": {"groupPolicy": "open"}}}}, "allowFrom": [7]},
            ["telegram, group -1: every member", "telegram, group -1: 7"],
        ),
        (LISTED | {"accounts": {"Work": OPEN}}, ["telegram (work), direct messages: 7"]),
        (OPEN | {"accounts": {"a": {"enabled": False}}}, []),
        (OPEN | {"botToken": TOKEN, "accounts": {"a": NO_DMS}}, [DM + "anyone"]),
    ],
)
def test_whom_telegram_admits_and_that_it_goes_to_the_system_agent(keys, heard):
    assert ways(telegram(keys)) == ({"main": heard} if heard else {})


@pytest.mark.parametrize(
    ("channel", "keys", "heard"),
    [
        ("slack", {"channels": {"C1": {}, "C2": {"users": ["U1"]}}}, ["channel C1: every member", "channel C2: U1"]),
        ("slack", {"groupPolicy": "open"}, ["any channel: anyone"]),
        ("slack", {"dm": {"groupEnabled": True}}, ["group messages: every member"]),
        ("discord", {"guilds": {"1": {"channels": {"2": {"users": ["7"]}}}}}, ["guild 1: 7"]),
        ("discord", {"guilds": {"1": {"users": ["7"], "roles": ["3"]}}}, ["guild 1: every member", "guild 1: 7"]),
        ("whatsapp", {"groups": {"1@g.us": {}}}, []),
        ("whatsapp", {"groupAllowFrom": ["+15555550100"]}, ["any group: +15555550100"]),
        ("signal", {"groupAllowFrom": ["group:abc="]}, ["any group: every member"]),
        ("matrix", {"groups": {"!r:x.example": {}}}, ["room !r:x.example: every member"]),
    ],
)
def test_other_channels_rooms(channel, keys, heard):
    no_dms = {"dm": {"policy": "disabled"}} if channel == "matrix" else NO_DMS
    assert ways({"channels": {channel: no_dms | keys}}).get("main", []) == [f"{channel}, {one}" for one in heard]


def test_access_groups_are_looked_up():
    groups = {
        "us": {"type": "message.senders", "members": {"telegram": ["7"], "*": ["8"], "slack": ["U1"]}},
        "room": {"type": "discord.channelAudience"},
    }
    keys = {"dmPolicy": "allowlist", "allowFrom": ["accessGroup:us", "accessGroup:room", "accessGroup:none"]}
    assert ways(telegram(keys, accessGroups=groups)) == {"main": [DM + "every member", DM + "7, 8"]}


def test_a_token_in_the_environment_makes_a_default_account():
    raw = telegram(OPEN | {"accounts": {"a": NO_DMS}})
    assert ways(raw) == {}
    assert ways(raw, openclaw_environment={"TELEGRAM_BOT_TOKEN": TOKEN}) == {"main": [DM + "anyone"]}


@pytest.mark.parametrize(
    ("bindings", "main", "scout"),
    [
        ([to("scout")], None, "anyone"),
        ([to("main", accountId="*"), to("scout")], None, "anyone"),
        ([to("main"), to("scout", peer=peer("direct", "*"))], None, "anyone"),
        ([to("scout"), to("main", peer=peer("direct", "7"))], "7", "anyone"),
        ([to("scout", peer=peer("direct", "7"))], "anyone", "7"),
        ([to("scout", peer=peer("group", "*"))], "anyone", None),
        ([to("scout", "slack", accountId="*")], "anyone", None),
        ([to("scout", teamId="T1")], "anyone", "anyone"),
    ],
)
def test_the_narrowest_binding_wins(bindings, main, scout):
    wanted = {agent: [DM + who] for agent, who in {"main": main, "scout": scout}.items() if who}
    assert ways(telegram(OPEN, *bindings)) == wanted


def test_a_binding_that_names_no_account_takes_only_the_default_one():
    found = ways(telegram(OPEN | {"accounts": {"default": {}, "shop": {}}}, to("scout")))
    assert found == {"scout": [DM + "anyone"], "main": ["telegram (shop), direct messages: anyone"]}


@pytest.mark.parametrize(
    "raw",
    [
        telegram(NO_DMS | {"groups": {"-1": {"topics": {"3": {"agentId": "Main"}}}}}, to("scout")),
        telegram(NO_DMS | {"groups": {"-1": {}}}, to("scout"), to("main", peer=peer("group", "-1:topic:3"))),
        telegram(NO_DMS | {"groups": {"-1": {}}}, to("scout"), broadcast={"telegram:-1": {"agents": ["main"]}}),
    ],
)
def test_part_of_a_group_can_go_elsewhere(raw):
    assert ways(raw) == {agent: ["telegram, group -1: every member"] for agent in AGENTS}


def test_raw_config_can_name_another_system_agent():
    raw = telegram(OPEN, agents={"defaults": {"systemAgent": {"agentId": "scout"}}})
    assert ways(raw) == {"scout": [DM + "anyone"]}


@pytest.mark.parametrize("raw", [{"channels": {"pigeon": LISTED}}, {"bindings": [to("main", "pigeon")]}])
def test_a_channel_that_we_do_not_know_may_admit_anyone(raw):
    assert "pigeon, groups: perhaps anyone" in warnings(gateway(raw))["gw openclaw_agents.main"]


HOOKS = {"enabled": True, "token": "${HOOKS}"}
HOOK = "webhook, /hooks: whoever has the token"
MAIL = "webhook, mail to Gmail: anyone"
ENDPOINT = "gateway, the HTTP endpoint responses: whoever has the token"
INBOX = {"agentId": "scout", "allowedSenders": ["a@x.example", "@y.example"]}


@pytest.mark.parametrize(
    ("path", "value", "wanted"),
    [
        ("hooks", {"token": "${HOOKS}"}, {}),
        ("hooks", HOOKS, {"main": [HOOK], "scout": [HOOK]}),
        ("hooks", HOOKS | {"allowedAgentIds": []}, {}),
        ("hooks", HOOKS | {"presets": ["gmail"]}, {"main": [MAIL, HOOK], "scout": [HOOK]}),
        ("hooks", HOOKS | {"presets": ["gmail"], "allowedAgentIds": ["scout"]}, {"scout": [HOOK]}),
        (
            "hooks",
            HOOKS | {"presets": ["gmail"], "mappings": [{"match": {"path": "/gmail"}, "agentId": "scout"}]},
            {"main": [HOOK], "scout": [MAIL, HOOK]},
        ),
        ("gateway.http.endpoints.responses.enabled", True, {"main": [ENDPOINT], "scout": [ENDPOINT]}),
        (
            "plugins.entries.imap.config.accounts.default",
            INBOX,
            {"scout": ["imap, mail from @y.example: every member", "imap, mail: a@x.example"]},
        ),
        ("plugins.entries.voice-call.config.inboundPolicy", "allowlist", {"main": ["voice-call, calls: anyone"]}),
        ("plugins.entries.acme", {"enabled": False, "config": {"agentId": "main"}}, {}),
        (
            "plugins.entries.acme.config.agentId",
            "scout",
            {"scout": ["acme, the plugin: perhaps anyone (the plan cannot tell)"]},
        ),
        ("channels.a2a.peers.pal.token", "${PAL}", {"main": ["a2a, peer pal: whoever has the token"]}),
    ],
)
def test_webhooks_and_plugins(path, value, wanted):
    assert ways(nested(path, value)) == wanted


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("gateway.auth.mode", "none", "its port, from the host: anyone"),
        ("gateway.auth.mode", "trusted-proxy", "through a proxy"),
        ("gateway.tailscale.mode", "serve", "the tailnet, without a token"),
        ("channels.$include", "more.json", "an included file"),
    ],
)
def test_an_acknowledged_key_that_lets_others_in(path, value, words):
    assert words in warnings(gateway(nested(path, value), openclaw_acknowledge=path))["gw openclaw_agents.main"]


def test_strangers_at_an_unsandboxed_agent_are_a_warning():
    assert warnings(gateway(telegram(OPEN))) == {
        "gw openclaw_agents.main": f"can run code on the host, and strangers can steer it ({DM}anyone)"
    }
    for quiet in (telegram(LISTED), telegram({}), telegram(OPEN, to("scout")), {"hooks": HOOKS}):
        assert warnings(gateway(quiet)) == {}


@pytest.mark.parametrize(("trusts", "warned"), [(["clerk"], True), ([], False)])
def test_a_chain_across_gateways_ends_at_a_front_agent_or_in_a_warning(trusts, warned):
    first = gateway(telegram(OPEN, to("scout")), {"scout": {"spawns": "aide"}, "aide": {"talks_to": "clerk@far"}})
    far = gateway({}, {"clerk": {"talks_to": "main, aide@gw"}, "main": {"sandbox": False, "trusts": trusts}})
    chain = ["scout@gw", "aide@gw", "clerk@far"]
    found = warnings(first, far=far)
    assert list(found) == ["far openclaw_agents.main"] * warned
    assert all(f"through {' -> '.join(chain)} ({DM}anyone)" in what for what in found.values())
    main = sound(first, far=far)["far"]["gateway"]["reach"][1]
    assert main["strangers"] == ({"through": chain} if warned else None)
    assert [describe(way) for way in main["ways_in"]] == ["a2a, talks_to: clerk"] * warned


def test_a_long_chain_is_shortened():
    agents = {f"a{number}": {"talks_to": f"a{number + 1}"} for number in range(30)}
    agents["a30"] = {"sandbox": False, "trusts": "a29"}
    (what,) = warnings(gateway(telegram(OPEN), agents)).values()
    assert "through a0@gw -> ... -> " in what
    assert what.count("->") < 6


def test_strangers_who_could_read_an_unsandboxed_agent_or_reach_an_acp_harness():
    agents = {"scout": {"reads": "main"}, "main": {"sandbox": False, "trusts": "scout"}}
    assert list(warnings(gateway(telegram(OPEN, to("scout")), agents))) == ["gw openclaw_agents.scout.reads"]
    acp = {"type": "acp", **to("scout", peer=peer("group", "-1"))}
    assert "gw openclaw_config.bindings" in warnings(gateway(telegram({"groups": {"-1": {}}}, to("scout"), acp)))


def test_an_agent_that_runs_code_on_the_host_from_a_sandbox_is_warned_of_and_not_refused():
    coder = {"model": "claude-cli/opus", "discord": {"token": "x", "guilds": "street"}}
    agents = {"coder": coder, "scout": {"reads": "coder", "spawns": "coder"}}
    variables = gateway({}, agents, discord_guilds={"street": {"id": "300000000000000002", "shared": True}})
    assert "shared guild street: every member" in warnings(variables)["gw openclaw_agents.coder"]
    found = warnings(variables, "a sandboxed agent")
    assert list(found) == ["gw openclaw_agents.scout.reads[0]", "gw openclaw_agents.scout.spawns[0]"]


def test_with_no_channel_only_the_operator_has_commands():
    assert commands({}) == NOBODY


@pytest.mark.parametrize(
    ("raw", "users"),
    [
        (telegram(LISTED, to("scout")), []),
        (telegram(LISTED), ["7"]),
        (telegram(OPEN), []),
        (telegram(OPEN, to("scout"), to("main", peer=peer("direct", "8"))), ["8"]),
        (telegram({"allowFrom": [7, 8]}, to("scout", peer=peer("direct", "8"))), ["7"]),
        # They may not be in the one group that goes to main.
        (telegram(LISTED | {"groups": {"*": {}}}, to("scout"), to("main", peer=peer("group", "-1"))), []),
    ],
)
def test_commands_are_for_those_who_have_the_host_anyway(raw, users):
    assert commands(raw) == NOBODY | ({"telegram": users} if users else {})
    assert warnings(gateway(raw), "chat commands") == {}


def test_the_users_of_elevated_exec_keep_the_command_for_it():
    agents = {"scout": {"tools": {"elevated": {"telegram": ["7", "9"]}}}}
    assert commands(telegram({"dmPolicy": "allowlist", "allowFrom": [7, 8]}), agents)["telegram"] == ["7"]


@pytest.mark.parametrize(
    ("asked", "lists", "key", "who"),
    [
        ({"allowFrom": {"telegram": [7]}}, NOBODY | {"telegram": [7]}, "allowFrom.telegram", "7"),
        ({"allowFrom": {"*": ["*"]}}, {"*": ["*"]}, "allowFrom.*", "anyone"),
        (
            {"ownerAllowFrom": ["telegram:7", 8, "slack:U1"]},
            NOBODY | {"telegram": ["7", "8"]},
            "ownerAllowFrom",
            "7, 8",
        ),
    ],
)
def test_what_raw_config_asked_for_stays_and_is_a_warning(asked, lists, key, who):
    raw = telegram(LISTED, to("scout"), commands=asked)
    assert commands(raw) == lists
    found = warnings(gateway(raw), f"lets {who} send chat commands on telegram")
    assert list(found) == [f"gw openclaw_config.commands.{key}"]
    assert list(sound(gateway(raw))["gw"]["gateway"]["reach"][1]["commands"]) == ["telegram"]


def test_an_import_says_that_commands_are_limited_and_calls_none_of_that_open():
    found = imported({"agents": {"defaults": BOXED}, "channels": {"telegram": LISTED}})
    assert found.says("Tightened", "commands.allowFrom", "chat commands")
    assert not found.says("Open", "commands")


KEYS = st.sampled_from(
    [
        *("telegram", "discord", "slack", "a2a", "accounts", "allowFrom", "groupAllowFrom", "dmPolicy", "groupPolicy"),
        *("groups", "guilds", "channels", "topics", "users", "roles", "dm", "direct", "enabled", "agentId", "peers"),
        *("mappings", "match", "presets", "entries", "imap", "config", "agents", "members", "kind", "id", "*", "7"),
    ]
)
JUNK = st.recursive(
    st.sampled_from([True, False, 7, 1.5, "", "*", "open", "main", "gmail", "accessGroup:7"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=25,
)


@given(st.dictionaries(st.sampled_from(["channels", "hooks", "commands", "broadcast", "accessGroups"]), JUNK), JUNK)
def test_config_that_openclaw_will_refuse_does_not_break_the_plan(raw, junk):
    for tried in (raw, telegram(junk, to("scout", peer=junk, accountId=junk)), {"hooks": HOOKS | {"mappings": junk}}):
        plans, findings = plan(gateway(tried))
        assert bool(plans) != bool(findings.problems)
