"""Telegram, Slack and WhatsApp become agents' bots where our keys can say the same, and otherwise stay raw config."""

from __future__ import annotations

import pytest

from .import_support import BOXED, imported, roster
from .support import SECRET, Data, at, nested

ANN, BEN, GROUP, CLUB = "1000001", "1000002", "-1001", "-1002"
MEMBER, TEAM = "U01ABCDEF", "C01ABCDEF"
PHONE, FAMILY = "+15555550100", "120363000000000001@g.us"
TOKENS = {
    "telegram": {"botToken": SECRET},
    "slack": {"botToken": f"xoxb-{SECRET}", "appToken": f"xapp-{SECRET}"},
    "whatsapp": {},
}


def on(channel: str, agent: Data | None = None, **keys: object) -> Data:
    return roster(a=agent or {}) | {"channels": {channel: {**TOKENS[channel], "dmPolicy": "allowlist", **keys}}}


def test_telegram_keeps_its_people_its_groups_and_what_we_do_not_model() -> None:
    groups = {
        GROUP: {"systemPrompt": "Be brief.\nBe kind.", "tools": {"deny": ["exec"]}},
        CLUB: {"allowFrom": [BEN], "requireMention": False},
        "-1003": {"enabled": False},
    }
    found = imported(on("telegram", allowFrom=[f"tg:{ANN}"], groups=groups, historyLimit=5))
    assert found.agents["a"]["telegram"] == {
        "token": SECRET,
        "dm_users": [ANN],
        "groups": {
            "g1001": {"id": GROUP, "users": [ANN], "require_mention": True},
            "g1002": {"id": CLUB, "users": [BEN]},
        },
    }
    assert at(found.planned, "channels.telegram.accounts.a.groups") == {
        GROUP: {**groups[GROUP], "allowFrom": [ANN], "requireMention": True},
        CLUB: groups[CLUB],
    }
    assert at(found.planned, "channels.telegram.historyLimit") == 5
    assert found.says("Not carried", "groups.-1003", "heard nobody")
    assert found.says("Tightened", "channels.telegram.commands.native")
    assert SECRET not in found.public


def test_slack_as_its_wizard_writes_it() -> None:
    keys = {"mode": "socket", "dm": {"enabled": True}, "channels": {TEAM: {"allow": True}}, "allowBots": True}
    found = imported(on("slack", BOXED, allowFrom=[MEMBER], **keys))
    assert found.agents["a"]["slack"] == {
        "bot_token": f"xoxb-{SECRET}",
        "app_token": f"xapp-{SECRET}",
        "dm_users": [MEMBER],
        "channels": {"c01abcdef": {"id": TEAM, "shared": True}},
    }
    assert "openclaw_config" not in found.variables
    assert found.says("Open", TEAM, "every member")
    assert found.says("Tightened", "allowBots", "off")


def test_direct_messages_that_were_off_stay_off() -> None:
    keys = {"dm": {"enabled": False}, "channels": {TEAM: {"users": [MEMBER]}}}
    found = imported(on("slack", allowFrom=[MEMBER], **keys))
    assert at(found.planned, "channels.slack.accounts.a.dmPolicy") == "disabled"


@pytest.mark.parametrize("mode", [True, False, None])
def test_whatsapp_as_its_wizard_writes_it(mode: bool | None) -> None:
    found = imported(on("whatsapp", allowFrom=[PHONE[1:]], **({} if mode is None else {"selfChatMode": mode})))
    assert found.agents["a"]["whatsapp"] == {"dm_users": [PHONE], **({"self_chat": True} if mode else {})}
    assert found.says("To do", "self_chat") == (mode is None)
    assert found.says("To do", PHONE, "any group")
    assert found.variables["openclaw_adopt_accounts"] == {"whatsapp": {"default": "a"}}


def test_a_whatsapp_account_has_the_settings_of_the_default_one() -> None:
    default = {"groupAllowFrom": [PHONE], "groups": {FAMILY: {"tools": {"deny": ["exec"]}}}, "mediaMaxMb": 3}
    config = on("whatsapp", accounts={"default": default, "b": {"name": "Work"}}) | roster(a={}, b={})
    found = imported(config | {"bindings": [{"agentId": "b", "match": {"channel": "whatsapp", "accountId": "b"}}]})
    account = at(found.planned, "channels.whatsapp.accounts.b")
    assert (account["groupAllowFrom"], account["mediaMaxMb"]) == ([PHONE], 3)
    assert account["groups"] == {FAMILY: {"requireMention": True, "tools": {"deny": ["exec"]}}}
    assert at(found.planned, "channels.whatsapp.defaultAccount") == "a"


def test_a_whatsapp_group_that_heard_nobody_is_not_opened() -> None:
    assert "groups" not in imported(on("whatsapp", BOXED, groups={FAMILY: {}})).agents["a"]["whatsapp"]


def test_pairing_without_the_host_gives_the_owner_and_a_to_do() -> None:
    owners = nested("commands.ownerAllowFrom", [f"telegram:{BEN}", "discord:400000000000000001"])
    found = imported(on("telegram", dmPolicy="pairing", allowFrom=[ANN], groups={GROUP: {}}) | owners)
    assert found.agents["a"]["telegram"]["dm_users"] == [ANN, BEN]
    assert found.agents["a"]["telegram"]["groups"]["g1001"]["users"] == [ANN]
    assert found.says("To do", "paired people", BEN)


def test_a_wildcard_group_for_listed_people_is_to_do() -> None:
    found = imported(on("telegram", allowFrom=[ANN], groups={"*": {"requireMention": False}, GROUP: {}}))
    assert found.agents["a"]["telegram"]["groups"] == {"g1001": {"id": GROUP, "users": [ANN]}}
    assert found.says("To do", ANN, "any group")


