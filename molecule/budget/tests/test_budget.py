"""Budgets, in real turns. The tests follow one another on one gateway."""

import copy
import json
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from harness import fleet, jobs, solo
from harness.fleet import GATEWAY_UNIT, ask, call, say, sh
from lab import hosts
from lab.model import client as model
from lab.telegram import client as telegram
from lab.telegram.world import API_ROOT, BOT, OWNER, token_of
from lab.util import wait_for as wait_until

HOST = solo.GATEWAY
AGENTS = "/home/openclaw/.openclaw/agents"
PLUGIN = "/opt/clawfleet/plugin"
KEY = "lab-planted-model-key-budget"
CHAT_BOT = BOT + 30
USD_PER_TOKEN = 10 / 10**6
SIZES = {"contextWindow": 200000, "maxTokens": 4096}
MODELS = [
    {"id": "model", **SIZES},
    {"id": "priced", **SIZES, "cost": {"input": 10, "output": 10, "cacheRead": 0, "cacheWrite": 0}},
    {"id": "silent", **SIZES, "compat": {"supportsUsageInStreaming": False}},
]
PROVIDERS = {
    "scripted": {"api_key": KEY, "base_url": "{{ lab_model_url }}", "models": MODELS},
    "claude": {
        "api_key": KEY,
        "base_url": "{{ lab_model_url | replace('/v1', '') }}",
        "api": "anthropic-messages",
        "models": [{**MODELS[1], "id": "claude-lab"}],
    },
}
WITHOUT = {
    "openclaw_providers": PROVIDERS,
    "openclaw_agents": {"assistant": {}, "early": {"model": "claude/claude-lab"}},
}
FLEET = {
    "openclaw_providers": PROVIDERS,
    "openclaw_config": {"channels": {"telegram": {"apiRoot": API_ROOT, "dmHistoryLimit": 0}}},
    "openclaw_budget": {"tokens_per_day": 40000},
    "openclaw_agents": {
        "assistant": {
            "telegram": {"token": token_of(CHAT_BOT), "dm_users": [OWNER]},
            "jobs": {"briefing": {"cron": jobs.NOT_SOON, "message": "ECHO briefed", "to": "telegram"}},
        },
        "boss": {
            "model": "claude/claude-lab",
            "budget": {"tokens_per_day": False, "usd_per_day": 0.6},
            "spawns": "worker",
        },
        "worker": {"model": "scripted/priced", "budget": False, "talks_to": "main"},
        "main": {"sandbox": False},
        "quiet": {"model": "scripted/silent", "budget": {"usd_per_day": 1}},
    },
}
FOREVER = f"{call('exec', command='true')} FOREVER"
SPENT = "{} has used its budget of {} for today. It can go on at 00:00 UTC."
NO_TOKENS_LEFT = SPENT.format("assistant", "40,000 tokens")


class Bill:
    """The tokens of each call to the model since this was made, or None while it is being answered."""

    def __init__(self):
        self.earlier = len(model.requests())

    @property
    def calls(self):
        return [request.get("tokens") for request in model.requests()[self.earlier :] if request["key"] == KEY]


def count_file(agent):
    return f"{AGENTS}/{agent}/clawfleet-usage.json"


def counted(agent, key="tokens"):
    days = json.loads(sh(HOST, f"cat {count_file(agent)} 2>/dev/null || echo {{}}")).get("days", {})
    return days.get(str(datetime.now(UTC).date()), {}).get(key, 0)


def stopped_turn(agent, message):
    """In a conversation of its own, where no later turn takes the loop up again."""
    words = ["openclaw", "agent", "--agent", agent, "--session-key", f"agent:{agent}:endless", "--message", message]
    done = hosts.run(HOST, shlex.join(words), check=False, timeout=60)
    assert "aborted" in done.stdout + done.stderr


def status(tmp_path, variables=FLEET, *, fails=False):
    run = solo.playbook("playbooks/status.yml", variables, "-e", f"status_json={tmp_path}/status.json", fails=fails)
    return json.loads((tmp_path / "status.json").read_text())["hosts"][HOST], run.text


