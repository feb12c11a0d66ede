"""Telegram, and with it what every channel gets from the seam."""

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.revoked_config import without_agent
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import bot_tokens, secret_values
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet
from lab.telegram.world import BOT, FRIEND, GROUP, OWNER, token_of

from .support import at, config_of, nested, plan, refusals, sound

ME, YOU, ROOM = str(OWNER), str(FRIEND), str(GROUP)
KEY = "openclaw_agents.scout.telegram"


def bot(number=0, agent=None, **keys):
    return {"telegram": {"token": token_of(BOT + number), **keys}, **(agent or {})}


def gateway(variables=None, **entries):
    return {"openclaw_agents": entries, **(variables or {})}


def account(name="scout", **keys):
    return at(config_of(gateway(**{name: bot(**keys)})), f"channels.telegram.accounts.{name}")


def group(**keys):
    return {"family": {"id": GROUP, **keys}}


def test_a_bot_is_bound_to_its_agent_and_hears_its_users_alone():
    plans = sound(gateway(scout=bot(dm_users=OWNER), main={"sandbox": False}))
    config = at(plans, "gw.gateway.config")
    assert at(config, "channels.telegram.accounts") == {
        "scout": {
            "botToken": {"source": "file", "provider": "clawfleet", "id": "/telegram.scout"},
            "dmPolicy": "allowlist",
            "allowFrom": [ME],
            "groupPolicy": "disabled",
            "groups": {},
            "contextVisibility": "allowlist",
            "configWrites": False,
        }
    }
    assert config["bindings"] == [{"agentId": "scout", "match": {"channel": "telegram", "accountId": "scout"}}]
    assert config["commands"] == {"allowFrom": {"": ["*"], "*": [], "telegram": []}}
    assert at(plans, "gw.gateway.plugins") == []
    assert "lab-planted" not in json.dumps(plans)


def test_commands_are_for_the_users_of_an_unsandboxed_agent_and_make_no_owner():
    config = config_of(gateway(main=bot(0, {"sandbox": False}, dm_users=OWNER), scout=bot(1, dm_users=FRIEND)))
    assert (at(config, "commands.allowFrom.telegram"), list(config["commands"])) == ([ME], ["allowFrom"])


def test_a_private_group_hears_its_users_or_else_the_bots():
    assert account(groups=group(users=FRIEND))["groups"] == {ROOM: {"requireMention": False, "allowFrom": [YOU]}}
    assert account(groups=group(users=FRIEND))["allowFrom"] == [YOU]
    assert account(dm_users=OWNER, groups=group(require_mention=True))["groups"] == {
        ROOM: {"requireMention": True, "allowFrom": [ME]}
    }


def test_a_shared_group_hears_mentions_and_closes_direct_messages():
    found = account(groups={**group(shared=True), "home": {"id": GROUP - 1, "users": OWNER}})
    assert (found["groups"][ROOM], found["dmPolicy"]) == ({"requireMention": True, "groupPolicy": "open"}, "disabled")


def test_the_report_names_the_group_and_its_strangers():
    [reach] = at(sound(gateway(scout=bot(dm_users=OWNER, groups=group(shared=True)))), "gw.gateway.reach")
    assert [(way["where"], way["who"], way["strangers"]) for way in reach["ways_in"]] == [
        ("shared group family", "members", True),
        ("direct messages", "listed", False),
    ]
    assert reach["guilds"] == [{"channel": "Telegram", "name": "family", "shared": True}]


@pytest.mark.parametrize("users", [OWNER, ME, [f"tg:{ME}"], f" telegram:{ME}, {ME} "])
def test_a_user_as_people_type_it(users):
    assert account(dm_users=users)["allowFrom"] == [ME]