def test_what_names_the_account_follows_it() -> None:
    heartbeat = {"every": "1h", "target": "telegram", "accountId": "default"}
    config = on("telegram", allowFrom=[ANN]) | roster({"heartbeat": heartbeat}, a={})
    found = imported(config | nested("session.dmScope", "per-account-channel-peer"))
    assert at(found.planned, "agents.defaults.heartbeat.accountId") == "a"
    assert found.says("Not carried", "start afresh")


def test_the_variable_that_would_start_the_bot_twice_is_emptied() -> None:
    config = on("telegram", allowFrom=[ANN], botToken="${TELEGRAM_BOT_TOKEN}")
    found = imported(config | nested("env.vars.TELEGRAM_BOT_TOKEN", SECRET))
    assert found.agents["a"]["telegram"]["token"] == SECRET
    assert found.variables["openclaw_environment"] == {"TELEGRAM_BOT_TOKEN": ""}
    assert "openclaw_secrets" not in found.variables


def test_a_sandbox_that_had_that_variable_keeps_it() -> None:
    agent = {"sandbox": {"mode": "all", "docker": {"env": {"BOT": "${TELEGRAM_BOT_TOKEN}"}}}}
    found = imported(on("telegram", agent, allowFrom=[ANN]) | nested("env.vars.TELEGRAM_BOT_TOKEN", SECRET))
    assert found.variables["openclaw_secrets"][found.agents["a"]["sandbox"]["env"]["BOT"]["from_secret"]] == SECRET


def test_a_bots_tools_do_not_cost_its_agent_those_of_the_gateway() -> None:
    found = imported(on("telegram", allowFrom=[ANN]) | nested("tools.alsoAllow", ["browser"]))
    assert at(found.planned, "agents.entries.a.tools.alsoAllow") == ["browser", "remind"]


def test_each_channel_is_judged_alone() -> None:
    groups = {FAMILY: {}}
    whatsapp = on("whatsapp", selfChatMode=True, groups=groups)["channels"]
    found = imported(roster(a={}) | {"channels": whatsapp | on("telegram", allowFrom=[ANN])["channels"]})
    assert found.agents["a"].keys() & TOKENS == {"telegram"}
    assert found.says("Open", "channels.whatsapp", "stays raw config", "self_chat")
    assert at(found.planned, "channels.whatsapp") == whatsapp["whatsapp"]
    assert found.variables["openclaw_adopt_accounts"].keys() == {"telegram"}


def bound(**agents: str) -> Data:
    pairs = agents.items()
    return {"bindings": [{"agentId": to, "match": {"channel": "whatsapp", "accountId": name}} for name, to in pairs]}


TWO = roster(a={}, b={})


@pytest.mark.parametrize(
    ("config", "why"),
    [
        (on("telegram", dmPolicy="open", allowFrom=["*"]), "lets anyone write"),
        (on("telegram", groupPolicy="open"), "anyone in any group"),
        (on("telegram", allowFrom=["@ann"]), "a user is not given by its ID"),
        (on("telegram", groups={GROUP: {}}), "run host commands"),
        (on("telegram", BOXED, groups={GROUP: {"requireMention": False}}), "without a mention"),
        (on("telegram", allowFrom=[ANN], groups={GROUP: {"allowFrom": []}}), "empty list"),
        (on("telegram", allowFrom=[ANN], groups={"*": {"tools": {"deny": ["exec"]}}, GROUP: {}}), "from a wildcard"),
        (on("telegram", groups={GROUP: {"groupPolicy": "disabled", "topics": {"1": {}}}}), "some of its topics"),
        (on("telegram", allowFrom=[ANN], groups={GROUP: {"topics": {"1": {"agentId": "b"}}}}) | TWO, "one agent"),
        (on("telegram", allowFrom=[ANN], direct={"*": {"tools": {"deny": ["exec"]}}}), "it sets direct"),
        (on("telegram", botToken=""), "has no botToken"),
        (
            on("telegram", botToken="${TELEGRAM_BOT_TOKEN}")
            | nested("skills.entries.a.env.T", "${TELEGRAM_BOT_TOKEN}"),
            "a second time",
        ),
        (on("slack", mode="http"), "it sets mode"),
        (on("slack", channels={"#general": {"users": [MEMBER]}}), "a channel is not given by its ID"),
        (on("slack", groupPolicy="open", channels={TEAM: {"users": [MEMBER]}}), "anyone in any channel"),
        (on("whatsapp", accounts={"default": {"authDir": "/srv/link"}}), "it sets authDir"),
        (on("whatsapp", accounts={"a": {}, "b": {}}) | TWO | bound(a="b", b="a"), "another account's agent"),
        (on("whatsapp") | TWO | bound(a="b"), "an account that the config does not have"),
    ],
)
def test_what_our_keys_cannot_say_stays_as_it_is(config: Data, why: str) -> None:
    found, [(channel, before)] = imported(config), config["channels"].items()
    assert found.says("Open", f"channels.{channel}", "stays raw config", why)
    planned = found.planned["channels"][channel]
    assert planned == before | {key: planned[key] for key in TOKENS[channel]}
    assert "openclaw_adopt_accounts" not in found.variables
    assert SECRET not in found.public


def test_a_bots_tools_need_no_acknowledgement_beside_a_sandboxs_list() -> None:
    config = on("telegram", BOXED | nested("tools.sandbox.tools.alsoAllow", ["pdf"]), allowFrom=[ANN])
    found = imported(config)
    assert {"pdf", "remind"} <= set(at(found.planned, "agents.entries.a.tools.sandbox.tools.allow"))
    assert "openclaw_acknowledge" not in found.variables
    assert imported(config | nested("tools.allow", ["read"])).says("To do", "add remind")
