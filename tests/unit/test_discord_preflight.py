"""discord_bot_info, against the lab's stand-in on loopback."""

import asyncio
import threading

import pytest
from aiohttp import web
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.clawfleet.sandbox.plugins.modules import discord_bot_info
from lab.discord.server import RETRY_AFTER, Discord
from lab.discord.world import COMMONS, HOME, INVITED_PERMISSIONS, Bot, token_of

BOT = "900000000000000001"


@pytest.fixture
def discord():
    stand_in, loop = Discord(), asyncio.new_event_loop()
    runner = web.AppRunner(stand_in.application())
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield stand_in.world, f"http://127.0.0.1:{runner.addresses[0][1]}/api/v10"
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.run_until_complete(runner.cleanup())
    loop.close()


@pytest.fixture
def world(discord):
    return discord[0]


@pytest.fixture
def check(run_module, discord, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(token=None, **options):
        bots = [{"name": "scout", "secret": "its", "guilds": {COMMONS: "commons"}}]
        options = {"bots": bots, "tokens": {"its": token or token_of(BOT)}, "api_url": discord[1], **options}
        result = run_module(discord_bot_info, **options)
        result.pop("invocation", None)
        assert "lab-planted" not in str(result)
        return result

    return run


@pytest.mark.parametrize("bot", [Bot(flags=1 << 19), Bot(flags=1 << 18), Bot(permissions={COMMONS: 8})])
def test_a_sound_bot_passes(check, world, bot):
    world.bots[BOT] = bot
    result = check()
    assert (result["changed"], result["bots"]["scout"]["faults"]) == (False, [])
    assert result["bots"]["scout"]["invite_url"].endswith(f"={BOT}&scope=bot&permissions={INVITED_PERMISSIONS}")
    assert all(request["agent"].startswith("DiscordBot (") for request in world.requests)


@pytest.mark.parametrize(
    ("bot", "words"),
    [
        (Bot(flags=1 << 15), f"applications/{BOT}/bot, under Privileged Gateway Intents, switch on Message Content"),
        (Bot(permissions={HOME: INVITED_PERMISSIONS}), f"permissions={INVITED_PERMISSIONS}&guild_id={COMMONS}"),
        (Bot(permissions={COMMONS: INVITED_PERMISSIONS - (1 << 11)}), "In the guild commons it lacks Send Messages."),
        (Bot(secret="two"), "Reset Token"),
    ],
)
def test_a_fault_is_named_with_its_fix(check, world, bot, words):
    world.bots[BOT] = bot
    result = check()
    assert result["failed"]
    assert words in result["msg"]
    assert "failed" not in check(on_fault="warn")


def test_a_refused_token_is_sent_once(check, world):
    check(token_of(BOT, "wrong"))
    assert [request["status"] for request in world.requests] == [401]


def test_a_token_that_would_break_the_header_is_not_sent(check, world):
    assert "Reset Token" in check("lab-planted\nX: é")["msg"]
    assert world.requests == []


def test_a_guild_on_a_later_page_is_found(check, world):
    world.bots[BOT] = Bot(permissions={str(10**17 + number): 0 for number in range(450)} | {COMMONS: 8})
    assert check()["bots"]["scout"]["faults"] == []


def test_a_rate_limit_is_waited_out(check, world):
    world.limited = 1
    assert check()["bots"]["scout"]["faults"] == []
    assert world.requests[1]["at"] - world.requests[0]["at"] >= RETRY_AFTER


@pytest.mark.parametrize("trouble", [{"down": True}, {"limited": 100}])
def test_discord_being_down_is_no_failure(check, world, trouble, monkeypatch):
    warnings = []
    monkeypatch.setattr(AnsibleModule, "warn", lambda _module, text: warnings.append(text))
    vars(world).update(trouble)
    result = check(timeout=1)
    assert (result.get("failed"), result["bots"], len(world.requests)) == (None, {}, 1)
    assert "goes on without checking scout" in warnings[0]


def test_no_token_goes_out_in_plain_text(check, discord, world):
    assert "api_url must be" in check(api_url=discord[1].replace("127.0.0.1", "0.0.0.0"))["msg"]
    assert world.requests == []
