"""Subscriptions, and the other commands that would end in a failure to write the config."""

import hashlib
import json

import pytest
from harness import solo
from harness.fleet import CONFIG, call, say, sh
from lab import hosts
from lab.model import chatgpt
from lab.model import client as model
from lab.model.anthropic import SETUP_TOKEN
from lab.telegram import client as telegram
from lab.telegram.world import API_ROOT, BOT, STRANGER, token_of
from lab.util import wait_for

HOST = solo.GATEWAY
PAIRING_BOT = BOT + 70


@pytest.fixture(scope="module")
def variables():
    bot = {"apiRoot": API_ROOT, "botToken": {"from_secret": "bot"}, "dmPolicy": "pairing"}
    return {
        # None is called main, whose logins OpenClaw shares by itself.
        "openclaw_agents": {"assistant": {}, "second": {}, "third": {"model": "openai/gpt-6-sol"}},
        "openclaw_model": "anthropic/claude-sonnet-5",
        "openclaw_providers": {"anthropic": {"login": True}, "openai": {"login": True}},
        "openclaw_environment": model.intercept(HOST),
        "openclaw_secrets": {"bot": token_of(PAIRING_BOT)},
        "openclaw_config": {"channels": {"telegram": bot}},
        "fleet_verify": False,
    }


@pytest.fixture(scope="module", autouse=True)
def first_run(variables):
    return solo.site(variables)


def succeed(command, stdin=""):
    """It must leave the config, and the folder that holds it, as they were."""
    look = f"stat -c %i {CONFIG}; sha256sum {CONFIG}; ls -A $(dirname {CONFIG}) | grep -F .json"
    before = sh(HOST, look)
    done = hosts.run(HOST, command, stdin=stdin, check=False)
    said = done.stdout + done.stderr
    assert done.returncode == 0, said
    assert sh(HOST, look) == before
    assert "lab-planted" not in said
    return said


def uses(agent, token):
    return say(HOST, agent, "WHICH KEY") == hashlib.sha256(token.encode()).hexdigest()


def test_the_run_and_status_ask_for_each_login(first_run, variables):
    status = solo.playbook("playbooks/status.yml", variables, fails=True)
    for provider in ("anthropic", "openai"):
        assert f"Run this on {HOST}: sudo openclaw login {provider}" in first_run.text
        assert f"{provider} needs a login: sudo openclaw login {provider}" in status.text


def test_a_claude_token_serves_every_agent_with_no_restart():
    succeed("openclaw login anthropic", SETUP_TOKEN)
    assert uses("second", SETUP_TOKEN)
    assert say(HOST, "assistant", call("exec", command="echo in-$PWD")).startswith("RESULT in-/workspace")


def test_a_chatgpt_login_shows_its_code_and_tools_stay_in_the_sandbox():
    assert chatgpt.USER_CODE in succeed("script --quiet --return --command 'openclaw login openai' /dev/null")
    assert say(HOST, "third", call("exec", command="echo in-$PWD")).startswith("RESULT in-/workspace")
    assert ("chatgpt.com", chatgpt.ACCESS_TOKEN) in {(request["host"], request["key"]) for request in model.requests()}
    assert "codex" not in sh(HOST, f"ls $(dirname {CONFIG})/npm/projects 2>/dev/null || true")


def test_approving_a_sender_makes_no_owner():
    telegram.wait_until_polling(PAIRING_BOT)
    telegram.ask(PAIRING_BOT, STRANGER, "hello", expect="pairing")
    code = json.loads(sh(HOST, "openclaw pairing list telegram --json"))["requests"][0]["code"]
    assert "no owner was made" in succeed(f"openclaw pairing approve telegram {code}")
    telegram.say(PAIRING_BOT, STRANGER, "ECHO admitted")
    wait_for("an answer", lambda: "admitted" in telegram.replies(PAIRING_BOT, STRANGER), 90, pause=1)


def test_a_run_keeps_the_logins_and_asks_for_none(variables):
    run = solo.site(variables)
    assert run.idle
    assert "needs a login" not in run.text


def test_a_backup_brings_a_login_back(variables, tmp_path):
    folder = ("-e", f"backup_dir={tmp_path}")
    solo.playbook("playbooks/backup.yml", variables, *folder)
    succeed("openclaw models auth logout anthropic:manual --yes")
    assert "sudo openclaw login anthropic" in solo.site(variables).text
    restore = ("-e", f"restore_hosts={HOST}", "-e", "restore_replace=true")
    assert "needs a login" not in solo.playbook("playbooks/restore.yml", variables, *folder, *restore).text
    assert uses("second", SETUP_TOKEN)
