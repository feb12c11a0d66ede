"""Bots, their preflight and their loops."""

import time

import pytest
from harness.fleet import (
    ARCHIVIST_BOT,
    GATEWAY_UNIT,
    MAIN_BOT,
    SCOUT_BOT,
    ask,
    bots_confer,
    call,
    gateway_pid,
    say,
    sh,
    site,
)
from lab.discord import client as discord
from lab.discord.world import COMMONS, HOME, OWNER, STRANGER, dm_channel

A, B = "gateway-a", "gateway-b"


@pytest.fixture(autouse=True)
def _sound_discord():
    discord.control("set")
    discord.wait_until_connected(MAIN_BOT, SCOUT_BOT, ARCHIVIST_BOT)
    yield
    discord.control("set")


def authors(channel):
    return [author for author, _text in discord.transcript(channel)]


def test_one_gateways_bot_asks_the_others():
    assert bots_confer()[1:] == [(SCOUT_BOT, f"<@{ARCHIVIST_BOT}> WHO ARE YOU"), (ARCHIVIST_BOT, "I AM archivist")]


def test_each_bot_hears_only_whom_it_should():
    home, commons = discord.new_channel(HOME), discord.new_channel(COMMONS)
    unheard = {
        home: (STRANGER, f"<@{MAIN_BOT}> hello"),
        commons: (OWNER, f"nobody in particular, and <@{MAIN_BOT}>"),
        dm_channel(STRANGER, MAIN_BOT): (STRANGER, "hello"),
        dm_channel(OWNER, SCOUT_BOT): (OWNER, "hello"),
    }
    for channel, (author, text) in unheard.items():
        discord.say(channel, author, text)
    # The inventory's IDs are unquoted, and a rounded one would not be heard.
    assert discord.ask(discord.new_channel(HOME), OWNER, "WHO ARE YOU", MAIN_BOT) == "I AM main"
    assert discord.ask(dm_channel(OWNER, MAIN_BOT), OWNER, "WHO ARE YOU", MAIN_BOT) == "I AM main"
    assert discord.ask(discord.new_channel(COMMONS), STRANGER, f"<@{SCOUT_BOT}> WHO ARE YOU", SCOUT_BOT) == "I AM scout"
    assert {channel: authors(channel) for channel in unheard} == {c: [who] for c, (who, _text) in unheard.items()}


def test_what_a_stranger_writes_in_the_private_guild_never_reaches_main():
    channel = discord.new_channel(HOME)
    discord.say(channel, STRANGER, "canary-strangers")
    discord.say(channel, SCOUT_BOT, "canary-bots")
    answer = discord.ask(channel, OWNER, "canary-owners REVEAL", MAIN_BOT)
    assert [name for name in ("strangers", "bots", "owners") if f"canary-{name}" in answer] == ["owners"]


def test_only_those_who_have_the_host_can_change_a_sessions_exec_policy():
    def obeyed(person, bot):
        command = f"<@{bot}> /exec host=gateway security=full ask=off"
        return "Exec policy" in discord.ask(discord.new_channel(COMMONS), person, command, bot)

    assert obeyed(OWNER, SCOUT_BOT)
    assert not obeyed(STRANGER, SCOUT_BOT)
    # No unsandboxed agent of gateway-b has a bot, so its list is empty.
    assert not obeyed(OWNER, ARCHIVIST_BOT)


def test_an_agent_posts_as_its_own_bot_only():
    channel = discord.new_channel(HOME)

    def send(agent, **account):
        return say(
            A,
            agent,
            call("message", action="send", channel="discord", target=f"channel:{channel}", message=agent, **account),
        )

    assert "only your own bot" in send("main", accountId="scout")
    send("scout", accountId="main")
    send("clerk", accountId="main")
    say(A, "clerk", call("discord_post", channel=channel, text="clerk"))
    assert discord.transcript(channel) == []
    send("main")
    say(A, "scout", call("discord_post", channel=channel, text="scout", accountId="main"))
    assert discord.transcript(channel) == [(MAIN_BOT, "main"), (SCOUT_BOT, "scout")]


@pytest.mark.parametrize("seconds", [0.2, 5])
def test_two_bots_that_always_mention_each_other_are_stopped(seconds, record_property):
    channel = discord.new_channel(COMMONS)
    discord.ask(channel, STRANGER, f"<@{SCOUT_BOT}> VOLLEY 0 {ARCHIVIST_BOT} {SCOUT_BOT} {seconds}", ARCHIVIST_BOT)
    count = 0
    while count < (count := len(authors(channel))) <= 30:
        time.sleep(seconds + 25)
    record_property("messages", count)
    assert 12 <= count <= 27
    assert discord.ask(discord.new_channel(COMMONS), OWNER, f"<@{SCOUT_BOT}> hello", SCOUT_BOT) == "PONG"


def test_a_missing_intent_is_named_before_anything_restarts():
    pid = gateway_pid(A)
    discord.control("set", bots={SCOUT_BOT: {"flags": 0}})
    run = site("--limit", A, "-vvv", host_vars={A: {"lab_model_key": "lab-planted-model-key-new"}}, fails=True)
    assert "openclaw_agents.scout.discord: It lacks the message-content intent" in run.text
    assert "switch on Message Content Intent" in run.text
    assert "main.discord: " not in run.text
    assert "lab-planted" not in run.output
    assert gateway_pid(A) == pid


def test_discord_being_down_blocks_nothing():
    discord.control("set", down=True)
    sh(B, f"systemctl stop {GATEWAY_UNIT}")
    assert "Discord is unavailable (it answered 503)" in site("--limit", B).text
    assert "PONG" in ask(A, "scout", f"archivist@{B}", "hello")
    assert (again := site("--limit", B)).idle, again
    discord.control("set")
    sh(B, f"systemctl restart {GATEWAY_UNIT}")
