"""The gateway's answer about an agent's tools, judged against the plan."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.tools import credential, judge, tool_checks

from .support import SECRET, nested

GUARD = {"tools": ["read", "weather", "docs__*"], "contained": True}
SOUND = {
    "tools": [{"name": "read"}, {"name": "tool_call"}, {"name": "forecast", "plugin": "weather"}, {"name": "docs__*"}],
    "sandboxed": True,
    "codeMode": False,
    "runtimes": ["openclaw"],
    "runsGit": False,
    "refusal": "Refused by clawfleet: no.",
    "turnRefusal": "Refused by clawfleet: no.",
}
FAULTS = [
    ({"tools": [{"name": "wipe", "plugin": "other"}]}, "offers it wipe"),
    ({"tools": [{"name": "notes__*", "plugin": "bundle-mcp"}]}, "offers it notes__*"),
    ({"tools": [{"name": "tool_search_code"}]}, "offers it tool_search_code"),
    ({"codeMode": True}, "Code Mode gets its tool exec"),
    ({"sandboxed": False}, "on the host"),
    ({"runtimes": ["openclaw", "claude-cli"]}, "claude-cli would"),
    ({"runsGit": True}, "A repository"),
    ({"turnRefusal": None}, "a program on the host"),
    ({"refusal": None}, "let one pass"),
    ({"refusal": "Another plugin says no."}, "let one pass"),
]


def findings(checks):
    return [(check.verdict, check.cause) for check in checks if check.verdict != "pass"]


def test_what_the_plan_gives_passes():
    assert (
        findings(judge(SOUND, GUARD)) == findings(judge({**SOUND, "codeMode": True}, {**GUARD, "codeMode": True})) == []
    )


@pytest.mark.parametrize(("seen", "words"), FAULTS)
def test_anything_more_fails(seen, words):
    [(verdict, cause)] = findings(judge({**SOUND, **seen}, GUARD))
    assert (verdict, words in cause) == ("fail", True)


def test_for_an_unsandboxed_agent_it_is_a_note():
    seen = {**SOUND, "tools": [{"name": "wipe"}], "sandboxed": False, "refusal": None, "runsGit": True}
    assert findings(judge(seen, {**GUARD, "contained": False})) == [("note", "The gateway offers it wipe.")]


def test_an_agent_without_tools_has_no_tool_search_either():
    assert findings(judge({**SOUND, "tools": [{"name": "tool_call"}]}, {**GUARD, "tools": []}))


def test_the_credential_is_the_one_that_the_live_config_names(tmp_path):
    (tmp_path / "clawfleet-secrets.json").write_text(json.dumps({"gateway": SECRET}))
    live = nested("secrets.providers.clawfleet.path", str(tmp_path / "clawfleet-secrets.json"))
    auths = [
        {"token": {"provider": "clawfleet", "id": "/gateway"}},
        {"mode": "password", "password": "typed", "token": "other"},
        {"token": {"provider": "vault", "id": "/gateway"}},
    ]
    assert [credential({**live, "gateway": {"auth": auth}}) for auth in auths] == [SECRET, "typed", None]


def test_no_other_file_is_read_for_it(tmp_path):
    (tmp_path / "roots.json").write_text(json.dumps({"webhook": SECRET}))
    live = nested("secrets.providers.clawfleet.path", str(tmp_path / "roots.json"))
    assert credential({**live, "gateway": {"auth": {"token": {"provider": "clawfleet", "id": "/webhook"}}}}) is None


def planned(port):
    return {"gateway": {"port": port}, **nested("plugins.entries.clawfleet.config.guards.scout", GUARD)}


@pytest.mark.parametrize(
    ("status", "body", "verdict", "words"),
    [
        (200, "<html>", "fail", "has not loaded the clawfleet plugin"),
        (200, '{"fault": "it has no such agent"}', "fail", "it has no such agent"),
        (401, "{}", "unproven", "did not take the token"),
    ],
)
def test_a_gateway_that_cannot_tell_never_passes(status, body, verdict, words):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request).start()
        [check] = tool_checks(planned(server.server_port), SECRET, "scout")
    assert (check.verdict, words in check.cause) == (verdict, True)
    assert findings(tool_checks(planned(server.server_port), SECRET, "scout")) == [("fail", "It does not answer.")]
