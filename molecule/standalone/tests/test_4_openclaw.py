"""The openclaw role outside a fleet, and openclaw_agent on a config that is kept by hand."""

import pytest
from harness.fleet import CONFIG, say, sh, succeeds
from lab import hosts

HOST = "gateway-b"
BY_HAND = "/home/claw/.openclaw/openclaw.json"
PROGRAM = "/opt/clawfleet/openclaw-2026.9.6/node_modules/openclaw/openclaw.mjs"
ROSTERS = {
    "entries": "entries: {\n      // The first one.\n      main: {workspace: '~/main'},\n    },",
    "list": "list: [\n      // The first one.\n      {id: 'main', workspace: '~/main'},\n    ],",
    "none": "// The first one.\n    defaults: {workspace: '~/main'},",
}


def test_a_folder_that_holds_files_does_not_become_the_users_home(play):
    sh(HOST, "mkdir -p /srv/data && touch /srv/data/theirs")
    assert "already holds files" in play(HOST, "openclaw", openclaw_home="/srv/data", fails=True).text
    assert sh(HOST, "stat -c %U /srv/data") == "root"


def test_a_download_with_the_wrong_checksum_installs_nothing(play):
    assert "Nothing was installed from it" in play(HOST, "openclaw", openclaw_node_sha256="0" * 64, fails=True).text
    assert sh(HOST, "ls -A /opt/clawfleet") == ""


def test_a_config_that_we_did_not_write_is_replaced_only_on_request(play):
    sh(HOST, f"echo '{{gateway: {{auth: {{token: \"lab-planted-old\"}}}}}}' > {CONFIG}")
    assert "openclaw_adopt" in play(HOST, "openclaw", fails=True).text
    assert "lab-planted" not in play(HOST, "openclaw", openclaw_adopt=True).output
    assert "lab-planted-old" in sh(HOST, f"cat {CONFIG}.before-clawfleet-*")
    assert say(HOST, "main", "hello") == "PONG"
    assert play(HOST, "openclaw").quiet


def test_the_command_runs_as_the_service_user_whoever_calls_it():
    assert "openclaw.json" in sh(HOST, "runuser -u admin -- openclaw config file")
    assert not succeeds(HOST, "ls -d /root/.openclaw || ls -d /home/admin/.openclaw")


@pytest.mark.parametrize("roster", ROSTERS)
def test_agents_are_edited_in_place(play, roster):
    original = (
        f"// Mine.\n{{\n  gateway: {{mode: 'local'}}, /* stays */\n  agents: {{\n    {ROSTERS[roster]}\n  }},\n}}\n"
    )
    command = f'#!/bin/sh\nexec /opt/clawfleet/node-24.16.0/bin/node {PROGRAM} "$@"\n'
    hosts.run(HOST, "id claw || useradd -m claw; cat > /opt/by-hand; chmod 755 /opt/by-hand", stdin=command)
    write = f"runuser -u claw -- sh -c 'umask 077; mkdir -p /home/claw/.openclaw; cat > {BY_HAND}'"
    hosts.run(HOST, write, stdin=original)

    def edit(entry, *options, fails=False):
        settings = {"openclaw_agents_user": "claw", "openclaw_agents_executable": "/opt/by-hand"}
        return play(HOST, "openclaw_agents", options=options, fails=fails, openclaw_agents_entries=[entry], **settings)

    scout = {"name": "scout", "identity": {"name": "Scout"}, "sandbox": {"mode": "all"}}
    assert "thinking" in edit({**scout, "config": {"thinking": "adaptive"}}, fails=True).text
    assert not edit(scout, "--check").quiet
    assert sh(HOST, f"cat {BY_HAND}") == original.strip()
    edit(scout)
    assert edit(scout).quiet
    edited = sh(HOST, f"cat {BY_HAND}")
    assert all(part in edited for part in ("// Mine.", "/* stays */", "// The first one.", "'~/main'", '"Scout"'))
    assert sh(HOST, f"stat -c '%U %a' {BY_HAND}") == "claw 600"
    edit({"name": "scout", "state": "absent"})
    assert "scout" not in sh(HOST, f"cat {BY_HAND}")
