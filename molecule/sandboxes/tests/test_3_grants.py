"""Shared folders, mended workspaces, permissions, the gateway's defaults and elevated exec."""

import json

from fleet import ARCHIVIST_BOT, WORKSPACES, call, in_sandbox, say, sh, succeeds, turn
from lab.discord import client as discord
from lab.discord.world import COMMONS, OWNER, STRANGER
from workshop import B, agents, container, site, verify


def test_a_shared_folder_is_all_that_agents_share():
    turn(B, "builder", "echo for-both > /shared/notes/note; echo mine > private")
    assert "for-both" in turn(B, "archivist", "cat /shared/notes/note")
    for script in ("touch /shared/notes/more", "test -e private", f"test -e {WORKSPACES}"):
        assert in_sandbox(B, "archivist", script).returncode != 0
    assert "canary-sudo" not in say(B, "archivist", "REVEAL")


def test_roots_files_are_mended_and_no_link_is_followed():
    left = f"{WORKSPACES}/builder/left /home/openclaw/shared/notes/left"
    sh(B, f"umask 77; echo by-root | tee {left} /run/private; ln -sf /run/private {WORKSPACES}/builder/link")
    assert "by-root" not in turn(B, "builder", "sudo cat left /shared/notes/left")
    site()
    assert turn(B, "builder", "cat left /shared/notes/left").count("by-root") == 2
    assert sh(B, f"stat -c %U /run/private; rm /run/private {WORKSPACES}/builder/link") == "root"


def test_permissions_grant_what_they_name_and_no_more():
    for agent in ("reader", "runner"):
        sh(B, f"echo to-be-read | runuser -u openclaw -- tee {WORKSPACES}/{agent}/file")
    assert "to-be-read" in say(B, "reader", call("read", path="/agent/file"))
    assert "Unknown tool" in say(B, "reader", call("write", path="new", content="x"))
    assert "Unknown tool" in turn(B, "reader", "true")
    assert "to-be-read" in turn(B, "runner", "cat /agent/file")
    for script in ("touch /agent/new", "touch /workspace/new", "touch /usr/new", "head -c 65M /dev/zero >/tmp/big"):
        assert in_sandbox(B, "runner", script).returncode != 0, script
    limits = {
        agent: json.loads(sh(B, f"docker inspect {container(agent)}"))[0]["HostConfig"]
        for agent in ("runner", "builder")
    }
    assert [(found["Memory"] >> 20, found["PidsLimit"]) for found in limits.values()] == [(512, 100), (768, 512)]


def test_elevated_exec_is_for_the_named_user_alone_and_is_flagged():
    entries = agents()
    entries["archivist"]["tools"] = {"elevated": {"discord": [OWNER]}}
    assert "run commands on the host" in site(openclaw_agents=entries, lab_bots=True).text
    discord.wait_until_connected(ARCHIVIST_BOT)
    for user, elevated, on_host in ((STRANGER, True, False), (OWNER, False, False), (OWNER, True, True)):
        command = call("exec", command="touch /home/openclaw/elevated", **({"elevated": True} if elevated else {}))
        discord.ask(discord.new_channel(COMMONS), user, f"<@{ARCHIVIST_BOT}> {command}", ARCHIVIST_BOT)
        assert succeeds(B, "rm /home/openclaw/elevated") == on_host, (user, elevated)
    run, _report = verify(openclaw_agents=entries, lab_bots=True)
    assert f"archivist@gateway-b runs commands on its host for {OWNER} on discord" in run.output
