"""What is Slack's own. test_fleet_telegram.py has what every channel gets from the seam."""

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.revoked_config import without_agent
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import bot_tokens
from lab.slack.world import BOT, CHANNEL, FRIEND, OTHER_BOT, OTHER_CHANNEL, OWNER, app_token_of, bot_token_of

from .support import at, config_of, nested, refusals, sound

KEY = "openclaw_agents.scout.slack"


def bot(user=BOT, agent=None, **keys):
    return {"slack": {"bot_token": bot_token_of(user), "app_token": app_token_of(user), **keys}, **(agent or {})}


def gateway(variables=None, **entries):
    return {"openclaw_agents": entries, **(variables or {})}


def account(**keys):
    return at(config_of(gateway(scout=bot(**keys))), "channels.slack.accounts.scout")


def team(**keys):
    return {"team": {"id": CHANNEL, **keys}}


@pytest.mark.parametrize("version", ["2026.9.5", "2026.9.6"])
def test_a_bot_is_bound_to_its_agent_and_hears_its_users_alone(version):
    plans = sound(gateway({"openclaw_version": version}, scout=bot(dm_users=OWNER), main={"sandbox": False}))
    config = at(plans, "gw.gateway.config")
    assert at(config, "channels.slack.accounts.scout") == {
        "botToken": {"source": "file", "provider": "clawfleet", "id": "/slack.scout.bot_token"},
        "appToken": {"source": "file", "provider": "clawfleet", "id": "/slack.scout.app_token"},
        "dmPolicy": "allowlist",
        "allowFrom": [OWNER],
        "groupPolicy": "disabled",
        "channels": {},
        "dm": {"groupEnabled": False},
        "allowBots": False,
        "contextVisibility": "allowlist",
        "configWrites": False,
    }
    assert [at(config, f"channels.slack.{key}") for key in ("joinIntro", "unfurlLinks", "unfurlMedia")] == [False] * 3
    assert config["bindings"] == [{"agentId": "scout", "match": {"channel": "slack", "accountId": "scout"}}]
    assert config["commands"] == {"allowFrom": {"": ["*"], "*": [], "slack": []}}
    assert "@openclaw/slack" in json.dumps(at(plans, "gw.gateway.plugins"))
    assert "lab-planted" not in json.dumps(plans)


def test_a_private_channel_hears_its_users_and_a_shared_one_mentions():
    channels = {**team(), "street": {"id": OTHER_CHANNEL, "shared": True}}
    assert account(dm_users=OWNER, channels=channels)["channels"] == {
        CHANNEL: {"requireMention": False, "users": [OWNER]},
        OTHER_CHANNEL: {"requireMention": True},
    }
    [reach] = at(sound(gateway(scout=bot(dm_users=OWNER, channels=channels))), "gw.gateway.reach")
    assert [(way["where"], way["who"]) for way in reach["ways_in"]] == [
        ("shared channel street", "members"),
        ("direct messages", "listed"),
        ("channel team", "listed"),
    ]


@pytest.mark.parametrize("users", [OWNER, [f"<@{OWNER}>"], f" user:{OWNER}, slack:{OWNER} "])
@pytest.mark.parametrize("channel", [CHANNEL, f"https://acme-1.slack.com/archives/{CHANNEL}"])
def test_ids_as_people_paste_them(users, channel):
    assert account(channels=team(id=channel, users=users))["channels"][CHANNEL]["users"] == [OWNER]


@pytest.mark.parametrize(
    ("keys", "where", "words"),
    [
        *(({"dm_users": one}, "dm_users[0]", "Copy member ID") for one in ("@ada", "username1", "*", CHANNEL)),
        ({"dm_users": bot_token_of(BOT)}, "dm_users[0]", "is not a Slack member ID"),
        ({"token": "x"}, "token", "Slack has two"),
        ({"channels": team(id="#general", users=OWNER)}, "channels.team.id", "is not a Slack channel's ID"),
        ({"channels": team()}, "channels.team", "set shared: true"),
        ({"channels": team(shared=True), "agent": {"sandbox": False}}, "channels.team", "runs commands on the host"),
    ],
)
def test_mistakes(keys, where, words):
    found = refusals(gateway(scout=bot(**keys)))
    assert words in found[f"{KEY}.{where}"]
    assert "lab-planted" not in str(found)


@pytest.mark.parametrize(("key", "token"), [("bot_token", bot_token_of(BOT)), ("app_token", app_token_of(BOT) + "2")])
def test_one_app_cannot_serve_two_agents(key, token):
    second = bot(OTHER_BOT, dm_users=FRIEND, **{key: token})
    found = refusals(gateway(main=bot(dm_users=OWNER)), other=gateway(scout=second))
    assert "is for the same bot as main@gw's" in found[f"{KEY}.{key}"]


def test_a_run_needs_both_tokens():
    found = refusals(gateway({"openclaw_model": "a/b"}, scout={"slack": {"dm_users": OWNER}}), need_secrets=True)
    assert {f"{KEY}.bot_token", f"{KEY}.app_token"} <= found.keys()
    tokens = bot_tokens({"scout": {"slack": {"bot_token": "xoxb-1\r\n", "app_token": " xapp-1"}}})
    assert tokens == {"slack.scout.bot_token": "xoxb-1", "slack.scout.app_token": "xapp-1"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("channels.*", {}),
        ("dm.groupEnabled", True),
        ("dangerouslyAllowNameMatching", True),
        ("slashCommand.enabled", True),
        ("mode", "http"),
        ("accounts.scout.allowBots", True),
        (f"accounts.scout.channels.{CHANNEL}.allowBots", True),
    ],
)
def test_raw_config_cannot_quietly_admit_others(key, value):
    raw = {"openclaw_config": nested(f"channels.slack.{key}", value)}
    assert "openclaw_acknowledge" in "".join(refusals(gateway(raw, scout=bot(channels=team(users=OWNER)))).values())


def test_the_preflight_asks_where_the_gateway_will():
    def urls(variables):
        checks = at(sound(gateway(variables, scout=bot(dm_users=OWNER))), "gw.gateway.preflight").get("bot_info", [])
        return [check["url"] for check in checks]

    assert urls({}) == ["https://slack.com/api/auth.test", "https://slack.com/api/apps.connections.open"]
    elsewhere = {"openclaw_environment": {"SLACK_API_URL": "https://slack.test/api/"}}
    assert urls(elsewhere)[0] == "https://slack.test/api/auth.test"
    hidden = {"openclaw_environment": {"SLACK_API_URL": {"from_secret": "url"}}, "openclaw_secrets": {"url": "x"}}
    assert urls(hidden) == urls({"slack_check": "skip"}) == []


def test_revoking_takes_one_account_away():
    config = config_of(gateway(scout=bot(dm_users=OWNER), main=bot(OTHER_BOT, dm_users=OWNER)))
    assert list(at(without_agent(config, "scout", ["scout"]), "channels.slack.accounts")) == ["main"]
