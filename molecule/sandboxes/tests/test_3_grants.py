"""Shared folders, permissions, and the gateway's defaults."""

import json

from harness.fleet import WORKSPACES, call, in_sandbox, say, sh, turn
from harness.workshop import B, container, succeeds_in


def test_a_shared_folder_is_all_that_agents_share():
    turn(B, "builder", "echo for-both > /shared/notes/note; echo mine > private")
    assert "for-both" in turn(B, "archivist", "cat /shared/notes/note")
    for script in ("touch /shared/notes/more", "test -e private", f"test -e {WORKSPACES}"):
        assert not succeeds_in(container("archivist"), script)
    assert "canary-sudo" not in say(B, "archivist", "REVEAL")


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
