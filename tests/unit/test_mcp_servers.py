"""The sandbox_mcp module's files, and what verification and our plugin make of MCP servers."""

from __future__ import annotations

import shutil
import subprocess
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import sandbox_mcp as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import mcp_server
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.image_builder import used_by_others
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.running import network_check
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.tools import foreign_server_checks
from ansible_collections.clawfleet.sandbox.plugins.modules import sandbox_mcp

from .support import SECRET
from .test_plugin_guard import verdict

SERVER = {"name": "scout_notes", "agent": "scout", "image": "notes:1", "command": "notes"}
WHOLE = {key: option.get("default") for key, option in backend.ITEM.items()} | SERVER
GUARDS = {
    "scout": {"tools": ["scout_notes__*"], "contained": True, "mcp": ["scout_notes"]},
    "coder": {"tools": ["bundle-mcp"], "contained": True},
    "main": {"tools": ["bundle-mcp"], "contained": False},
}


def test_a_command_and_its_arguments_reach_docker_as_they_are(tmp_path):
    words = ["two words", "$HOME `id` %i", "'\"\n", "", "--privileged"]
    (tmp_path / "docker").write_text("#!/bin/sh\nprintf '%s\\0' \"$@\"\n")
    (tmp_path / "docker").chmod(0o755)
    script = mcp_server.script({**WHOLE, "command": "-a;b", "args": words})
    done = subprocess.run(
        ["/bin/sh", "-c", script, "sh", "one"], env={"PATH": str(tmp_path)}, capture_output=True, check=True
    )
    given = done.stdout.decode().split("\0")[:-1]
    assert given[:2] == ["create", "--name=one"]
    assert given[given.index("--") - 1 :] == ["--entrypoint=-a;b", "--", "notes:1", *words]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"name": "a__b"}, "name must be"),
        ({"agent": "a\nExecStart=b"}, "agent of scout_notes must be"),
        ({"network": "host"}, "which nothing fences"),
        ({"command": ""}, "needs a command"),
        ({"memory": 0}, "must be above 0"),
        ({"env": {"A=B": "c"}}, "Each name in env"),
        ({"env": {"A": {"secret": "none"}}}, "with a name from secrets"),
        ({"env": {"A": {"secret": "a"}}, "secrets": {"a": f"{SECRET}\nB=c"}}, "has several lines"),
    ],
)
def test_a_bad_server_is_refused_before_anything_changes(run_module, options, words):
    result = run_module(sandbox_mcp, check=True, **{**SERVER, **options})
    assert (words in result["msg"], result["changes"], SECRET in repr(result)) == (True, [], False)


def test_an_agents_servers_are_found_by_its_whole_id(tmp_path, monkeypatch):
    monkeypatch.setattr(systemd, "UNIT_DIR", str(tmp_path))
    for agent in ("scout", "scout-2"):
        server = {**WHOLE, "agent": agent, "name": f"{agent}_notes"}
        (tmp_path / mcp_server.socket_name(server["name"])).write_text(mcp_server.socket_unit("lab", server, "claw"))
    assert mcp_server.servers_of("scout") == ["scout_notes"]


@pytest.mark.parametrize(
    ("image", "networks", "old"), [("new", {"none": {}}, False), ("old", {"none": {}}, True), ("new", {}, True)]
)
def test_a_container_on_a_replaced_image_or_network_is_found(monkeypatch, image, networks, old):
    running = [{"ImageID": image, "NetworkSettings": {"Networks": networks}}]
    engine = SimpleNamespace(containers=lambda **_: running)
    monkeypatch.setattr(backend, "find_image", lambda *_: {"Id": "new"})
    assert backend.runs_on_old_parts(engine, WHOLE) is old


def test_a_running_server_does_not_keep_an_old_image_from_being_pruned():
    assert not used_by_others(SimpleNamespace(containers=lambda **_: [{"Labels": {"clawfleet.mcp": "a_b"}}]), "a")


@pytest.mark.parametrize(("server", "found"), [("scout_notes", "pass"), ("coder_notes", "fail")])
def test_only_an_agents_own_servers_may_be_on_its_network(server, found):
    container = {
        "Id": "1",
        "Name": f"/clawfleet-mcp-{server}-0",
        "Config": {"Labels": {"clawfleet.mcp": server}},
        "HostConfig": {"NetworkMode": "clawfleet-scout"},
        "NetworkSettings": {"Networks": {"clawfleet-scout": {}}},
    }
    assert network_check([container], "scout", ["scout_notes"]).verdict == found


@pytest.mark.parametrize(("started", "found"), [(["raw"], "pass"), (["raw", "scout_notes"], "fail")])
def test_verification_fails_if_a_turn_would_start_another_agents_server(started, found):
    assert [check.verdict for check in foreign_server_checks({"mcpServers": started}, GUARDS, "main")] == [found]
    assert foreign_server_checks({"mcpServers": started}, GUARDS, "scout") == []


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js 20 or later")
def test_our_plugin_refuses_another_agents_server_whatever_else_is_allowed():
    assert verdict("scout", "scout_notes__find", GUARDS) is None
    for agent in ("coder", "main"):
        assert "another agent's" in verdict(agent, "scout_notes__find", GUARDS)["blockReason"]
        assert verdict(agent, "scout_notes-2__find", GUARDS) is None
