"""fleet_alerts on the whole fleet. The tests follow one another."""

import json
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import pytest
from harness import fleet
from harness.fleet import GATEWAY_UNIT, sh, site, succeeds
from harness.planted import holders
from lab import alerts, hosts
from lab.model.anthropic import SETUP_TOKEN
from lab.telegram import client as telegram
from lab.telegram.world import API_ROOT, BOT, OWNER, token_of
from lab.util import wait_for

A, B, VPS = EVERY = ("gateway-a", "gateway-b", "vps")
ALERT_BOT, AGENT_BOT = BOT + 80, BOT + 81
TIMER, GUARD = "clawfleet-alerts-lab.timer", "clawfleet-alerts-lab.guard.service"
PROMISED_SECONDS = 180
# The public half of a key that nobody kept.
RECIPIENT = "age1ch4ewagltlxl08c7ecr2ctnyw8l4lya0ugu6g36xjtpl0swpdu2q9c9yvy"


def variables(tokens=40000):
    """clerk has the budget."""
    agents = fleet.lab_agents(A)
    agents["scout"]["telegram"] = {"token": token_of(AGENT_BOT), "dm_users": [OWNER]}
    agents["clerk"]["budget"] = {"tokens_per_day": tokens}
    scripted = {"api_key": "{{ lab_model_key }}", "base_url": "{{ lab_model_url }}", "models": ["model"]}
    own = {
        A: {
            "openclaw_agents": agents,
            "openclaw_config": {"channels": {"telegram": {"apiRoot": API_ROOT}}},
            "openclaw_providers": {"scripted": scripted, "anthropic": {"login": True}},
        },
        B: {},
        VPS: {"shared_vps_egress": "public", "fleet_backups": {"encrypt_to": [RECIPIENT]}},
    }
    shared = {
        "openclaw_secrets": {"alert_bot": token_of(ALERT_BOT)},
        "fleet_alerts": {
            "webhook": alerts.WEBHOOK,
            "heartbeat_url": alerts.HEARTBEAT + "/{{ inventory_hostname }}",
            "telegram": {"token": {"from_secret": "alert_bot"}, "to": OWNER, "api_url": API_ROOT},
        },
    }
    return {host: shared | found for host, found in own.items()}


def told(host):
    return [call["body"] | {"time": call["time"]} for call in alerts.calls("webhooks", hosts.ADDRESSES[host])]


def beats(host):
    return [call["time"] for call in alerts.calls("ping", hosts.ADDRESSES[host])]


def wait_for_a_beat(host):
    earlier = len(beats(host))
    wait_for(f"a heartbeat of {host}", lambda: len(beats(host)) > earlier, 300, pause=1)


def trust(host):
    script = "cat > /usr/local/share/ca-certificates/alerts.crt && update-ca-certificates"
    hosts.run(host, script, stdin=alerts.CERTIFICATE.read_text())


def log_in():
    hosts.run(A, "openclaw login anthropic", stdin=SETUP_TOKEN)


@pytest.fixture(scope="module", autouse=True)
def first_run():
    alerts.start()
    telegram.say(ALERT_BOT, OWNER, "/start")
    trust(A)
    trust(B)
    fleet.SCENARIO_VARS.update(variables())
    rehearsal = site("--check", "--diff")
    assert not any(succeeds(host, "ls /etc/clawfleet/alerts-*") for host in EVERY)
    run = site("-vvv", "--diff")
    log_in()
    return rehearsal, run


def test_no_secret_is_shown_or_readable(first_run):
    for run in first_run:
        assert TIMER in run.output
        assert "lab-planted" not in run.output
    places, settings = "/etc /run/clawfleet* /usr/local /var/lib/clawfleet", "/etc/clawfleet/alerts-lab.json"
    for host in EVERY:
        assert holders(host, "lab-planted-alert", places) == {settings}
        assert sh(host, f"stat -c '%U %a' {settings}") == "root 600"


