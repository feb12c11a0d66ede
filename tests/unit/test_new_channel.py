"""A channel that is only described and listed gets all that the others have."""

import json
import subprocess
import sys

from .support import REPOSITORY, at

# In a process of its own, because the schema is built from the list when it is imported.
SCRIPT = """
import importlib, json, sys
load = lambda name: importlib.import_module(f"ansible_collections.clawfleet.sandbox.plugins.{name}")
r, seam = load("plugin_utils._inventory.readers"), load("plugin_utils._channels.channel")
rooms, users = load("plugin_utils._channels.inline_rooms"), r.list_of(r.text)
entry = {"token": (r.secret, None), "dm_users": (users, None), "rooms": (rooms.reader(r.text, users), {})}
load("plugin_utils._channels.registry").CHANNELS["matrix"] = seam.Channel(
    "matrix", "Matrix", load("plugin_utils._channels.shape").Shape("room", ("rooms",), "users", only_listed=True),
    entry=r.record(entry), tokens={"token": seam.Token("accessToken")}, rooms=rooms.rooms,
    account=lambda bot, _company: {"rooms": {room.id: {"users": room.users} for room in bot.rooms}},
    targets=("user:{}", "room:{}"), guarded="rooms.*", new_bot="Make another user.",
)
variables = json.loads(sys.argv[1])
host = load("plugin_utils._inventory.model").HostInput(variables, is_gateway=True, is_vps=False)
plan = load("plugin_utils._plan.fleet").plan_fleet([("gw", host)], need_secrets=False).hosts["gw"]["gateway"]
tokens = load("plugin_utils._plan.credentials").bot_tokens(variables["openclaw_agents"])
revoked = load("module_utils._gateway.revoked_config").without_agent(plan["config"], "scout", ["scout"])
print(json.dumps({"plan": plan, "tokens": tokens, "revoked": revoked}))
"""
AGENT = {
    "matrix": {"token": "planted", "rooms": {"den": {"id": "!1", "users": ["@me"]}}},
    "jobs": {"news": {"cron": "@daily", "message": "News?", "to": "matrix/den"}},
    "renamed_from": "old",
}


def test_a_description_in_the_list_is_enough():
    command = [sys.executable, "-c", SCRIPT, json.dumps({"openclaw_agents": {"scout": AGENT}})]
    found = json.loads(subprocess.check_output(command, cwd=REPOSITORY / "collections"))
    plan, account = found["plan"], at(found, "plan.config.channels.matrix.accounts.scout")
    assert (account["accessToken"]["id"], found["tokens"]) == ("/matrix.scout", {"matrix.scout": "planted"})
    assert "planted" not in json.dumps(plan)
    assert (account["allowFrom"], at(plan, "config.commands.allowFrom.matrix")) == (["@me"], [])
    assert at(plan, "config.bindings") == [{"agentId": "scout", "match": {"channel": "matrix", "accountId": "scout"}}]
    assert [plugin["name"] for plugin in plan["plugins"]] == ["@openclaw/matrix"]
    assert {way["where"] for way in plan["reach"][0]["ways_in"]} == {"direct messages", "room den"}
    assert plan["jobs"][0]["delivery"] == {"channel": "matrix", "accountId": "scout", "to": "room:!1"}
    assert (plan["reminding"], plan["renames"][0]["bots"]) == (["scout"], ["matrix"])
    assert at(found, "revoked.channels.matrix") == {"enabled": False, "accounts": {}}
