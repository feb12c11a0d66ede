"""A bot for each agent, and the arrangements that are refused."""

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import bot_tokens
from lab.discord.world import COMMONS, HOME, OWNER, token_of

from .support import at, config_of, plan, refusals, sound

GUILDS = {
    "home": {"id": int(HOME), "users": int(OWNER)},
    "commons": {"id": int(COMMONS), "shared": True},
    "open": {"id": 200000000000000003},
}


def bot_id(number):
    return f"90000000000000000{number}"


def bot(number, guilds, **keys):
    return {"discord": {"token": token_of(bot_id(number)), "guilds": guilds}, **keys}


def gateway(variables=None, **entries):
    return {"discord_guilds": GUILDS, "openclaw_agents": entries, **(variables or {})}


def account(config, name):
    return config["channels"]["discord"]["accounts"][name]


def test_a_private_bot_hears_its_users_alone():
    config = config_of(gateway(main=bot(1, "home", sandbox=False)))
    main = account(config, "main")
    assert main["guilds"] == {HOME: {"requireMention": False, "ignoreOtherMentions": True, "users": [OWNER]}}
    assert (main["dmPolicy"], main["allowFrom"], main["allowBots"]) == ("allowlist", [OWNER], False)
    assert main["token"] == {"source": "file", "provider": "clawfleet", "id": "/discord.main"}
    assert config["bindings"] == [{"agentId": "main", "match": {"channel": "discord", "accountId": "main"}}]
    assert at(config, "commands.allowFrom.discord") == [OWNER]


def test_in_a_shared_guild_bots_hear_mentions_and_no_dms():
    plans = sound(gateway(scout=bot(2, "commons, home")), other=gateway(archivist=bot(3, "commons")))
    scout = account(at(plans, "gw.gateway.config"), "scout")
    assert (scout["guilds"][COMMONS]["requireMention"], scout["allowBots"]) == (True, "mentions")
    assert (scout["dmPolicy"], scout["mentionAliases"]) == ("disabled", {"archivist": bot_id(3)})
    assert "lab-planted" not in json.dumps(plans)


def test_a_shared_guilds_user_list_admits_our_own_bots():
    guilds = {"discord_guilds": {"commons": {**GUILDS["commons"], "users": OWNER}}}
    config = config_of(gateway(guilds, one=bot(1, "commons"), two=bot(2, "commons")))
    assert account(config, "one")["guilds"][COMMONS]["users"] == [OWNER, bot_id(2)]


def test_two_bots_in_a_private_guild_answer_only_when_mentioned_and_not_each_other():
    main = account(config_of(gateway(main=bot(1, "home", sandbox=False), scout=bot(2, "home"))), "main")
    assert (main["guilds"][HOME]["requireMention"], main["guilds"][HOME]["users"]) == (True, [OWNER])


def test_several_peoples_dms_are_kept_apart():
    entry = {"discord": {"token": "x", "dm_users": [OWNER, 100000000000000002]}}
    assert at(config_of(gateway(main=entry)), "session.dmScope") == "per-channel-peer"


def test_a_sandboxed_agent_gets_no_tool_that_chooses_a_bot():
    insisted = {"openclaw_acknowledge": "agents.entries.scout.tools.message"}
    plans, findings = plan(gateway(insisted, main=bot(1, "home"), scout={"tools": {"also_allow": "message"}}))
    assert {"automations", "message"} <= set(at(plans, "gw.gateway.config.agents.entries.scout.tools.deny"))
    assert ["stays denied" in warning.what for warning in findings.warnings] == [True]


def test_trusting_an_agent_that_strangers_reach_is_a_warning():
    scout = bot(2, "commons", talks_to="main")
    _plans, findings = plan(gateway(main={"sandbox": False, "trusts": "scout"}, scout=scout))
    assert ["strangers" in warning.what for warning in findings.warnings] == [True]


@pytest.mark.parametrize(
    ("entry", "variable", "words"),
    [
        (bot(1, "commons", sandbox=False), "discord.guilds[0]", "is shared"),
        (bot(1, "commons", sandbox={"mode": "non-main"}), "discord.guilds[0]", "is shared"),
        (bot(1, "open", sandbox=False), "discord.guilds[0]", "discord_guilds.open.users"),
        (bot(2, "home"), "discord.token", "same bot as scout@gw's"),
        ({"discord": {"token": "Bot " + token_of(bot_id(2), "two"), "guilds": "home"}}, "discord.token", "same bot"),
    ],
)
def test_refused_across_gateways(entry, variable, words):
    found = refusals(gateway(scout=bot(2, "commons")), other=gateway(second=entry))
    assert words in found[f"openclaw_agents.second.{variable}"]