@pytest.mark.parametrize(
    ("keys", "where", "words"),
    [
        ({"dm_users": "@someone"}, "dm_users[0]", "not a @name"),
        ({"dm_users": "*"}, "dm_users[0]", "is not a Telegram user's ID"),
        ({"dm_users": GROUP}, "dm_users[0]", "is not a Telegram user's ID"),
        ({"dm_users": token_of(BOT)}, "dm_users[0]", "is not a Telegram user's ID"),
        ({"allowFrom": OWNER}, "allowFrom", "Did you mean dm_users?"),
        ({"groups": {"family": {"id": -GROUP, "users": OWNER}}}, "groups.family.id", "with its minus"),
        ({"groups": group()}, "groups.family", "set shared: true"),
        ({"dm_users": OWNER, "groups": {**group(), "more": {"id": ROOM}}}, "groups.more.id", "also that of family"),
        ({"groups": group(shared=True), "agent": {"sandbox": False}}, "groups.family", "runs commands on the host"),
    ],
)
def test_mistakes(keys, where, words):
    found = refusals(gateway(scout=bot(**keys)))
    assert words in found[f"{KEY}.{where}"]
    assert "lab-planted" not in str(found)


def test_one_bot_cannot_serve_two_agents_even_with_two_tokens():
    second = {"telegram": {"token": f"bot{BOT}:other", "dm_users": OWNER}}
    found = refusals(gateway(main=bot(dm_users=OWNER)), other=gateway(scout=second))
    assert "is for the same bot as main@gw's" in found[f"{KEY}.token"]


def test_a_group_is_shared_for_all_of_its_bots_or_for_none():
    entries = {"scout": bot(0, {"sandbox": False}, groups=group(users=OWNER)), "b": bot(1, groups=group(shared=True))}
    assert "is true for b@gw" in refusals(gateway(**entries))[f"{KEY}.groups.family.shared"]


def test_two_bots_among_strangers_get_a_warning_of_loops():
    _plans, findings = plan(gateway(a=bot(groups=group(shared=True)), scout=bot(1, groups=group(shared=True))))
    assert [found.variable for found in findings.warnings if "loop" in found.what] == [f"{KEY}.groups.family"]


def test_a_run_needs_the_token():
    variables = gateway({"openclaw_model": "a/b"}, scout={"telegram": {"dm_users": OWNER}})
    assert "is missing" in refusals(variables, need_secrets=True)[f"{KEY}.token"]


def test_a_token_copied_from_a_url_or_a_file():
    assert bot_tokens({"Scout": {"telegram": {"token": "bot12:a-b\n"}}, "bare": None}) == {"telegram.scout": "12:a-b"}


def test_a_token_or_a_key_can_name_a_secret():
    secrets, providers = {"tg": f"{token_of(BOT)}\n", 7: "key"}, {"anthropic": {"api_key": {"from_secret": 7}}}
    variables = {"openclaw_secrets": secrets, "openclaw_providers": providers, "openclaw_model": "anthropic/claude"}
    entry = {"telegram": {"token": {"from_secret": "tg"}, "dm_users": OWNER}}
    assert "lab-planted" not in json.dumps(sound(gateway(variables, scout=entry), need_secrets=True))
    assert bot_tokens({"scout": entry}, secrets) == {"telegram.scout": token_of(BOT)}
    assert secret_values(providers, secrets, None)["provider.anthropic"] == "key"
    assert "the same bot" in "".join(refusals(gateway(variables, scout=entry, b=bot(dm_users=OWNER))).values())
    misspelt = refusals(gateway({"openclaw_secrets": {"tgs": "x"}}, scout=entry))
    assert "Did you mean tgs?" in misspelt[f"{KEY}.token.from_secret"]


def test_two_people_or_two_channels_get_a_conversation_each():
    discord = {"discord": {"token": "x", "dm_users": 100000000000000001}}
    assert "session" not in config_of(gateway(scout=bot(dm_users=OWNER)))
    for entry in (bot(dm_users=[OWNER, FRIEND]), bot(0, discord, dm_users=OWNER)):
        assert config_of(gateway(scout=entry))["session"] == {"dmScope": "per-channel-peer"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("channels.telegram.groups.*", {}),
        ("channels.telegram.accounts.scout.groupAllowFrom", ["*"]),
        ("channels.telegram.accounts.scout.dmPolicy", "open"),
        ("channels.telegram.direct.*.dmPolicy", "open"),
        ("channels.telegram.tokenFile", "/srv/token"),
        ("commands.ownerAllowFrom", [f"telegram:{ME}"]),
        ("bindings", [{"agentId": "scout", "match": {"channel": "telegram", "accountId": "*"}}]),
    ],
)
def test_raw_config_cannot_quietly_admit_others(key, value):
    found = refusals(gateway({"openclaw_config": nested(key, value)}, scout=bot(dm_users=OWNER)))
    assert "openclaw_acknowledge" in "".join(found.values())


