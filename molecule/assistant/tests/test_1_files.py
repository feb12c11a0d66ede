"""An agent's files and skills, as its turns see them. Each test goes on from the one before."""

import base64
import hashlib
import json
import shlex
import shutil
import subprocess
import uuid

from harness import fleet, solo
from harness.fleet import WORKSPACES, container_of, gateway_pid, sh, succeeds
from harness.solo import GATEWAY

FOLDER = solo.INVENTORY / "personas/keeper"
PASSWORD = solo.INVENTORY / ".vault-password"
VAULT = ("--vault-password-file", str(PASSWORD))
WORKSPACE = f"{WORKSPACES}/keeper"
FILES = {"files": "personas/keeper"}
KEEPER = {"sandbox": {"packages": ["gh", "tree"]}}
READER = {"sandbox": {"workspace_access": "none"}, **FILES}
VIEWER = {"sandbox": {"workspace_access": "ro"}, **FILES}
PICTURE = bytes(range(256)) * 4096
PRIVATE = "canary-user is lab-planted-private"
MEMORY = f"cd {WORKSPACE} && stat -c '%n %i %z' MEMORY.md memory/* own.txt && cat MEMORY.md memory/* own.txt"


def agents(**changed):
    found = {"keeper": KEEPER | FILES, "reader": READER, "viewer": VIEWER, "late": FILES, **changed}
    return {"openclaw_agents": {name: entry for name, entry in found.items() if entry is not None}}


def put(name, content, mode=0o644):
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (FOLDER / name).chmod(mode)


