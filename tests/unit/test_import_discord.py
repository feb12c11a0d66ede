"""Discord accounts become agents' bots where our keys can say the same, and otherwise stay raw config."""

from __future__ import annotations

import pytest

from .import_support import BOXED, imported, roster
from .support import SECRET, Data, at

GUILD, OTHER_GUILD, ANN = "300000000000000001", "300000000000000002", "400000000000000001"


def with_bots(agents: Data, bound: Data | None = None, **accounts: Data) -> Data:
    pairs = (bound or {name: name for name in accounts}).items()
    return roster(**agents) | {
        "discord": {"accounts": {name: {"token": f"{SECRET}-{name}", **keys} for name, keys in accounts.items()}},
        "mappings": [{"agentId": agent, "match": {"channel": "discord", "accountId": name}} for name, agent in pairs],
    }


def test_accounts_become_bots_and_keep_what_we_do_not_model() -> None:
    private = {GUILD: {"slug": "den", "requireMention": False, "channels": {"5": {"enabled": True}}}}
    home = {"name": "Home", "dm": {"policy": "allowlist", "allowFrom": [f"user:{ANN}"]}, "guilds": private}
    away = {"dmPolicy": "deny", "guilds": {OTHER_GUILD: {}}}
    found = imported(with_bots({"a": {}, "b": BOXED}, {"default": "a", "b": "b"}, default=home, b=away))
    assert found.agents["a"]["discord"] == {"token": f"{SECRET}-default", "guilds": ["den"], "dm_users": [ANN]}
    assert list(found.variables["discord_guilds"].values()) == [
        {"id": GUILD, "users": [ANN]},
        {"id": OTHER_GUILD, "shared": True},
    ]
    account = at(found.planned, "channels.discord.accounts.a")
    assert (account["name"], account["guilds"][GUILD]["channels"]) == ("Home", {"5": {"enabled": True}})
    assert len(found.planned["bindings"]) == 2
    assert found.says("Tightened", GUILD, "host commands")
    assert found.says("Tightened", "b.tools.deny", "message")
    assert found.says("Open", OTHER_GUILD, "every member")
    assert SECRET not in found.public


def test_a_lone_bot_at_the_channels_level_is_closed_to_strangers() -> None:
    keys = {"token": SECRET, "dmPolicy": "open", "allowFrom": ["*"], "groupPolicy": "open"}
    found = imported({"channels": {"discord": keys | {"guilds": {GUILD: {"users": [int(ANN)]}, OTHER_GUILD: {}}}}})
    account = at(found.planned, "channels.discord.accounts.main")
    assert (account["dmPolicy"], account["groupPolicy"], list(account["guilds"])) == ("disabled", "allowlist", [GUILD])
    assert account["guilds"][GUILD]["requireMention"] is True
    assert found.agents["main"]["discord"]["token"] == SECRET
    assert found.says("Tightened", "dmPolicy")
    assert found.says("Tightened", "groupPolicy")
    assert found.says("To do", OTHER_GUILD)


TWO = {"a": BOXED, "b": BOXED}
TWINS = {name: BOXED | {"identity": {"name": "Bot"}} for name in "ab"}
BY_PEER = {"agentId": "b", "match": {"channel": "discord", "accountId": "a", "peer": {"kind": "channel", "id": "5"}}}


@pytest.mark.parametrize(
    ("config", "why"),
    [
        (with_bots(TWO, a={}) | {"mappings": [BY_PEER]}, "exactly one agent"),
        (with_bots(TWO, a={}) | {"mappings": [BY_PEER | {"session": {}}]}, "settings of its own"),
        (with_bots(TWO, {"a": "a", "b": "a"}, a={}, b={}), "several bots"),
        (with_bots(TWO, a={"enabled": False}), "switched off"),
        (with_bots(TWO, a={"groupPolicy": "open"}), "does not list its guilds"),
        (with_bots(TWO, a={"guilds": {"${GUILD}": {}}}), "a guild is not given by its ID"),
        (with_bots(TWO, a={"guilds": {GUILD: {"roles": ["7"]}}}), "by role"),
        (with_bots(TWO, a={"allowFrom": ["ann"]}), "a user is not given by its ID"),
        (with_bots(TWO, a={"guilds": {GUILD: {}}}, b={"guilds": {GUILD: {"users": [ANN]}}}), "different users"),
        (with_bots(TWINS, a={"guilds": {GUILD: {}}}, b={"guilds": {GUILD: {}}}), "would wake"),
    ],
)
def test_what_our_keys_cannot_say_stays_as_it_is(config: Data, why: str) -> None:
    found = imported(config)
    assert found.says("Open", "stays raw config", why)
    for name, account in config["discord"]["accounts"].items():
        planned = at(found.planned, f"channels.discord.accounts.{name}")
        assert planned == account | {"token": planned["token"]}
    assert found.planned["bindings"][: len(config["mappings"])] == config["mappings"]
    assert at(found.planned, "plugins.entries.discord.enabled") is True
    assert "discord_guilds" not in found.variables
    assert SECRET not in found.public