def verified(tmp_path, *, fails=False):
    """By agent, the verdict on each check."""
    solo.playbook("playbooks/verify.yml", FLEET, "-e", f"report_dir={tmp_path} verify_audit=false", fails=fails)
    found = {}
    for check in json.loads((tmp_path / "report.json").read_text())["checks"]:
        found.setdefault(check["agent"], {})[check["attempt"]] = check["verdict"]
    return found


def restart():
    sh(HOST, f"systemctl restart {GATEWAY_UNIT}")
    fleet.wait_for_gateway(HOST)


@pytest.fixture(scope="module", autouse=True)
def one_day():
    """The counts start anew at midnight."""
    wait_until("midnight", lambda: datetime.now(UTC).strftime("%H%M") < "2350", 660, pause=5)


def test_without_a_budget_status_has_the_use_from_openclaws_records(tmp_path):
    solo.site(WITHOUT)
    assert "budget" not in sh(HOST, f"ls {PLUGIN}; cat {PLUGIN}/package.json")
    bill = Bill()
    say(HOST, "early", "hello")
    (tokens,) = bill.calls
    say(HOST, "assistant", "hello")
    found, shown = status(tmp_path, WITHOUT)
    use = {"tokens": tokens, "usd": pytest.approx(tokens * USD_PER_TOKEN)}
    assert (found["usage"]["early"]["today"], found["usage"]["early"]["week"]) == (use, use)
    assert "no use is recorded for scripted/model" in shown


def test_the_plan_says_where_a_limit_in_dollars_cannot_bind():
    assert "usd_per_day cannot bind for scripted/silent" in solo.site(FLEET).text
    assert solo.site(FLEET).idle


def test_a_job_counts_and_an_endless_turn_is_stopped_at_the_call_that_crosses_the_limit():
    telegram.wait_until_polling(CHAT_BOT)
    bill = Bill()
    assert telegram.ask(CHAT_BOT, OWNER, "hello") == "PONG"
    jobs.run(HOST, "assistant", "briefing")
    assert counted("assistant", "calls") == len(bill.calls) == 2
    assert telegram.ask(CHAT_BOT, OWNER, FOREVER, expect="budget") == NO_TOKENS_LEFT
    assert sum(bill.calls[:-1]) < 40000 <= sum(bill.calls) == counted("assistant")


def test_new_turns_are_refused_in_plain_words_and_the_next_agent_goes_on():
    bill = Bill()
    sh(HOST, """openclaw gateway call sessions.reset --params '{"key": "agent:assistant:main"}'""")
    asked = telegram.say(CHAT_BOT, OWNER, "hello")
    jobs.run(HOST, "assistant", "briefing")
    wait_until("both answers", lambda: telegram.replies(CHAT_BOT, OWNER, asked) == [NO_TOKENS_LEFT] * 2, 30)
    assert say(HOST, "assistant", "hello", "--session-id", "another") == NO_TOKENS_LEFT
    assert bill.calls == []
    assert say(HOST, "worker", "hello") == "PONG"


def test_the_sandbox_has_no_way_to_the_count():
    assert (
        fleet.in_sandbox(HOST, "assistant", "find / -name 'clawfleet-usage*' 2>/dev/null; echo end").stdout == "end\n"
    )


def test_a_task_spends_the_dollars_of_the_agent_that_spawned_it():
    bill, workers = Bill(), counted("worker")
    assert "accepted" in say(HOST, "boss", call("sessions_spawn", agentId="worker", task=FOREVER))
    wait_until("the limit", lambda: counted("boss", "usd") >= 0.6, 90, pause=1)
    assert say(HOST, "boss", "hello") == SPENT.format("boss", "$0.6")
    calls = bill.calls
    assert sum(calls[:-1]) * USD_PER_TOKEN < 0.6
    assert (counted("boss"), counted("boss", "usd")) == (sum(calls), pytest.approx(sum(calls) * USD_PER_TOKEN))
    assert workers < counted("worker") < workers + sum(calls)


