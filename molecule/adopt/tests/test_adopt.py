"""One hand-built gateway, from its import to its takeover. The tests build on each other."""

import base64
import json
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from harness import built
from harness.fleet import (
    GATEWAY_UNIT,
    PROJECT,
    Run,
    ansible_environment,
    ask,
    call,
    in_sandbox,
    say,
    sh,
    succeeds,
    turn,
    wait_for,
    wait_for_gateway,
)
from lab import hosts
from lab.discord import client as discord
from lab.discord.world import HOME, OWNER, channel_in, token_of
from lab.mirror.node import CPU
from lab.settings import EVERY_HOST, MIRROR_URL, STATE

HOST, BOT = "spare-1", "900000000000000021"
FILES = Path(__file__).with_name("files")
LOCK = PROJECT / "roles/openclaw/files/2026.9.6"
FOLDER = STATE / "adopted"
CHANNEL = channel_in(HOME, 21)
OLD_STATE = "/home/claw/.openclaw"
BRIDGES = "socat-bridge-docker0-gateway socat-bridge-docker0-vps-ssh"
MODELS = {
    "catalogRefresh": {"enabled": False},
    "providers": {
        "scripted": {
            "baseUrl": f"{MIRROR_URL}:8000/v1",
            "api": "openai-completions",
            "apiKey": "${MODEL_KEY}",
            "models": [{"id": "model", "name": "model", "contextWindow": 200000, "maxTokens": 4096}],
        }
    },
}
DOTENV = f"""MODEL_KEY=lab-planted-model-key-by-hand
DISCORD_TOKEN_MAIN={token_of(BOT)}
DISCORD_API_URL=http://127.0.0.1:8090/api/v10
"""


def as_owner(script, stdin=None):
    login = "runuser -u claw -- env XDG_RUNTIME_DIR=/run/user/$(id -u claw) npm_config_fetch_retries=0"
    return hosts.run(HOST, f"cd /; {login} bash -ec {shlex.quote(script)}", stdin=stdin, timeout=600).stdout.strip()


def old_say(agent, message):
    answer = as_owner(shlex.join(["openclaw", "agent", "--agent", agent, "--json", "--message", message]))
    return json.loads(answer)["result"]["payloads"][0]["text"]


def old_gateway():
    """All that its owner would miss."""
    return as_owner(
        f"systemctl --user is-enabled openclaw-gateway; systemctl is-active {BRIDGES}\n"
        "readlink /usr/local/bin/openclaw\n"
        f"sha256sum {OLD_STATE}/openclaw.json {OLD_STATE}/workspace*/AGENTS.md ~/workspace-sandbox/AGENTS.md"
    )


def old_pid():
    return as_owner("systemctl --user show --property=MainPID --value openclaw-gateway")


def account_names():
    """What the state calls the bot's account: in the folder where a channel keeps its link, and in conversations."""
    database = f"{OLD_STATE}/agents/main-agent/agent/openclaw-agent.sqlite"
    query = "SELECT entry_json FROM session_nodes WHERE session_key LIKE '%:discord:%'"
    script = f"import sqlite3; print(sqlite3.connect({database!r}).execute({query!r}).fetchall())"
    in_conversations = re.findall(r'ccountId":"([^"]+)', as_owner(shlex.join(["python3", "-c", script])))
    return as_owner(f"ls {OLD_STATE}/credentials/discord"), set(in_conversations)


def run(name, *options, fails=False):
    command = ["ansible-playbook", name, "--diff", *map(str, options)]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=PROJECT, env=ansible_environment(), text=True, check=False, **quiet)
    found = Run(done.returncode, done.stdout)
    print(found.output)
    assert bool(found.status) == fails, found
    assert "lab-planted" not in found.output
    return found


def site(*options, fails=False, **variables):
    return run("site.yml", "-i", FOLDER, "-e", json.dumps(variables), *options, fails=fails)


def imported_variables():
    return FOLDER / f"host_vars/{HOST}/openclaw.yml"


def install_by_hand() -> None:
    hosts.start(HOST)
    for name in ("package.json", "package-lock.json"):
        text = (LOCK / name).read_text()
        hosts.run(HOST, f"mkdir -p /srv/by-hand; cat > /srv/by-hand/{name}", stdin=text)
    hosts.run(
        HOST,
        f"cat > /root/install.sh; CPU={CPU} bash /root/install.sh",
        stdin=(FILES / "install.sh").read_text(),
        timeout=1500,
    )


