"""Telegram from raw config: who is heard, who may send commands, and a bot whose token is refused."""

import json
import shlex

import pytest
import yaml
from harness.fleet import CONFIG, PROJECT, WORKSPACES, call, gateway_pid, lab_agents, playbook, say, sh, site, wait_for
from lab import hosts
from lab.telegram import client as telegram
from lab.telegram.world import API_ROOT, BOT, FRIEND, OWNER, STRANGER, token_of
from lab.util import wait_for as wait_until

A = "gateway-a"
SCOUT_BOT = BOT + 1
LEAVE = "/exec host=gateway"
PROVIDER = yaml.safe_load((PROJECT / "inventories/lab/group_vars/all/fleet.yml").read_text())["openclaw_providers"]
ACCOUNTS = {
    # Nothing binds this one.
    "default": {"botToken": {"from_secret": "open"}, "dmPolicy": "open", "allowFrom": ["*", OWNER]},
    "scout": {"botToken": {"from_secret": "scout"}, "dmPolicy": "allowlist", "allowFrom": [FRIEND]},
}
MODELS = [{**PROVIDER["scripted"]["models"][0], "id": name} for name in ("model", "other")]
VARIABLES = {
    "openclaw_providers": {"scripted": {**PROVIDER["scripted"], "models": MODELS}},
    "openclaw_secrets": {"open": token_of(BOT), "scout": token_of(SCOUT_BOT)},
    "openclaw_config": {
        # OpenClaw would quote a session's earlier messages after the new one, and the scripted model obeys the last.
        "channels": {"telegram": {"apiRoot": API_ROOT, "accounts": ACCOUNTS, "dmHistoryLimit": 0}},
        "bindings": [{"agentId": "scout", "match": {"channel": "telegram", "accountId": "scout"}}],
    },
}


@pytest.fixture(scope="module", autouse=True)
def first_run():
    try:
        run = site("--limit", A, host_vars={A: VARIABLES})
        telegram.wait_until_polling(BOT, SCOUT_BOT)
        yield run
    finally:
        telegram.restore(BOT)
        site("--limit", A)


def rpc(method, **params):
    return sh(A, f"openclaw gateway call {method} --json --params {shlex.quote(json.dumps(params))}")


def scout_runs_on_the_host():
    answer = telegram.ask(SCOUT_BOT, FRIEND, call("exec", command="echo on $(hostname)."), expect="RESULT on ")
    return f"on {A}." in answer


def write_config(text):
    """A change to the commands restarts the channel, and the bots must be back before anyone writes to them."""
    restarts = "journalctl -u clawfleet-gateway -o cat | grep -c 'starting provider .@lab'"
    before = int(sh(A, restarts))
    hosts.run(A, f"cat > {CONFIG}", stdin=text)
    wait_for(A, f"[ $({restarts}) -ge {before + len(ACCOUNTS)} ]", 120)
    telegram.wait_until_polling(BOT, SCOUT_BOT)


def test_a_stranger_reaches_main_and_the_run_said_so(first_run):
    # OpenClaw can fail an agent's first turn after a start (docs/messaging.md), and on Telegram nothing repeats it.
    hosts.run(A, "openclaw agent --agent main --message hello", check=False)
    where = call("exec", command='echo "on $(hostname) in $PWD"')
    assert f"on {A} in {WORKSPACES}/main" in telegram.ask(BOT, STRANGER, where, expect="RESULT")
    warning = "main: can run code on the host, and strangers can steer it (telegram, direct messages: anyone)"
    assert warning in first_run.text
    assert "lab-planted" not in first_run.output


def test_the_report_says_who_can_steer_whom(tmp_path):
    options = ("--limit", A, "-e", f"report_dir={tmp_path}", "-e", "verify_audit=false")
    run = playbook("playbooks/verify.yml", *options, host_vars={A: VARIABLES})
    agents = {agent["id"]: agent for agent in json.loads((tmp_path / "report.json").read_text())["agents"]}
    heard = {name: [way["who"] for way in agents[name]["ways_in"] if way["channel"] == "telegram"] for name in agents}
    assert (heard["main"], heard["scout"], heard["clerk"]) == (["anyone", "listed"], ["listed"], [])
    assert agents["scout"]["strangers"] == {"through": [f"main@{A}"]}
    for text in (run.text, (tmp_path / "report.html").read_text()):
        assert "Can run code on the host" in text
        assert "telegram, direct messages: anyone" in text
        assert f"telegram (scout), direct messages: {FRIEND}" in text


def test_a_sandboxed_agents_user_cannot_take_it_to_the_host():
    sent = telegram.say(SCOUT_BOT, FRIEND, LEAVE)
    assert not scout_runs_on_the_host()
    assert "Exec defaults" not in str(telegram.replies(SCOUT_BOT, FRIEND, sent))


def test_mains_listed_user_and_the_operator_keep_their_commands():
    assert str(OWNER) in telegram.ask(BOT, OWNER, "/whoami", expect="Identity")
    session = "agent:clerk:operator"
    rpc("chat.send", sessionKey=session, message="/whoami", idempotencyKey=sh(A, "date +%s%N"))
    wait_until("the operator's command", lambda: "Identity" in rpc("chat.history", sessionKey=session), 60, pause=1)


def test_without_the_guards_that_user_can_and_with_them_back_the_stored_host_is_refused():
    planned = sh(A, f"cat {CONFIG}") + "\n"
    config = json.loads(planned)
    del config["commands"]
    config["plugins"]["entries"]["clawfleet"]["config"]["guards"]["scout"]["contained"] = False
    try:
        write_config(json.dumps(config))
        assert "host=gateway" in telegram.ask(SCOUT_BOT, FRIEND, LEAVE, expect="Exec defaults set")
        assert scout_runs_on_the_host()
    finally:
        write_config(planned)
        stored = telegram.ask(SCOUT_BOT, FRIEND, call("exec", command="hostname"), expect="RESULT")
        rpc("sessions.patch", key="agent:scout:main", execHost=None)
    assert "exec host not allowed" in stored
    assert not scout_runs_on_the_host()


def test_a_refused_token_is_named_and_holds_up_no_change():
    telegram.revoke(BOT)
    wait_for(A, "openclaw channels status --json | grep -qi unauthorized", 120)
    pid, agents = gateway_pid(A), lab_agents(A)
    changed = {A: {**VARIABLES, "openclaw_agents": {**agents, "clerk": {**agents["clerk"], "model": "scripted/other"}}}}
    site("--limit", A, host_vars=changed)
    assert "scripted/other" in str(json.loads(sh(A, f"cat {CONFIG}"))["agents"]["entries"]["clerk"]["model"])
    assert say(A, "clerk", "hello") == "PONG"
    assert gateway_pid(A) == pid
    status = playbook("playbooks/status.yml", "--limit", A, host_vars=changed, fails=True)
    assert f"{A}: telegram: Unauthorized" in status.text
    assert f"{A} drifted" not in status.text