@pytest.mark.parametrize(
    ("general", "own", "lists", "tools"),
    [
        ({}, {"alsoAllow": ["tts"]}, {"alsoAllow": ["tts", "remind"]}, {"exec", "remind"}),
        ({}, {"allow": ["read", "exec"]}, {"allow": ["read", "exec", "remind"]}, {"read", "exec", "remind"}),
        ({}, {"sandbox": {"tools": {"alsoAllow": ["pdf"]}}}, {"alsoAllow": ["remind"]}, {"pdf", "remind"}),
        ({"profile": "minimal", "alsoAllow": ["exec"]}, {}, {"alsoAllow": ["exec", "remind"]}, {"exec", "remind"}),
    ],
)
def test_what_a_bot_brings_is_added_to_the_lists_of_raw_config(general, own, lists, tools):
    entry = bot(0, {"config": {"tools": own}}, dm_users=OWNER)
    found = at(config_of(gateway({"openclaw_config": {"tools": general}}, scout=entry)), "agents.entries.scout.tools")
    assert {key: found[key] for key in ("allow", "alsoAllow") if key in found} == lists
    assert tools <= set(at(found, "sandbox.tools.allow"))


def test_a_sandboxed_neighbour_cannot_post_as_the_bot():
    config = config_of(gateway(scout=bot(dm_users=OWNER), clerk={"tools": {"also_allow": ["automations"]}}))
    assert "automations" not in at(config, "agents.entries.clerk.tools.sandbox.tools.allow")


def test_the_preflight_asks_where_the_gateway_will():
    def urls(variables):
        checks = at(sound(gateway(variables, scout=bot(dm_users=OWNER))), "gw.gateway.preflight").get("bot_info", [])
        return [check["url"] for check in checks]

    assert urls({}) == ["https://api.telegram.org/bot{token}/getMe"]
    own = {"openclaw_config": nested("channels.telegram.apiRoot", "http://127.0.0.1:8081/")}
    assert urls(own) == ["http://127.0.0.1:8081/bot{token}/getMe"]
    assert urls({"telegram_check": "skip"}) == []
    assert urls({"openclaw_config": nested("channels.telegram.proxy", "socks5://127.0.0.1:1080")}) == []


def test_revoking_the_last_bot_switches_the_channel_off_at_once_and_in_the_next_run():
    raw = {"openclaw_config": nested("channels.telegram.historyLimit", 5)}
    variables = gateway(raw, scout=bot(dm_users=OWNER), main={"sandbox": False})
    planned = plan_fleet([("gw", HostInput(variables, True, False))], need_secrets=False, revoked=["scout@gw"])
    for config in (without_agent(config_of(variables), "scout", ["scout"]), at(planned.hosts, "gw.gateway.config")):
        telegram = at(config, "channels.telegram")
        assert (telegram["enabled"], telegram.get("accounts", {})) == (False, {})


@pytest.mark.parametrize(("gone", "left"), ["ab", "ba"])
def test_revoking_one_bot_leaves_the_other_as_it_was(gone, left):
    live = config_of(gateway(a=bot(0, dm_users=OWNER), b=bot(1, dm_users=OWNER)))
    config = without_agent(live, gone, [gone])
    assert at(config, "channels.telegram.accounts") == {left: at(live, f"channels.telegram.accounts.{left}")}
    assert [binding["agentId"] for binding in config["bindings"]] == [left]


def test_a_rename_takes_the_account_along():
    [rename] = at(sound(gateway(scout=bot(0, {"renamed_from": "old"}, dm_users=OWNER))), "gw.gateway.renames")
    assert rename["bots"] == ["telegram"]