def test_a_gateway_is_built_by_hand_and_told_things():
    built.hosts_from("adopt", install_by_hand, Path(__file__), FILES / "install.sh", LOCK)
    # At boot they start before docker0 has its address, and give up.
    sh(HOST, f"systemctl start docker; systemctl reset-failed {BRIDGES}; systemctl restart {BRIDGES}")
    as_owner(f"npm_config_registry={MIRROR_URL}/npm/ openclaw plugins install npm:@openclaw/discord@2026.9.6 --pin")
    files = {
        "openclaw.json": (FILES / "openclaw.json5").read_text(),
        "models.json5": json.dumps(MODELS),
        ".env": DOTENV,
    }
    for name, text in files.items():
        as_owner(f"umask 077; rm -f {OLD_STATE}/{name}*; cat > {OLD_STATE}/{name}", stdin=text)
    as_owner("openclaw gateway install")
    wait_for_gateway(HOST)
    assert old_say("main-agent", call("exec", command="echo canary-hub | tee note")) == "RESULT canary-hub"
    assert old_say("sandbox", call("exec", command="echo canary-spoke | tee note")) == "RESULT canary-spoke"
    discord.wait_until_connected(BOT)
    assert discord.ask(CHANNEL, OWNER, f"<@{BOT}> Remember canary-channel", BOT) == "PONG"
    as_owner(f"umask 077; mkdir -p {OLD_STATE}/credentials/discord/default; touch $_/link")
    assert account_names() == ("default", {"default"})


def test_it_is_imported_from_its_host_and_no_secret_shows():
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "group_vars").mkdir(parents=True)
    lab = PROJECT / "inventories/lab"
    shutil.copy(lab / "group_vars/all/lab.yml", FOLDER / "group_vars/all.yml")
    reach = {"ansible_host": EVERY_HOST[HOST].address, "ansible_user": "root"}
    (known := FOLDER / "old.yml").write_text(json.dumps({"all": {"hosts": {HOST: reach}}}))
    done = run("playbooks/import.yml", "-i", known, "-e", f"import_host={HOST} import_dir={FOLDER}", "-vvv")
    known.unlink()
    assert base64.b64encode(DOTENV.encode()).decode()[:40] not in done.output
    assert [path.name for path in FOLDER.glob("host_vars/*/*") if "lab-planted" in path.read_text()] == ["vault.yml"]
    assert "192.0.2.13:22 over a bridge" in done.text

    # What its owner does next: the report's "To do".
    variables = yaml.safe_load(imported_variables().read_text())
    assert (variables["openclaw_user"], variables["openclaw_version"]) == ("claw", "2026.9.6")
    assert variables["openclaw_adopt_accounts"] == {"discord": {"default": "main-agent"}}
    variables["openclaw_agents"]["sandbox"]["vps"] = "vps"
    imported_variables().write_text(yaml.safe_dump(variables))
    servers = yaml.safe_load((lab / "hosts.yml").read_text())["shared_vps"]
    (FOLDER / "hosts.yml").write_text(json.dumps({"shared_vps": servers, "all": {"vars": {"fleet_name": "adopt"}}}))
    shutil.copy(lab / "group_vars/shared_vps.yml", FOLDER / "group_vars")


def with_config(extra, *acknowledged):
    variables = yaml.safe_load(imported_variables().read_text())
    return {
        "openclaw_config": variables["openclaw_config"] | extra,
        "openclaw_acknowledge": [*variables["openclaw_acknowledge"], *acknowledged],
    }


def test_a_check_or_a_refusal_leaves_it_running_and_installs_nothing():
    before = old_gateway(), old_pid()
    assert "openclaw-gateway.service" in site("--check", "--limit", HOST).output
    for words, variables in {
        "OpenClaw does not accept the new config": with_config({"nonsense": True}, "nonsense"),
        "openclaw_adopt": {"openclaw_adopt": False},
        "runs OpenClaw 2026.9.6": {"openclaw_version": "2026.9.5"},
    }.items():
        assert words in site("--limit", HOST, fails=True, **variables).text
    assert (old_gateway(), old_pid()) == before
    assert not succeeds(HOST, "test -e /opt/clawfleet")


def test_a_takeover_that_fails_puts_it_back():
    before, pid = old_gateway(), old_pid()
    # Valid to `config validate`, which does not resolve references.
    broken = with_config({"gateway": {"auth": {"token": {"id": "/nothing"}}}}, "gateway.auth.token.id")
    assert "was put back, and is running" in site("--limit", HOST, fails=True, **broken).text
    assert (old_gateway(), old_pid() != pid) == (before, True)
    assert not succeeds(HOST, f"systemctl cat {GATEWAY_UNIT}")
    assert not succeeds(HOST, "test -e /usr/local/libexec/clawfleet/git")
    assert account_names() == ("default", {"default"})
    assert "canary-hub" in old_say("main-agent", "REVEAL, and remember canary-later")