def skill(name, program):
    needs = f"metadata:\n  openclaw:\n    requires:\n      bins:\n        - {program}\n"
    put(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: canary-{name}\n{needs}---\nRun draw.sh.\n")


def site(variables, *options):
    return solo.site(variables, *VAULT, "-e", "fleet_verify=false", *options)


def known(agent, *options):
    return set(fleet.say(GATEWAY, agent, "REVEAL", *options).split())


def skills_in_prompt(agent):
    command = ["openclaw", "agent", "--agent", agent, "--json", "--message", "Hello."]
    report = json.loads(sh(GATEWAY, shlex.join(command)))["result"]["meta"]["systemPromptReport"]
    return {entry["name"] for entry in report["skills"]["entries"]}


def test_a_folder_is_deployed_as_it_is_and_the_first_turn_has_it():
    shutil.rmtree(FOLDER, ignore_errors=True)
    put("SOUL.md", "You are canary-first. {{ 7 * 7 }} {% raw\r\n")
    put("AGENTS.md", "\ufeffObey canary-rule.\n")
    put("USER.md", PRIVATE)
    put("notes/picture.png", PICTURE)
    put(".git/config", "litter")
    PASSWORD.write_text("lab-planted-vault")
    subprocess.run(["ansible-vault", "encrypt", *VAULT, FOLDER / "USER.md"], stdin=subprocess.DEVNULL, check=True)

    run = site(agents(late={}), "--diff", "-vvv")
    for hidden in (PRIVATE, base64.b64encode(PRIVATE.encode()).decode()):
        assert hidden not in run.output
    assert "{{ 7 * 7 }} {% raw" in sh(GATEWAY, f"cat {WORKSPACE}/SOUL.md")
    assert not succeeds(GATEWAY, f"grep -qs litter {WORKSPACE}/.git/config")
    assert sh(GATEWAY, f"grep -c 'What you can reach' {WORKSPACE}/AGENTS.md") == "1"
    for agent in ("keeper", "reader", "viewer"):
        assert known(agent) >= {"canary-first", "canary-rule", "canary-user"}, agent
    remember = "mkdir -p memory; echo kept | tee MEMORY.md memory/2027-01-01.md own.txt; sha256sum notes/picture.png"
    assert hashlib.sha256(PICTURE).hexdigest() in fleet.turn(GATEWAY, "keeper", remember)


def test_a_bundled_skill_is_offered_to_the_agent_whose_image_has_its_program():
    assert not succeeds(GATEWAY, "command -v gh || command -v tree")
    assert "github" in skills_in_prompt("keeper")
    assert "github" not in skills_in_prompt("late")
    used = fleet.turn(GATEWAY, "keeper", "grep ^name: .openclaw/sandbox-skills/skills/github/SKILL.md; gh --version")
    assert "name: github" in used
    assert "gh version" in used


def test_an_edit_and_a_new_skill_reach_the_next_turn_of_a_session_with_no_restart():
    def untouched():
        return gateway_pid(GATEWAY), container_of(GATEWAY, "keeper"), sh(GATEWAY, MEMORY)

    # Its sandbox is busy when the folder of skills appears.
    assert "42" in fleet.turn(GATEWAY, "late", "expr 6 '*' 7")
    before = untouched()
    put("SOUL.md", "You are canary-second.\n")
    skill("draw", "tree")
    skill("absent", "no-such-program")
    put("skills/draw/draw.sh", "#!/bin/sh\ntree --version\n", 0o755)
    put("skills/plain/SKILL.md", "---\r\nname: plain\r\ndescription: canary-plain\r\n---\r\nSay so.\r\n")

    run = site(agents())
    assert "workspace changed" in run.outcome[GATEWAY]
    for agent in ("keeper", "reader", "viewer", "late"):
        expected = {"canary-second", "canary-plain", *(["canary-draw"] if agent == "keeper" else [])}
        assert known(agent) & {*expected, "canary-draw", "canary-absent"} == expected, agent
    assert "tree v" in fleet.turn(GATEWAY, "keeper", ".openclaw/sandbox-skills/skills/draw/draw.sh")
    assert untouched() == before


def test_the_agents_edits_show_as_drift_and_are_kept_when_they_are_undone():
    edits = "echo canary-mine >> SOUL.md; echo my own > TODO.md; mv notes old-notes; ln -s /etc notes"
    fleet.turn(GATEWAY, "keeper", edits)
    put("TODO.md", "The owner's list.\n")
    put("skills/draw/draw.sh", "#!/bin/sh\necho redrawn\n", 0o755)
    skill("more", "tree")
    status = solo.playbook("playbooks/status.yml", agents(), *VAULT, fails=True)
    assert f"drifted: {WORKSPACE}/SOUL.md" in status.text

    run = site(agents())
    assert f"{WORKSPACE}/SOUL.md was changed on the gateway. That version is now {WORKSPACE}/.clawfleet" in run.text
    assert f"{WORKSPACE}/TODO.md was there already" in run.text
    assert sh(GATEWAY, f"cd {WORKSPACE} && cat SOUL.md TODO.md .clawfleet/kept/*/*").splitlines() == [
        *("You are canary-second.", "The owner's list."),
        *("You are canary-second.", "canary-mine", "my own"),
    ]
    assert succeeds(GATEWAY, f"cd {WORKSPACE} && cmp notes/picture.png old-notes/picture.png")
    assert not succeeds(GATEWAY, "test -e /etc/picture.png")
    assert "redrawn" in fleet.turn(GATEWAY, "keeper", ".openclaw/sandbox-skills/skills/draw/draw.sh")
    assert "canary-more" in known("keeper")
    assert site(agents()).idle


def test_the_files_go_with_their_key_also_in_a_rename_and_the_rest_stays():
    renamed = agents(keeper=None, warden={**KEEPER, "renamed_from": "keeper"})
    site(renamed)
    left = sh(GATEWAY, f"cd {WORKSPACES}/warden && find . -type f -not -path './.*'").split()
    assert {"./MEMORY.md", "./memory/2027-01-01.md", "./own.txt", "./old-notes/picture.png"} <= set(left)
    assert [name for name in left if name.startswith(("./skills", "./notes", "./TODO", "./USER"))] == []
    assert known("warden", "--session-id", str(uuid.uuid4())) == {"KNOWN"}
    assert site(renamed, "-e", "fleet_survey=false").quiet
