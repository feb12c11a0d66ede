"""Later runs: images built once, checked, refreshed and pruned; workspaces mended; elevated exec."""

import json

from harness.fleet import ARCHIVIST_BOT, WORKSPACES, call, in_sandbox, lab_agents, playbook, sh, succeeds, turn
from harness.workshop import B, agents, site
from lab.discord import client as discord
from lab.discord.world import HOME, OWNER, STRANGER, token_of

OWN = "example/tools:1"
BAKED = {
    "installs": True,
    "packages": {"apt": "tree", "pip": "baked", "npm": "baked"},
    "steps": ["pip-baked > /etc/made\necho '$HOME \\' >> /etc/made"],
}


def ours():
    return set(sh(B, "docker images --format '{{.Repository}}:{{.Tag}}' 'clawfleet-*'").split())


def build_own(*lines):
    base = sh(B, "docker images --quiet clawfleet-base | head -1")
    text = "\n".join([f"FROM {base}", 'ENTRYPOINT ["false"]', *lines])
    sh(B, f"docker build --network host --label clawfleet.fleet= --tag {OWN} - <<'END'\n{text}\nEND")


def test_the_users_own_image_is_checked_and_followed(tmp_path):
    def module(*, fails=False, **options):
        task = {"clawfleet.sandbox.sandbox_image": {"fleet": "alone", **options}}
        (tmp_path / "play.yml").write_text(
            json.dumps([{"hosts": B, "become": True, "gather_facts": False, "tasks": [task]}])
        )
        return playbook(tmp_path / "play.yml", fails=fails)

    build_own()
    refused = module(name="guest", image=OWN, needs_ssh=True, fails=True).text
    assert "The image lacks: python3, with which OpenClaw writes files. ssh, for the VPS." in refused
    python = "RUN apt-get update && apt-get install --yes --no-install-recommends python3"
    build_own(python, "VOLUME /data")
    assert "declares volumes (/data)" in module(name="guest", image=OWN, fails=True).text
    for build in ("one", "two"):
        build_own(python, f"ENV BUILD={build}")
        assert module(name="guest", image=OWN).changed == {B: 1}
    assert module(name="guest", image=OWN).quiet
    module(images=[], exclusive=True)
    assert sh(B, "docker images --quiet --filter label=clawfleet.fleet=alone") == ""


def changed_fleet():
    sandboxes = {"reader": BAKED, "runner": BAKED, "guest": {"image": OWN}}
    entries = agents() | {name: {"sandbox": sandbox} for name, sandbox in sandboxes.items()}
    entries["archivist"]["tools"] = {"elevated": {"discord": [OWNER]}}
    entries["archivist"]["discord"] = {"token": token_of(ARCHIVIST_BOT), "guilds": "home"}
    return {"openclaw_agents": entries, "discord_guilds": {"home": {"id": HOME, "users": [OWNER, STRANGER]}}}


def test_a_run_builds_equal_images_once_and_mends_roots_files():
    left = f"{WORKSPACES}/builder/left /home/openclaw/shared/notes/left"
    sh(B, f"umask 77; echo by-root | tee {left} /run/private; ln -sf /run/private {WORKSPACES}/builder/link")
    read = "sudo cat left /shared/notes/left"
    assert "by-root" not in in_sandbox(B, "builder", read).stdout
    before, run = ours(), site("-v", **changed_fleet())
    assert len(ours() - before) == 2
    assert in_sandbox(B, "builder", read).stdout.count("by-root") == 2
    assert sh(B, f"stat -c %U /run/private; rm /run/private {WORKSPACES}/builder/link") == "root"
    assert "openclaw_agents.archivist.tools.elevated: lets those users' turns run commands on the host" in run.text
    assert f"archivist@gateway-b runs commands on its host for {OWNER} on discord" in run.output


def test_each_agent_has_its_image():
    used = turn(B, "reader", "tree --version && npm-baked && cat /etc/made")
    assert "baked from npm\nbaked from pip\n$HOME \\" in used
    assert "two sandbox" in turn(B, "guest", "echo $BUILD $(whoami)")


def test_elevated_exec_is_for_the_named_user_alone_and_only_on_request():
    discord.wait_until_connected(ARCHIVIST_BOT)
    asked = {"elevated": True}
    for user, options, on_host in ((STRANGER, asked, False), (OWNER, {}, False), (OWNER, asked, True)):
        command = call("exec", command="touch /home/openclaw/elevated", **options)
        answer = discord.ask(discord.new_channel(HOME), user, f"<@{ARCHIVIST_BOT}> {command}", ARCHIVIST_BOT)
        assert succeeds(B, "rm /home/openclaw/elevated") == on_host, (user, options, answer)


def test_a_refresh_replaces_images_and_says_what_is_lost():
    """With all agents on one small image."""
    in_sandbox(B, "builder", "pip install decoy")
    variables = {
        "openclaw_agents": lab_agents(B) | {"builder": {}},
        "openclaw_sandbox": {"packages": {"pip": "baked"}},
        "sandbox_image_refresh": "2026-12-25",
    }
    before, run = ours(), site(**variables)
    assert "What builder installed goes with its old sandbox" in run.text
    assert 'pip: ["decoy"]' in run.text
    [base], [new] = ours() & before, ours() - before
    assert base.startswith("clawfleet-base:")
    assert "dist-upgrade" in sh(B, f"docker history --no-trunc {new}")
    assert sh(B, "docker ps --all --quiet; docker network ls --quiet --filter name=browser") == ""
    assert "canary-sudo\nbaked from pip" in turn(B, "builder", "cat MEMORY.md; pip-baked; pip-decoy")
    assert site(**variables).idle
    assert "Untagged" in sh(B, f"docker rmi {OWN}")
