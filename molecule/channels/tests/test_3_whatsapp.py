"""WhatsApp from its own key: the notice, the QR code, who is heard, and what the link outlives."""

import json
import shlex

import pytest
from harness import solo
from harness.fleet import CONFIG, WORKSPACES, call, sh, wait_for
from harness.solo import GATEWAY
from lab.util import wait_for as wait_until
from lab.whatsapp import client as whatsapp
from lab.whatsapp.client import BOT, FRIEND, GROUP, OWNER, STRANGER

LINKS = "/home/openclaw/.openclaw/credentials/whatsapp"
LOGIN = "openclaw channels login --channel whatsapp --account phone"
SCREEN = "/root/whatsapp-login.txt"
ENTRY = {"whatsapp": {"dm_users": ["+1 (555) 555-0100"], "groups": {"family": {"id": GROUP, "users": [FRIEND]}}}}
VARIABLES = {"openclaw_agents": {"phone": ENTRY}, "openclaw_environment": whatsapp.ENVIRONMENT}
RENAMED = {**VARIABLES, "openclaw_agents": {"mobile": {**ENTRY, "renamed_from": "phone"}, "idle": {}}}


@pytest.fixture(scope="module", autouse=True)
def first_run():
    whatsapp.install(GATEWAY)
    sh(GATEWAY, f"rm -rf {LINKS}")
    run = solo.site(VARIABLES)
    whatsapp.start(GATEWAY)
    return run


def status(folder, *, fails=False):
    solo.playbook("playbooks/status.yml", VARIABLES, "-e", f"status_json={folder}/status.json", fails=fails)
    return json.loads((folder / "status.json").read_text())["hosts"][GATEWAY]


def answered(chat, author, text):
    before = whatsapp.written_to(GATEWAY, BOT).count(chat)
    whatsapp.say(GATEWAY, BOT, author, text, chat if chat == GROUP else None)
    wait_until(f"an answer in {chat}", lambda: whatsapp.written_to(GATEWAY, BOT).count(chat) > before, 60, pause=1)


def test_the_run_succeeds_and_it_and_the_status_say_how_to_link(first_run, tmp_path):
    assert f"and scan the QR code: sudo {LOGIN}" in first_run.text
    assert status(tmp_path, fails=True)["channels"] == {"whatsapp": {"phone": f"not linked: sudo {LOGIN}"}}


def test_that_command_shows_a_qr_code_and_a_scan_starts_the_bot():
    config = sh(GATEWAY, f"cat {CONFIG}")
    on_a_terminal = shlex.join(["script", "--quiet", "--flush", "--command", LOGIN, SCREEN])
    sh(
        GATEWAY,
        f"rm -f {SCREEN}; systemd-run --collect --unit=lab-login sh -c {shlex.quote(f'sleep 300 | {on_a_terminal}')}",
    )
    try:
        wait_for(GATEWAY, f"grep -qs 'Linked Devices\\|COMMAND_EXIT' {SCREEN}", 150)
        wait_for(GATEWAY, f"test -s {LINKS}/phone/creds.json", 10)
        screen = sh(GATEWAY, f"cat {SCREEN}")
        assert sum("▀" in line or "▄" in line for line in screen.splitlines()) > 20, screen
        whatsapp.scan(GATEWAY, "phone", BOT)
        wait_for(GATEWAY, f"grep -q COMMAND_EXIT {SCREEN}", 90)
        assert 'COMMAND_EXIT_CODE="0"' in sh(GATEWAY, f"tail {SCREEN}")
    finally:
        sh(GATEWAY, "systemctl stop lab-login || true")
    whatsapp.wait_until_connected(GATEWAY, BOT)
    assert sh(GATEWAY, f"cat {CONFIG}") == config


def test_only_the_listed_people_start_a_turn():
    def sign(name):
        return call("exec", command=f"touch heard-{name}")

    sh(GATEWAY, f"rm -f {WORKSPACES}/phone/heard-*")
    whatsapp.say(GATEWAY, BOT, STRANGER, sign("stranger"))
    whatsapp.say(GATEWAY, BOT, BOT, sign("the-phone-itself"))
    whatsapp.say(GATEWAY, BOT, STRANGER, sign("member"), GROUP, mention=True)
    whatsapp.say(GATEWAY, BOT, FRIEND, sign("elsewhere"), GROUP.replace("1@", "9@"), mention=True)
    answered(OWNER, OWNER, sign("owner"))
    answered(GROUP, FRIEND, sign("friend"))
    assert sh(GATEWAY, f"cd {WORKSPACES}/phone; echo heard-*") == "heard-friend heard-owner"
    assert set(whatsapp.written_to(GATEWAY, BOT)) == {OWNER, GROUP}


def test_the_next_run_is_idle_and_asks_for_no_link():
    run = solo.site(VARIABLES)
    assert run.idle
    assert "QR code" not in run.text


def test_the_link_comes_back_from_a_backup(tmp_path):
    solo.playbook("playbooks/backup.yml", VARIABLES, "-e", f"backup_dir={tmp_path}")
    sh(GATEWAY, f"rm -r {LINKS}")
    restore = {"backup_dir": str(tmp_path), "restore_hosts": GATEWAY, "restore_replace": True}
    solo.playbook("playbooks/restore.yml", VARIABLES, "-e", json.dumps(restore))
    assert BOT[1:] in sh(GATEWAY, f"cat {LINKS}/phone/creds.json")


def test_the_link_follows_a_rename():
    assert "QR code" not in solo.site(RENAMED).text
    whatsapp.wait_until_connected(GATEWAY, BOT)
    assert sh(GATEWAY, f"cd {LINKS} && ls */creds.json") == "mobile/creds.json"
    answered(OWNER, OWNER, "hello")


def test_revoking_disconnects_it_and_keeps_the_link():
    address = ("-e", f"agent=mobile@{GATEWAY}")
    solo.playbook("playbooks/revoke.yml", RENAMED, *address)
    try:
        wait_until("the device to leave", lambda: not whatsapp.connected(GATEWAY), 90, pause=1)
        assert json.loads(sh(GATEWAY, f"cat {CONFIG}"))["channels"]["whatsapp"] == {"enabled": False, "accounts": {}}
        assert BOT[1:] in sh(GATEWAY, f"cat {LINKS}/mobile/creds.json")
    finally:
        solo.playbook("playbooks/revoke.yml", RENAMED, *address, "-e", "undo=true")