def test_a_front_spends_its_agents_budget_and_a_turn_that_passes_no_tool_is_stopped_too():
    bill, workers = Bill(), counted("worker")
    assert "PONG" in ask(HOST, "worker", "main", "hello")
    assert 0 < counted("main") == sum(bill.calls) - (counted("worker") - workers)
    bill, before = Bill(), counted("main")
    stopped_turn("main", f"{call('no_such_tool')} FOREVER")
    assert before + sum(bill.calls[:-2]) < 40000 <= counted("main")
    assert SPENT.format("main", "40,000 tokens") in ask(HOST, "worker", "main", "hello")


def test_a_model_that_reports_nothing_is_counted_by_size():
    bill = Bill()
    say(HOST, "quiet", "hello")
    assert counted("quiet") == pytest.approx(sum(bill.calls), rel=0.1)


def test_so_is_a_call_that_is_cut_off():
    bill, before = Bill(), counted("quiet")
    turn = "--agent quiet --session-key agent:quiet:slow --timeout 4 --message 'ECHO late AFTER 6'"
    hosts.run(HOST, f"openclaw agent {turn}", check=False)
    wait_until("the model's answer", lambda: all(bill.calls), 10)
    assert counted("quiet") - before == pytest.approx(sum(bill.calls), rel=0.1)
    assert bill.calls


def test_compaction_counts():
    bill, before = Bill(), counted("worker")
    sh(HOST, """openclaw gateway call sessions.compact --timeout 60000 --params '{"key": "agent:worker:main"}'""")
    assert 0 < sum(bill.calls) == counted("worker") - before


def test_status_and_verify_show_it_and_spend_nothing(tmp_path):
    bill, before = Bill(), sh(HOST, f"tail {AGENTS}/*/clawfleet-*")
    found, shown = status(tmp_path)
    assert {agent: use["today"]["tokens"] for agent, use in found["usage"].items()} == {
        agent: counted(agent) for agent in FLEET["openclaw_agents"]
    }
    assert {agent for agent, use in found["usage"].items() if use["stopped"]} == {"assistant", "boss", "main"}
    assert f"quiet@{HOST}: usd_per_day does not bind for scripted/silent" in shown
    checks = verified(tmp_path)
    tried = {agent for agent in checks if checks[agent].get("at its budget a new turn is refused") == "pass"}
    assert tried == {"assistant", "boss", "main", "main-front", "quiet"}
    assert (bill.calls, sh(HOST, f"tail {AGENTS}/*/clawfleet-*")) == ([], before)


def test_a_damaged_count_stops_its_agent_and_is_reported(tmp_path):
    sh(HOST, f"echo '{{' > {count_file('quiet')}")
    assert "its use cannot be counted" in say(HOST, "quiet", "hello")
    assert f"counting the use of quiet fails: {count_file('quiet')} is damaged" in status(tmp_path, fails=True)[1]
    assert verified(tmp_path, fails=True)["quiet"]["its use is counted"] == "fail"
    sh(HOST, f"rm {count_file('quiet')}")
    assert say(HOST, "quiet", "hello") == "PONG"


def test_verify_finds_that_the_gates_are_gone(tmp_path):
    sh(HOST, f"sed -i '/^  api.on(/d' {PLUGIN}/budget-gates.js; sed -i '/await this.stop/d' {PLUGIN}/budget-meter.js")
    restart()
    checks = verified(tmp_path, fails=True)["assistant"]
    assert [verdict for what, verdict in checks.items() if what.startswith("at its budget")] == ["fail"] * 4


def test_the_count_outlasts_restarts_and_a_rename_and_ends_with_the_day():
    renamed = copy.deepcopy(FLEET)
    agents = renamed["openclaw_agents"]
    agents["chief"] = {**agents.pop("boss"), "renamed_from": "boss"}
    solo.site(renamed)
    assert say(HOST, "chief", "hello") == SPENT.format("chief", "$0.6")
    assert say(HOST, "assistant", "hello") == NO_TOKENS_LEFT

    gateway = fleet.gateway_pid(HOST)
    agents["chief"]["budget"]["usd_per_day"] = 5
    solo.site(renamed)
    assert (say(HOST, "chief", "ECHO again"), fleet.gateway_pid(HOST)) == ("again", gateway)

    today = datetime.now(UTC).date()
    sh(HOST, f"sed -i s/{today}/{today - timedelta(days=1)}/ {count_file('assistant')}")
    assert say(HOST, "assistant", "ECHO morning") == "morning"
