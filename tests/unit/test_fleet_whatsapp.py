"""What is WhatsApp's own. test_fleet_telegram.py has what every channel gets from the seam."""

import json

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.channels import channel_faults
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.revoked_config import without_agent
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.next_steps import next_steps
from lab.whatsapp.client import FRIEND, GROUP, OWNER

from .support import at, config_of, nested, plan, refusals, sound

KEY = "openclaw_agents.scout.whatsapp"
OLD_GROUP = "15555550100-1600000000@g.us"


def gateway(variables=None, agent=None, **keys):
    return {"openclaw_agents": {"scout": {"whatsapp": keys, **(agent or {})}}, **(variables or {})}


def account(**keys):
    return at(config_of(gateway(**keys)), "channels.whatsapp.accounts.scout")


def ways_in(**keys):
    [reach] = at(sound(gateway(**keys)), "gw.gateway.reach")
    return [(way["where"], way["who"], way["users"]) for way in reach["ways_in"]]


def family(**keys):
    return {"family": {"id": GROUP, **keys}}


@pytest.mark.parametrize("version", ["2026.9.5", "2026.9.6"])
def test_a_number_is_bound_to_its_agent_and_hears_its_users_alone(version):
    plans = sound(gateway({"openclaw_version": version}, dm_users=OWNER))
    config = at(plans, "gw.gateway.config")
    assert at(config, "channels.whatsapp.accounts.scout") == {
        "dmPolicy": "allowlist",
        "allowFrom": [OWNER],
        "selfChatMode": False,
        "groupPolicy": "disabled",
        "groups": {},
        "groupAllowFrom": [],
        "contextVisibility": "allowlist",
        "configWrites": False,
    }
    assert config["bindings"] == [{"agentId": "scout", "match": {"channel": "whatsapp", "accountId": "scout"}}]
    assert config["commands"] == {"allowFrom": {"": ["*"], "*": [], "whatsapp": []}}
    assert "@openclaw/whatsapp" in json.dumps(at(plans, "gw.gateway.plugins"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("+1 555 555 0100", [OWNER]),
        ("[+1 (555) 555-0100, +1.555.555.0101]", [OWNER, FRIEND]),
        ("+1-555-555-0100, +1 555 555 0101", [OWNER, FRIEND]),
        ("+15555550100 +15555550101", [OWNER, FRIEND]),
        ("(+1) 555/555-0100", [OWNER]),
        ('"\u202a+1\u00a0555\u2011555\u20110100\u202c"', [OWNER]),
        ("whatsapp:+15555550100", [OWNER]),
        ("+44 (0)7700 900123", ["+447700900123"]),
    ],
)
def test_numbers_as_people_type_them(typed, meant):
    assert account(dm_users=yaml.safe_load(typed))["allowFrom"] == meant


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        *((typed, "Put it in quotes") for typed in ("+15555550100", "[5555550100]", "07700100123", "+1.5555550100")),
        *((typed, "Start it with a +") for typed in ("555-555-0100", "0044 7700 900123", '"*"', '"+1555"', "Ada")),
        ("+1 555 555 0100 555 555 0101", "is not a phone number"),
        ("+1 555 555 0100 x2", "is not a phone number"),
    ],
)
def test_a_number_that_could_be_somebody_elses_is_refused(typed, words):
    assert words in refusals(gateway(dm_users=yaml.safe_load(typed)))[f"{KEY}.dm_users[0]"]


def test_private_groups_hear_their_users():
    keys = {"dm_users": OWNER, "groups": {**family(users=FRIEND), "old": {"id": OLD_GROUP, "users": [FRIEND]}}}
    assert account(**keys)["groups"] == {GROUP: {"requireMention": False}, OLD_GROUP: {"requireMention": False}}
    assert ways_in(**keys) == [
        ("direct messages", "listed", [OWNER]),
        ("group family", "listed", [FRIEND]),
        ("group old", "listed", [FRIEND]),
    ]


def test_a_shared_group_hears_every_member_who_mentions_the_bot():
    found = account(groups=family(shared=True))
    assert (found["groups"], found["groupAllowFrom"]) == ({GROUP: {"requireMention": True}}, ["*"])
    assert ways_in(groups=family(shared=True)) == [("shared group family", "members", [])]


def test_the_linked_phone_is_heard_only_if_asked_and_is_then_reported():
    assert account(dm_users=OWNER, self_chat=True)["selfChatMode"] is True
    assert ways_in(dm_users=OWNER, self_chat=True)[1:] == [("the linked phone's own chat", "paired", [])]


@pytest.mark.parametrize(
    ("keys", "where", "words"),
    [
        ({"groups": {"street": {"id": OLD_GROUP, "shared": True}, **family(users=OWNER)}}, "groups.family", "one list"),
        ({"groups": family(id="Family", users=OWNER)}, "groups.family.id", "is not a WhatsApp group's ID"),
        ({"groups": family()}, "groups.family", "set shared: true"),
        ({"groups": family(shared=True), "agent": {"sandbox": False}}, "groups.family", "runs commands on the host"),
        ({"self_chat": True}, "self_chat", "List your own number"),
        ({"number": OWNER}, "number", "by a QR code"),
    ],
)
def test_mistakes(keys, where, words):
    assert words in refusals(gateway(**keys))[f"{KEY}.{where}"]


def test_two_numbers_among_strangers_get_a_warning_of_loops():
    entry = {"whatsapp": {"groups": family(shared=True)}}
    _plans, findings = plan({"openclaw_agents": {"a": entry, "scout": entry}})
    assert [found.variable for found in findings.warnings if "loop" in found.what] == [f"{KEY}.groups.family"]


@pytest.mark.parametrize(
    ("key", "value"), [("groups.*", {}), ("authDir", "/srv/link"), ("selfChatMode", True), ("groupAllowFrom", ["*"])]
)
def test_raw_config_cannot_quietly_admit_others(key, value):
    raw = {"openclaw_config": nested(f"channels.whatsapp.accounts.scout.{key}", value)}
    assert "openclaw_acknowledge" in "".join(refusals(gateway(raw, groups=family(users=OWNER))).values())


def test_revoking_switches_it_off():
    config = without_agent(config_of(gateway(dm_users=OWNER)), "scout", ["scout"])
    assert at(config, "channels.whatsapp") == {"enabled": False, "accounts": {}}


def test_the_run_ends_with_the_link_that_is_needed():
    def reports(_host, register):
        return {"next_steps": ["Scan it."]} if register == "__fleet_bots_result" else {}

    assert next_steps(sound(gateway(dm_users=OWNER))["gw"], "gw", reports) == ["Scan it."]


def test_status_says_how_to_link():
    status = {"channelAccounts": {"whatsapp": [{"accountId": "scout", "running": False, "linked": False}]}}
    assert channel_faults({"channels": {"whatsapp": {}}}, {}, status, []) == {
        "whatsapp": {"scout": "not linked: sudo openclaw channels login --channel whatsapp --account scout"}
    }