def test_one_token_of_any_form_on_two_agents_is_refused():
    entry = {"discord": {"token": "odd", "guilds": "home"}}
    assert "same bot" in refusals(gateway(a=entry, b=entry))["openclaw_agents.b.discord.token"]


@pytest.mark.parametrize(
    ("one", "two", "clash"),
    [
        ({"name": "Sandbox"}, {"name": "sandbox"}, "name"),
        ({"name": "Scout"}, {"name": "Scout Two"}, "name"),
        ({"name": "研究员"}, {"name": "研究员"}, "name"),
        ({"name": "Al", "emoji": "📦"}, {"name": "Bo", "emoji": "📦"}, "emoji"),
        ({"name": "Scout 🔍"}, {"name": "Scout 🐝"}, "name"),
        ({"name": "Scout"}, {"name": "Scouting"}, None),
        ({"name": "राम"}, {"name": "रामू"}, None),
    ],
)
def test_names_that_wake_each_others_bots(one, two, clash):
    def problems(guild):
        _plans, findings = plan(
            gateway(one=bot(1, "commons", identity=one)), other=gateway(two=bot(2, guild, identity=two))
        )
        return [problem.variable for problem in findings.problems]

    assert problems("commons") == ([f"openclaw_agents.one.identity.{clash}"] if clash else [])
    assert problems("home") == []


def test_one_guild_under_two_names_is_refused():
    guilds = {"discord_guilds": {**GUILDS, "twin": {"id": COMMONS, "users": OWNER}}}
    assert "also that of commons" in refusals(gateway(guilds))["discord_guilds.twin.id"]


@pytest.mark.parametrize(
    "raw",
    [
        {"channels": {"discord": {"accounts": {"main": {"guilds": {COMMONS: {}}}}}}},
        {"channels": {"discord": {"accounts": {"main": {"guilds": {HOME: {"roles": ["1"]}}}}}}},
        {"channels": {"discord": {"accounts": {"main": {"dmPolicy": "open"}}}}},
        {"channels": {"discord": {"accounts": {"main": {"guilds": {"*": {"requireMention": False}}}}}}},
        {"channels": {"discord": {"accounts": {"main": {"guilds": {COMMONS: {"channels": {"1": {}}}}}}}}},
        {"channels": {"discord": {"botLoopProtection": {"enabled": False}}}},
        {"commands": {"allowFrom": {"discord": ["*"]}}},
        {"channels": {"discord": {"dangerouslyAllowNameMatching": True}}},
        {"bindings": [{"agentId": "main", "match": {"channel": "discord", "accountId": "scout", "guildId": COMMONS}}]},
        {"bindings": [{"agentId": "main", "match": {"channel": "Discord", "accountId": "*", "guildId": COMMONS}}]},
    ],
)
def test_raw_config_cannot_let_strangers_reach_main(raw):
    found = refusals(gateway({"openclaw_config": raw}, main=bot(1, "home", sandbox=False), scout=bot(2, "commons")))
    assert ["openclaw_acknowledge" in fix for fix in found.values()] == [True]


def test_a_run_needs_the_token_and_a_plan_does_not():
    variables = gateway(
        {"openclaw_model": "a/b", "openclaw_providers": {"a": {"api_key": False}}}, x={"discord": {"guilds": "home"}}
    )
    assert sound(variables)
    assert list(refusals(variables, need_secrets=True)) == ["openclaw_agents.x.discord.token"]


def test_tokens_as_people_paste_them():
    entries = {"Scout": {"discord": {"token": "Bot a.b.c\n"}}, 7: {"discord": {"token": " d.e.f"}}, "none": None}
    assert bot_tokens(entries) == {"discord.scout": "a.b.c", "discord.7": "d.e.f"}


def test_a_sandboxed_agents_users_get_no_commands():
    assert at(config_of(gateway(scout=bot(2, "home"))), "commands.allowFrom.discord") == []


def test_a_guild_is_shared_on_all_gateways_or_none():
    private = {"discord_guilds": {"commons": {"id": COMMONS, "users": OWNER}}}
    assert "is true on gw" in refusals(gateway(), other=gateway(private))["discord_guilds.commons.shared"]


def test_a_bot_that_nobody_can_reach_is_a_warning():
    assert ["nobody can reach" in found.what for found in plan(gateway(scout=bot(2, [])))[1].warnings] == [True]
