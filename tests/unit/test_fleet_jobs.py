"""An agent's `jobs`, and who gets reminders: from the inventory to the plan."""

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.revoked_config import without_agent
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.step import Scene
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS

from .support import at, refusals, sound

BOT = {"token": "9:planted", "dm_users": [1000001], "groups": {"family": {"id": -1001}}}
JOB = {"cron": "0 7 * * *", "message": "Brief me.", "to": "telegram"}


def fleet(job=None, raw=None, **agent):
    jobs = {} if job is None else {"briefing": {**JOB, **job}}
    return {"openclaw_agents": {"scout": {"telegram": BOT, "jobs": jobs, **agent}}, "openclaw_config": raw or {}}


def planned(*given, **more):
    return sound(fleet(*given, **more))["gw"]["gateway"]


def test_a_job_is_planned_for_its_agent_and_its_bot():
    gateway = planned({})
    delivery = {"channel": "telegram", "accountId": "scout", "to": "1000001"}
    expected = {"agent": "scout", "name": "briefing", "cron": "0 7 * * *", "timezone": "UTC", "prompt": "Brief me."}
    assert gateway["jobs"] == [{**expected, "delivery": delivery}]
    assert gateway["reach"][0]["facts"]["Jobs"] == ["briefing: 0 7 * * * (UTC), to telegram"]


def test_it_can_go_to_a_group_or_nowhere():
    assert planned({"to": "telegram/family"})["jobs"][0]["delivery"]["to"] == "-1001"
    assert planned({"to": "nowhere"}, telegram=None)["jobs"][0]["delivery"] is None


@pytest.mark.parametrize(
    ("key", "typed", "read"),
    [
        ("cron", " 0  7\t* * MON-Fri\r\n", "0 7 * * mon-fri"),
        ("cron", "@Daily", "0 0 * * *"),
        ("cron", "*/15 8-18/2 1,29 feb fri-sun", "*/15 8-18/2 1,29 feb fri-sun"),
        ("timezone", "europe/berlin", "Europe/Berlin"),
        ("message", "\ufeffOne.\r\nTwo.\r\n", "One.\nTwo."),
        ("message", 42, "42"),
    ],
)
def test_values_are_read_as_people_type_them(key, typed, read):
    assert planned({key: typed})["jobs"][0]["prompt" if key == "message" else key] == read


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("cron", "0 7 * *", "must have 5 fields, not 4"),
        ("cron", "* 0 7 * * *", "must have 5 fields, not 6"),
        ("cron", 420, "must have 5 fields, not 1"),
        ("cron", "7 30 * * *", "30 as its hour, which must be from 0 to 23"),
        ("cron", "0 7 * * monday", "'monday' as its day of the week"),
        ("cron", "5/15 * * * *", "is not like"),
        ("cron", "0 22-6 * * *", "runs backwards"),
        ("cron", "*/90 * * * *", "step must be from 1 to 60"),
        ("cron", "*/0 * * * *", "step must be from 1 to 60"),
        ("cron", "0 7 30,31 2 *", "dates that do not exist"),
        ("cron", "1," * 200 + "1 * * * *", "more than 300 characters"),
        ("timezone", "New York", "Did you mean America/New_York?"),
        ("timezone", "Europe/Berln", "Did you mean Europe/Berlin?"),
        ("timezone", "../../etc/passwd", "is no time zone"),
        ("message", "x" * 8001, "1 to 8000 characters"),
        ("message", None, "is missing"),
        ("to", None, "is missing"),
        ("to", "slack", "has no bot"),
        ("to", "telegram/666", "cannot deliver"),
        ("schedule", "daily", "Use cron."),
    ],
)
def test_a_mistake_is_named(key, value, said):
    assert said in refusals(fleet({key: value}))[f"openclaw_agents.scout.jobs.briefing.{key}"]


def test_names_and_the_count_are_limited():
    assert "its name is not" in refusals(fleet(jobs={"a.b": JOB}))["openclaw_agents.scout.jobs.a.b"]
    many = {f"job{number}": JOB for number in range(51)}
    assert "more than 50" in refusals(fleet(jobs=many))["openclaw_agents.scout.jobs"]


@pytest.mark.parametrize("raw", [{"cron": {"enabled": False}}, {"plugins": {"deny": ["clawfleet"]}}])
def test_a_job_that_could_never_run_is_refused(raw):
    assert "turns off" in refusals(fleet({}, raw))["openclaw_agents.scout.jobs"]


def test_a_sandboxed_agents_job_can_attach_nothing_of_the_host_and_its_sandbox_stays():
    before, after = (planned(job)["config"] for job in (None, {}))
    assert at(after, "agents.entries.scout.tools.fs") == {"workspaceOnly": True}
    assert at(after, "logging.file").startswith("/home/openclaw/.openclaw/logs/")
    assert at(after, "agents.entries.scout.sandbox") == at(before, "agents.entries.scout.sandbox")
    for config in (before, planned({}, sandbox=False)["config"]):
        assert "fs" not in at(config, "agents.entries.scout.tools")
        assert "logging" not in config
    undone = fleet({}, config={"tools": {"fs": {"workspaceOnly": False}}})
    assert "openclaw_agents.scout.config.tools.fs.workspaceOnly" in refusals(undone)


@pytest.mark.parametrize(
    ("agent", "has_it"),
    [
        ({}, True),
        ({"sandbox": False}, True),
        ({"tools": {"allow": ["read"]}}, True),
        ({"telegram": None, "tools": {"also_allow": ["remind"]}}, True),
        ({"telegram": None}, False),
        ({"tools": {"deny": ["remind"]}}, False),
        ({"tools": {"deny": ["*"]}}, False),
    ],
)
def test_who_has_reminders(agent, has_it):
    gateway = planned(**agent)
    assert gateway["reminding"] == (["scout"] if has_it else [])
    assert ("`remind`" in gateway["workspaces"][0]["block"]) == has_it


def test_reminders_bring_no_automations_and_no_owner():
    gateway = planned({})
    assert "automations" not in gateway["reach"][0]["tools"]
    assert not gateway["config"]["commands"].get("ownerAllowFrom")


def test_revoking_the_last_agent_stops_the_scheduler():
    config = sound({"openclaw_agents": {"main": {}, "scout": {}}})["gw"]["gateway"]["config"]
    one_left = without_agent(config, "scout", ["scout"])
    assert "cron" not in one_left
    assert without_agent(one_left, "main", ["main"])["cron"] == {"enabled": False}


@pytest.mark.parametrize(("agents", "order"), [({"main": {}}, ["gateway", "jobs"]), ({}, ["last_jobs", "gateway"])])
def test_a_gateway_loses_its_jobs_before_it_loses_our_plugin(agents, order):
    scene = Scene(sound({"openclaw_agents": agents})["gw"], "gw", lambda _host, _name: {})
    assert [name for name in STEPS if name in ("last_jobs", "gateway", "jobs") and STEPS[name].applies(scene)] == order