def test_a_destination_that_fails_is_named_and_gets_its_greeting_later(first_run):
    fault = "its alerts do not reach webhook: its certificate is not trusted"
    assert fault in first_run[1].text
    assert (told(VPS), beats(VPS)) == ([], [])
    assert f"vps: {fault}" in fleet.playbook("playbooks/status.yml", fails=True).text
    trust(VPS)
    for host in EVERY:
        wait_for_a_beat(host)
        assert told(host)[0]["text"].endswith("Its alerts come here.")


def test_a_second_run_has_no_work():
    fleet.assert_nothing_is_left()


@dataclass
class Fault:
    host: str
    words: str
    plant: object
    mend: object

    def do(self, what):
        """The messages that followed, and how long the first took."""
        earlier, began = len(told(self.host)), time.time()
        what() if callable(what) else sh(self.host, what)
        wait_for(f"word of {self.words!r}", lambda: len(told(self.host)) > earlier, 2 * PROMISED_SECONDS, pause=1)
        return earlier, told(self.host)[earlier]["time"] - began

    def play(self):
        earlier, to_alert = self.do(self.plant)
        # Long enough for another check, which must say nothing. The fence mends itself.
        time.sleep(40 * bool(self.mend))
        quiet_from, mended_at = told(self.host)[earlier]["time"], time.time()
        _later, to_recovery = self.do(self.mend or "true")
        wait_for_a_beat(self.host)
        stray_beats = [beat for beat in beats(self.host) if quiet_from < beat < mended_at]
        return told(self.host)[earlier:], stray_beats, to_alert, to_recovery


def restore_bot():
    """OpenClaw gives up on an account after a 401."""
    telegram.restore(AGENT_BOT)
    account = shlex.quote(json.dumps({"channel": "telegram", "accountId": "scout"}))
    sh(A, f"openclaw gateway call channels.start --params {account}")


def in_archivists_sandbox(verb):
    fleet.in_sandbox(B, "archivist", "true") if verb == "pause" else None
    sh(B, f"docker {verb} {fleet.container_of(B, 'archivist')}")


def unit(host, words, name):
    return Fault(host, words, f"systemctl stop {name}", f"systemctl start {name}")


FAULTS = {
    "bot": Fault(A, "telegram: Unauthorized (account scout)", partial(telegram.revoke, AGENT_BOT), restore_bot),
    "login": Fault(A, "anthropic needs a login", "openclaw models auth logout anthropic:manual --yes", log_in),
    "bridge": unit(A, "socat-bridge-scout-vps.service is not running", "socat-bridge-scout-vps.service"),
    "gateway": unit(B, "the gateway does not answer", GATEWAY_UNIT),
    "sandbox": Fault(
        B,
        "the sandbox of archivist cannot start a process",
        *(partial(in_archivists_sandbox, verb) for verb in ("pause", "unpause")),
    ),
    "fence": Fault(B, "flushed or changed the fence", "nft delete table inet clawfleet", None),
    "disk": Fault(
        VPS,
        "the disk at /workspace is 100% full",
        "mount -t tmpfs -o size=1m small /workspace && head -c 1M /dev/zero > /workspace/all",
        "rm /workspace/all",
    ),
    "backup": Fault(
        VPS,
        "the last backup failed",
        "umount /workspace && chmod -x /usr/bin/age && ! systemctl start clawfleet-backup",
        "chmod +x /usr/bin/age && systemctl start clawfleet-backup",
    ),
    "tailscale": unit(VPS, "Tailscale is not running", "tailscaled"),
}


@pytest.fixture(scope="module")
def played():
    """One fault at a time on each host, and the three hosts side by side."""
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second, ThreadPoolExecutor(1) as third:
        lanes = dict(zip(EVERY, (first, second, third), strict=True))
        return {name: lanes[fault.host].submit(fault.play) for name, fault in FAULTS.items()}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gives_one_alert_and_one_more_when_it_is_mended(name, played, record_property):
    (alert, recovery), stray_beats, to_alert, to_recovery = played[name].result()
    record_property("seconds", f"{name}: alert {to_alert:.0f}, recovery {to_recovery:.0f}")
    (words,) = alert["broken"]
    assert FAULTS[name].words in words
    assert (alert["mended"], recovery["broken"], recovery["mended"], stray_beats) == ([], [], [words], [])
    assert max(to_alert, to_recovery) < PROMISED_SECONDS


