"""fleet_alerts in the plan."""

import pytest

from .support import SECRET, plan, refusals, sound, with_scout

URL = f"https://hooks.example.com/{SECRET}"


def gateway(alerts, rest=""):
    return with_scout(rest=f"fleet_alerts: {alerts}\n{rest}")


def test_the_plan_has_no_secret_and_the_gateway_gets_none():
    alerts = f"{{webhook: {{from_secret: url}}, telegram: {{token: 'bot1:{SECRET}', to: -1001}}}}"
    plans = sound(gateway(alerts, f"openclaw_secrets: {{url: {URL}}}"))
    assert SECRET not in repr(plans)
    assert plans["gw"]["settings"]["fleet_alerts"]["telegram"]["to"] == "-1001"
    assert "secret.url" in plans["gw"]["gateway"]["withheld"]


@pytest.mark.parametrize("alerts", ["false", "null", "''"])
def test_a_host_can_be_left_out(alerts):
    assert sound(gateway(alerts))["gw"]["settings"]["fleet_alerts"] is None


@pytest.mark.parametrize(
    ("alerts", "variable", "words"),
    [
        ("{}", "", "names nobody to tell"),
        ("{webhook: '  '}", "", "names nobody to tell"),
        ("true", "", "must be a mapping"),
        (f"{URL}", "", "must be a mapping"),
        (f"{{webhook: hooks.example.com/{SECRET}}}", ".webhook", "is not an http or https URL"),
        (f"{{heartbeat_url: 'https://me:{SECRET}@example.com'}}", ".heartbeat_url", "is not an http or https URL"),
        (f'{{webhook: "{URL}\\r\\nHost: other"}}', ".webhook", "is not an http or https URL"),
        ("{webhook: {from_secret: absent}}", ".webhook.from_secret", "names nothing in openclaw_secrets"),
        (f"{{telegram: {{token: {SECRET}, to: 1}}}}", ".telegram.token", "is not a bot's token"),
        (f"{{telegram: {{token: '1:{SECRET}'}}}}", ".telegram.to", "is missing"),
        (f"{{telegram: {{token: '1:{SECRET}', to: '+15555550100'}}}}", ".telegram.to", "is not a chat's numeric ID"),
        (f"{{webhook: {URL}, disk_percent: 0}}", ".disk_percent", "from 1 to 100"),
        (f"{{webhook: {URL}, heartbeat: {URL}}}", ".heartbeat", "heartbeat_url"),
    ],
)
def test_a_mistake_is_named_and_no_secret_shown(alerts, variable, words):
    found = refusals(gateway(alerts))
    assert list(found) == [f"fleet_alerts{variable}"]
    assert words in found[f"fleet_alerts{variable}"]
    assert SECRET not in repr(found)


@pytest.mark.parametrize(("ending", "warned"), [("", True), ("/vps", False)])
def test_a_heartbeat_that_two_hosts_share_is_warned_of(ending, warned):
    _plans, findings = plan(gateway(f"{{heartbeat_url: {URL}}}"), vps={"fleet_alerts": {"heartbeat_url": URL + ending}})
    assert ("is also that of vps" in repr(findings.warnings)) == warned
