"""bot_info, on the checks that the plan gives it, against the lab's stand-ins on loopback."""

import asyncio
import json
import threading

import pytest
from aiohttp import web
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import bot_info as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.modules import bot_info
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import bot_tokens
from lab.slack import world
from lab.slack.server import Slack
from lab.slack.world import BOT, CHANNEL, OTHER_BOT, OWNER, App, app_token_of, bot_token_of
from lab.telegram import world as telegram
from lab.telegram.server import Telegram

from .support import at, nested, sound

KEY = "openclaw_agents.scout"
SLACK = {"bot_token": bot_token_of(BOT), "app_token": app_token_of(BOT), "dm_users": OWNER}


@pytest.fixture
def served():
    slack, loop = Slack(), asyncio.new_event_loop()
    runners = [web.AppRunner(one.application()) for one in (slack, Telegram())]
    for runner in runners:
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield slack, *(f"http://127.0.0.1:{runner.addresses[0][1]}" for runner in runners)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    for runner in runners:
        loop.run_until_complete(runner.cleanup())
    loop.close()


@pytest.fixture
def slack(served):
    return served[0]


@pytest.fixture
def check(run_module, served, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    hosts: list[Host] = []
    monkeypatch.setattr(bot_info, "apply", lambda host, params: hosts.append(host) or backend.apply(host, params))

    def run(variables=None, **entry):
        variables = {
            "openclaw_agents": {"scout": entry},
            "openclaw_environment": {"SLACK_API_URL": f"{served[1]}/api/"},
            "openclaw_config": nested("channels.telegram.apiRoot", served[2]) if "telegram" in entry else {},
            **(variables or {}),
        }
        checks = at(sound(variables), "gw.gateway.preflight.bot_info")
        result = run_module(bot_info, checks=checks, tokens=bot_tokens(variables["openclaw_agents"]))
        result.pop("invocation", None)
        result["warnings"] = hosts[-1].warnings
        assert "lab-planted" not in str(result)
        return result

    return run


def faults(result):
    assert result["failed"]
    return dict(line.removeprefix(f"- {KEY}.").split(": ", 1) for line in result["msg"].splitlines()[1:])


def test_sound_bots_pass_and_no_connection_is_made(check, slack):
    result = check(
        slack={**SLACK, "channels": {"team": {"id": CHANNEL}}},
        telegram={"token": telegram.token_of(telegram.BOT), "dm_users": 1},
    )
    assert (result["changed"], result["refused"], result["warnings"], slack.sockets) == (False, [], [], {})


@pytest.mark.parametrize("token", [f"{telegram.BOT}:lab-planted-wrong", "lab-planted", "1:lab-planted/../x y"])
def test_a_bad_telegram_token(check, token):
    assert "BotFather" in faults(check(telegram={"token": token, "dm_users": 1}))["telegram.token"]


@pytest.mark.parametrize(
    ("tokens", "named"),
    [
        ({"bot_token": "xoxb-lab-planted-wrong"}, ["bot_token"]),
        ({"app_token": "xapp-lab-planted-wrong"}, ["app_token"]),
        ({"bot_token": world.user_token_of(OWNER), "app_token": "xapp-1"}, ["bot_token", "app_token"]),
        ({"bot_token": app_token_of(BOT), "app_token": bot_token_of(BOT)}, ["bot_token", "app_token"]),
        ({"bot_token": "xoxb-lab-planted\nX-Other: 1"}, ["bot_token"]),
    ],
)
def test_each_bad_slack_token_is_named(check, tokens, named):
    found = faults(check(slack={**SLACK, **tokens}))
    assert list(found) == [f"slack.{key}" for key in named]
    assert all("Slack does not take it" in text for text in found.values())


@pytest.mark.parametrize("error", ["token_revoked", "account_inactive"])
def test_a_token_that_was_good(check, slack, error):
    slack.apps[BOT] = App(errors={"xoxb": error})
    assert list(faults(check(slack=SLACK))) == ["slack.bot_token"]


def test_tokens_of_two_apps(check):
    found = faults(check(slack={**SLACK, "app_token": app_token_of(OTHER_BOT)}))
    assert found["slack.app_token"].startswith(f"It is of the app {world.app_id(OTHER_BOT)}, and bot_token is of")


def test_missing_scopes_are_named(check, slack):
    slack.apps[BOT] = App(scopes=["users:read", "im:history"])
    assert faults(check(slack=SLACK))["slack.bot_token"].startswith("It lacks chat:write, im:write. ")


def test_channels_that_the_bot_is_not_in(check, slack):
    slack.apps[BOT] = App(outside=[CHANNEL])
    channels = {"team": {"id": CHANNEL}, "fine": {"id": world.OTHER_CHANNEL}, "hidden": {"id": "C0NOWHERE1"}}
    assert list(faults(check(slack={**SLACK, "channels": channels}))) == [
        "slack.channels.team",
        "slack.channels.hidden",
    ]


def test_a_fault_can_be_made_a_warning(check):
    wrong = {**SLACK, "bot_token": "xoxb-1"}
    assert "set slack_check to warn" in check(slack=wrong)["msg"]
    [warning] = check({"slack_check": "warn"}, slack=wrong)["warnings"]
    assert warning.startswith(f"{KEY}.slack.bot_token: Slack does not take it")


@pytest.mark.parametrize(("trouble", "status"), [({"down": True}, 503), ({"limited": 2}, 429)])
def test_slacks_own_trouble_stops_no_run(check, slack, trouble, status):
    vars(slack).update(trouble)
    result = check(slack=SLACK)
    assert (result["refused"], len(result["warnings"])) == ([], 2)
    assert all(f"could not be checked ({status})" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("account", "saved", "linked"),
    [
        ("scout", json.dumps({"me": {"id": "15555550190:1@s.whatsapp.net"}}), True),
        ("old", json.dumps({"me": {"id": "15555550190:1@s.whatsapp.net"}}), True),
        ("other", json.dumps({"me": {"id": "15555550190:1@s.whatsapp.net"}}), False),
        ("scout", json.dumps({"noiseKey": {}}), False),
        ("scout", '{"me": ', False),
    ],
)
def test_a_missing_link_is_told_and_stops_no_run(check, tmp_path, account, saved, linked):
    (folder := tmp_path / ".openclaw/credentials/whatsapp" / account).mkdir(parents=True)
    (folder / "creds.json").write_text(saved)
    result = check({"openclaw_home": str(tmp_path)}, whatsapp={"dm_users": "+15555550100"}, renamed_from="old")
    commands = [step.splitlines()[-1].strip() for step in result["next_steps"]]
    assert commands == ([] if linked else ["sudo openclaw channels login --channel whatsapp --account scout"])
    assert result["warnings"] == []