def test_a_spent_budget_is_told_and_the_run_that_raises_it_sets_nothing_off():
    earlier = {host: len(told(host)) for host in EVERY}
    endless = shlex.quote(f"{fleet.call('exec', command='true')} FOREVER")
    spend = f"openclaw agent --agent clerk --json --message {endless} | grep aborted"
    (alert, recovery), *_rest = Fault(A, "budget", spend, partial(site, host_vars=variables(4000000))).play()
    fleet.SCENARIO_VARS.update(variables(4000000))
    assert alert["broken"] == recovery["mended"] == ["clerk has used its budget, and is stopped until 00:00 UTC"]
    assert {host: len(told(host)) - earlier[host] for host in EVERY} == {A: 2, B: 0, VPS: 0}


def test_telegram_has_had_the_same_and_nothing_holds_a_secret():
    texts = [message["text"] for host in EVERY for message in told(host)]
    assert sorted(telegram.replies(ALERT_BOT, OWNER)) == sorted(texts)
    logs = [sh(host, "journalctl --output=cat --identifier=clawfleet-alerts") for host in EVERY]
    assert all("Broken: " in log for log in logs)
    assert "lab-planted" not in repr([logs, *map(told, EVERY)])


def comes_back(host, damage, table):
    """With the timer stopped, so that only the guard can have done it."""
    listing = f"nft list table inet {table}"
    script = (
        f'was=$({listing}) && {damage} && for _ in $(seq 30); do [ "$({listing})" = "$was" ] && exit; sleep 0.1; done'
    )
    return succeeds(host, f"{script}; exit 1")


def test_the_guard_puts_the_fence_back_at_once():
    sh(B, f"systemctl stop {TIMER}")
    for damage in ("delete table inet clawfleet", "flush chain inet clawfleet forward"):
        assert comes_back(B, f"nft {damage}", "clawfleet")
    sh(B, f"systemctl stop {GUARD}")
    assert not comes_back(B, "nft flush chain inet clawfleet forward", "clawfleet")
    drift = fleet.playbook("playbooks/status.yml", fails=True).text
    assert all(f"gateway-b drifted: {name}" in drift for name in (TIMER, GUARD))
    site()
    fleet.assert_nothing_is_left()


def test_on_the_vps_it_keeps_an_open_session_fenced():
    fleet.in_sandbox(A, "scout", "ssh -f vps sleep 60 >/dev/null 2>&1")
    sh(VPS, f"systemctl stop {TIMER}")
    assert comes_back(VPS, "nft delete table inet clawfleet_vps", "clawfleet_vps")
    sh(VPS, f"systemctl start {TIMER}")


def test_revoking_and_a_reboot_are_no_faults():
    earlier = len(told(A))
    fleet.playbook("playbooks/revoke.yml", "-e", f"agent=scout@{A}")
    hosts.restart(A)
    for _check in range(4):
        wait_for_a_beat(A)
    assert told(A)[earlier:] == []


def test_without_the_variable_or_after_teardown_nothing_is_left():
    left = "find /etc /run /usr/local /var/lib/clawfleet -name '*alerts-lab*'; pgrep -f '[a]lerts-lab guard' || true"
    site(host_vars={B: {"fleet_alerts": None}})
    assert (sh(B, left), bool(sh(A, left))) == ("", True)
    earlier = [told(host) for host in (A, VPS)]
    fleet.playbook("playbooks/teardown.yml")
    assert [sh(host, left) for host in EVERY] == [""] * 3
    assert [told(host) for host in (A, VPS)] == earlier
