"""Secrets at keys where OpenClaw takes no reference, in real turns. The tests follow one another on one gateway."""

import re

import pytest
from harness import fleet, mcp, solo
from harness.fleet import sh
from harness.planted import holders

HOST = solo.GATEWAY
SECRETS = {
    "github": "lab-planted-github",
    "notion": "lab-planted ${HOME} $${HOME} \"é' \\",
    "notes": "lab-planted-notes",
    "docs": "lab-planted-docs",
}
PLAIN = "${DOCS} and $HOME"
FLEET = {
    "openclaw_secrets": SECRETS,
    "openclaw_environment": {"DOCS": {"from_secret": "docs"}},
    "openclaw_agents": {
        "assistant": {
            # With egress, the proxy's address is filled into these variables.
            "sandbox": {
                "egress": ["allowed.test"],
                "env": {"NOTION_API_KEY": {"from_secret": "notion"}, "PLAIN": PLAIN},
            },
            "config": {"sandbox": {"docker": {"env": {"GH_TOKEN": {"from_secret": "github"}}}}},
        },
        "other": {},
        "main": {"sandbox": "off"},
    },
    "openclaw_config": {
        "mcp": {
            "servers": {
                "notes": {"command": "python3", "args": [mcp.PATH], "env": {"NOTES_TOKEN": {"from_secret": "notes"}}},
                "docs": {
                    "url": mcp.URL,
                    "transport": "streamable-http",
                    "headers": {"Authorization": "Bearer ${DOCS}"},
                },
            }
        }
    },
}
ROTATED = {**FLEET, "openclaw_secrets": {**SECRETS, "github": "lab-planted-second"}}
# A turn's answer is kept in its history, so it holds digests.
DIGESTS = 'for value in "$GH_TOKEN" "$NOTION_API_KEY" "$PLAIN"; do printf %s "$value" | sha256sum; done'


@pytest.fixture(scope="module", autouse=True)
def docs_server():
    with mcp.on_host(HOST):
        yield


def test_a_run_shows_no_secret():
    assert "lab-planted" not in solo.site(FLEET, "-vvv", "--diff", "--check").output
    assert "lab-planted" not in solo.site(FLEET, "-vvv", "--diff").output
    assert solo.site(FLEET).idle


def test_a_sandbox_has_its_variables_as_they_were_written_and_no_other_does():
    said = fleet.turn(HOST, "assistant", DIGESTS)
    assert all(mcp.digest(value) in said for value in (SECRETS["github"], SECRETS["notion"], PLAIN)), said
    assert "lab-planted" not in fleet.in_sandbox(HOST, "other", "env").stdout
    assert fleet.turn(HOST, "main", DIGESTS).count(mcp.digest("")) >= 3


def test_a_raw_mcp_server_gets_its_secret():
    assert mcp.about(HOST, "main", "notes")["token"] == mcp.digest(SECRETS["notes"])
    assert mcp.about(HOST, "main", "docs")["token"] == mcp.digest(f"Bearer {SECRETS['docs']}")


def test_a_changed_secret_replaces_that_sandbox_alone():
    before = {agent: fleet.container_of(HOST, agent) for agent in ("assistant", "other")}
    assert "lab-planted" not in solo.site(ROTATED, "-vvv", "--diff").output
    assert mcp.digest("lab-planted-second") in fleet.turn(HOST, "assistant", DIGESTS)
    assert [fleet.container_of(HOST, agent) == old for agent, old in before.items()] == [False, True]


def test_no_log_or_command_line_has_a_secret():
    wanted = "lab-planted-(github|second|notes)"
    assert not re.search(wanted, sh(HOST, f"journalctl --no-pager --unit {fleet.GATEWAY_UNIT}"))
    found = holders(HOST, wanted, "/proc/[0-9]*/cmdline /tmp /etc /home/openclaw")
    assert found - {f"{fleet.CONFIG}.last-good"} == {
        fleet.CONFIG,
        "/home/openclaw/.openclaw/clawfleet-secrets.json",
    }


def test_a_secret_that_is_removed_is_not_shown_as_it_goes():
    assert "lab-planted" not in solo.site({"openclaw_agents": {"assistant": {}}}, "-vvv", "--diff").output
    assert "lab-planted" not in fleet.in_sandbox(HOST, "assistant", "env").stdout