def test_a_takeover_is_cut_off_between_the_two_gateways():
    with ThreadPoolExecutor() as pool:
        cut = pool.submit(site, "--limit", HOST, fails=True)
        wait_for(HOST, f"systemctl is-active --quiet {GATEWAY_UNIT}", 1200)
        # The module that is at work holds the run's lock.
        sh(HOST, "kill -KILL $(find /proc/[0-9]*/fd -lname /run/clawfleet-adopt.run 2>/dev/null | cut -d/ -f3)")
        cut.result()
    assert old_pid() == "0"
    assert succeeds(HOST, f"systemctl is-active {BRIDGES}")


def test_its_agents_remember_after_the_takeover():
    sh(HOST, "docker run --detach --name=bystander --label=openclaw.sandbox=1 openclaw-sandbox:bookworm-slim sleep 1d")
    assert "openclaw-sbx-" in sh(HOST, "docker ps --all")
    site()
    assert account_names() == ("main-agent", {"main-agent"})
    assert {"canary-hub", "canary-later"} <= set(say(HOST, "main-agent", "REVEAL").split())
    assert turn(HOST, "main-agent", "cat note") == "RESULT canary-hub"
    assert "canary-spoke" in say(HOST, "sandbox", "REVEAL")
    assert turn(HOST, "sandbox", "cat note; ssh vps whoami").split()[1:] == ["canary-spoke", "adopt-spare-1-sandbox"]
    assert "I AM sandbox" in ask(HOST, "main-agent", "sandbox", "WHO ARE YOU")
    discord.wait_until_connected(BOT)
    assert "canary-channel" in discord.ask(CHANNEL, OWNER, f"<@{BOT}> REVEAL", BOT)


def test_only_what_was_the_old_gateways_is_gone():
    assert sh(HOST, f"systemctl show --property=User --value {GATEWAY_UNIT}") == "claw"
    assert (
        sh(HOST, "find /home/claw/.config/systemd /etc/systemd/system -name 'openclaw-g*e' -o -name '*docker0*'") == ""
    )
    assert "172.17.0.1" not in sh(HOST, "ufw status; ss -ltn")
    assert [name for name in sh(HOST, "docker ps -a --format '{{.Names}}'").split() if "clawfleet" not in name] == [
        "bystander"
    ]


@pytest.mark.parametrize(
    "path",
    [
        f"{OLD_STATE}/openclaw.json",
        f"{OLD_STATE}/state/openclaw.sqlite",
        "/home/claw/workspace-sandbox/note",
        "/home/claw/.config/systemd/user/openclaw-gateway.service",
        "/etc/systemd/system/socat-bridge-docker0-vps-ssh.service",
    ],
)
def test_the_backup_has(path):
    assert f"files{path}" in sh(HOST, "tar -tf $(ls /var/lib/clawfleet/backups/before-adoption-* | tail -1)").split()


def test_the_next_run_changes_nothing():
    assert site().idle


def test_a_key_on_someone_elses_vps_is_rotated_only_with_its_owner():
    account, key_path = "adopt-spare-1-sandbox", "/var/lib/clawfleet/ssh/sandbox/id_ed25519"
    agents = yaml.safe_load(imported_variables().read_text())["openclaw_agents"]
    agents["sandbox"]["vps"] = {
        "address": sh("vps", "tailscale ip -4"),
        "user": account,
        "host_key": sh("vps", "ssh-keygen -yf /etc/clawfleet/sshd/host_key"),
    }

    def rotate():
        given = json.dumps({"openclaw_agents": agents, "rotate": "ssh_keys"})
        said = run("playbooks/rotate.yml", "-i", FOLDER, "--limit", HOST, "-e", given).text
        assert in_sandbox(HOST, "sandbox", "ssh -n vps true").returncode == 0
        return said

    site("--limit", HOST, openclaw_agents=agents, fleet_verify=False)
    old = sh(HOST, f"sha256sum {key_path}")
    new = re.search(r"rotate again: (ssh-ed25519 \S+)", rotate())[1]
    assert "Permission denied" in rotate()
    assert sh(HOST, f"sha256sum {key_path}") == old
    sh("vps", f"sed -i 's|ssh-ed25519 .*|{new}|' /etc/clawfleet/sshd/authorized_keys/{account}")
    assert in_sandbox(HOST, "sandbox", "ssh -n vps true").returncode == 0
    assert "until the owner" in rotate()
    assert sh(HOST, f"sha256sum {key_path}") != old
