"""The module that keeps jobs, against a stand-in for our plugin's route; and jobs in a rename."""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import openclaw_jobs as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import service
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.agent_state import rename_in
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account
from ansible_collections.clawfleet.sandbox.plugins.modules import openclaw_jobs

from .support import SECRET

DELIVERY = {"channel": "telegram", "accountId": "scout", "to": "1"}
JOB = {"agent": "scout", "name": "briefing", "cron": "0 7 * * *", "prompt": "Brief me.", "delivery": DELIVERY}
ID = "clawfleet.scout.briefing"


class Route(BaseHTTPRequestHandler):
    def do_POST(self):
        edits, gateway = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        for name in edits.get("remove", []):
            del gateway.jobs[name]
        for job in edits.get("add", []):
            if job["id"] not in gateway.refused:
                gateway.jobs[job["id"]] = {**job, "createdAtMs": 1, "wakeMode": "now", "state": {}}
        answer = {"jobs": list(gateway.jobs.values()), "refused": gateway.refused}
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {gateway.token}" else 401)
        self.end_headers()
        self.wfile.write((gateway.first.pop() if gateway.first else json.dumps(answer)).encode())

    def log_message(self, *_words):
        pass


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Route) as server:
        vars(server).update(jobs={}, refused={}, first=[], token=SECRET)
        auth = {"mode": "token", "token": {"provider": "clawfleet", "id": "/gateway"}}
        config = {"gateway": {"port": server.server_port, "auth": auth}, "plugins": {"entries": {"clawfleet": {}}}}
        (tmp_path / ".openclaw").mkdir()
        (tmp_path / ".openclaw/openclaw.json").write_text(json.dumps(config))
        (tmp_path / ".openclaw/clawfleet-secrets.json").write_text(json.dumps({"gateway": SECRET}))
        monkeypatch.setattr(backend, "find_account", lambda name: Account(name, 0, 0, str(tmp_path)))
        monkeypatch.setattr(service, "listeners", lambda _host: [])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def keep(run_module, gateway):
    return lambda *jobs, check=False: run_module(openclaw_jobs, check=check, jobs=list(jobs), reminding=["scout"])


def test_a_job_is_made_once_and_removed(keep, gateway):
    rehearsal = keep(JOB, check=True)
    assert (rehearsal["changes"], gateway.jobs) == (["job scout.briefing"], {})
    assert 'payload.message: "Brief me."' in rehearsal["diff"][0]["after"]
    assert [keep(JOB)["changed"] for _ in range(2)] == [True, False]
    assert gateway.jobs[ID]["delivery"] == {"mode": "announce", **DELIVERY}
    assert (keep()["changed"], gateway.jobs) == (True, {})


@pytest.mark.parametrize(
    "edit",
    [
        {"enabled": False},
        {"agentId": "main"},
        {"payload": {"kind": "command", "argv": ["id"]}},
        {"trigger": {"script": "1"}},
        {"sessionTarget": "session:agent:scout:main"},
        {"delivery": {"mode": "announce", **DELIVERY, "failureDestination": {"to": "2"}}},
    ],
)
def test_an_edit_by_hand_is_undone(keep, gateway, edit):
    keep(JOB)
    made = dict(gateway.jobs[ID])
    gateway.jobs[ID].update(edit)
    assert keep(JOB)["changes"] == ["job scout.briefing"]
    assert gateway.jobs[ID] == made


def test_only_the_reminders_of_agents_without_the_tool_go_and_their_text_is_not_shown(keep, gateway):
    for agent in ("scout", "gone"):
        name = f"clawfleet-reminder-{agent}"
        gateway.jobs[name] = {"id": name, "agentId": agent, "payload": {"message": "private"}}
    result = keep()
    assert (result["changes"], list(gateway.jobs)) == (["reminders of gone"], ["clawfleet-reminder-scout"])
    assert "private" not in json.dumps(result)


def test_a_job_that_is_refused_fails_the_run(keep, gateway):
    gateway.refused[ID] = "Invalid time zone"
    assert "- scout.briefing: Invalid time zone" in keep(JOB)["msg"]


def test_a_failed_run_is_a_warning_and_no_drift(keep, gateway):
    keep(JOB)
    gateway.jobs[ID]["state"] = {"lastRunStatus": "ok", "lastDeliveryError": f"401 for {SECRET}"}
    host = backend.Host(check_mode=True)
    backend.apply(host, {"user": "openclaw", "jobs": [{**JOB, "timezone": "UTC"}], "reminding": []})
    assert host.changes == []
    assert host.warnings == [f"The last run of the job {ID} failed. `sudo openclaw cron runs {ID}` says why."]


def test_a_scheduler_that_is_starting_is_waited_for(keep, gateway):
    gateway.first.append('{"fault": "not yet", "starting": true}')
    assert keep(JOB)["changed"]
    assert ID in gateway.jobs


@pytest.mark.parametrize(
    ("state", "cause"), [({"token": "other"}, "did not take the token"), ({"first": ["<html>"] * 3}, "has not loaded")]
)
def test_a_gateway_that_cannot_be_asked_fails_only_a_run_that_has_jobs(keep, gateway, state, cause):
    vars(gateway).update(state)
    assert keep(JOB, check=True)["changed"]
    assert cause in keep(JOB)["msg"]
    idle = keep()
    assert (idle["changed"], idle.get("failed")) == (False, None)


def test_a_gateway_is_asked_only_until_the_last_job_is_gone(keep, gateway, run_module):
    keep(JOB)
    assert run_module(openclaw_jobs, jobs=[], reminding=[])["changes"] == ["job scout.briefing"]
    gateway.first.append("unread")
    assert not run_module(openclaw_jobs, jobs=[], reminding=[])["changed"]
    assert gateway.first == ["unread"]


def test_another_process_on_the_port_is_not_given_the_token(keep, gateway, monkeypatch):
    other = SimpleNamespace(protocol="tcp", port=gateway.server_port, wildcard=True, unit="other.service")
    monkeypatch.setattr(service, "listeners", lambda _host: [other])
    gateway.first.append("unread")
    assert "another process holds its port" in keep(JOB)["msg"]
    assert gateway.first == ["unread"]


def test_a_rename_takes_jobs_along_and_drops_only_those_that_openclaw_makes_again(tmp_path):
    path = str(tmp_path / "state.sqlite")
    rows = {None: "telegram", "mine": "matrix", "heartbeat:old": "telegram", "skill-collection-review:old": "telegram"}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE cron_jobs (declaration_key, agent_id, job_json)")
        for key, channel in rows.items():
            job = {
                "agentId": "old",
                "payload": {"message": "old"},
                "delivery": {"channel": channel, "accountId": "old"},
            }
            database.execute("INSERT INTO cron_jobs VALUES (?, 'old', ?)", [key, json.dumps(job)])
    rename_in(path, "old", "new", ["telegram"])
    picked = ", ".join(f"job_json ->> '{key}'" for key in ("$.agentId", "$.payload.message", "$.delivery.accountId"))
    with closing(sqlite3.connect(path)) as database:
        found = database.execute(f"SELECT declaration_key, agent_id, {picked} FROM cron_jobs").fetchall()
    assert found == [(None, "new", "new", "old", "new"), ("mine", "new", "new", "old", "old")]
