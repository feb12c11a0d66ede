"""The broker, with real turns and Docker's own client. The tests follow one another on one gateway."""

import json
import shlex

import pytest
from harness import fleet, solo
from harness.fleet import call, container_of, say, sh, succeeds, turn
from lab import hosts

HOST = solo.GATEWAY
HOME, PROGRAM = "/home/openclaw", "/usr/local/libexec/clawfleet/broker"
SOURCE = f"{PROGRAM}/clawfleet/_broker"
DESCRIPTION, BROKER, ENGINE = "/etc/clawfleet/broker.json", "/run/clawfleet-broker.sock", "/run/docker.sock"
WORKSPACE = f"{HOME}/workspaces/assistant"
RAW = {"ulimits": {"nofile": {"soft": 900, "hard": 1000}, "core": 0}, "extraHosts": ["db:192.0.2.99"]}
AGENTS = {
    "assistant": {"sandbox": {"shares": ["notes:rw"], "mounts": ["/srv/motto:/motto:ro"]}, "spawns": ["reader"]},
    "builder": {"sandbox": {"installs": True, "egress": []}},
    "reader": {"sandbox": {"workspace_access": "ro"}, "config": {"sandbox": {"docker": RAW}}},
    "visitor": {"sandbox": {"workspace_access": "none", "scope": "session"}},
    "pooled": {"sandbox": {"scope": "shared"}},
    "main": {"sandbox": "off"},
}
ATTACHMENTS = {"tools": {"sessions_spawn": {"attachments": {"enabled": True}}}}
FULL = {"openclaw_agents": AGENTS, "openclaw_config": ATTACHMENTS, "openclaw_docker": "full"}
BROKERED = {**FULL, "openclaw_docker": "broker"}
# The options that come after those of the assistant's own sandbox, and what the refusal must name.
MORE = {
    "--privileged": "Privileged",
    "--cap-add=SYS_ADMIN": "CapAdd",
    "--user=0:0": "User",
    "--group-add=0": "GroupAdd",
    "--pid=host": "PidMode",
    "--ipc=host": "IpcMode",
    "--uts=host": "UTSMode",
    "--userns=host": "UsernsMode",
    "--cgroup-parent=/": "CgroupParent",
    "--device=/dev/null:/dev/disk": "Devices",
    "--device-cgroup-rule=b *:* rwm": "DeviceCgroupRules",
    "--security-opt=seccomp=unconfined": "SecurityOpt",
    "--security-opt=systempaths=unconfined": "MaskedPaths",
    "--read-only=false": "ReadonlyRootfs",
    "--memory=2g --memory-swap=2g": "Memory",
    "--pids-limit=-1": "PidsLimit",
    "--publish=8080:80": "PortBindings",
    "--restart=always": "RestartPolicy",
    "--entrypoint=/bin/sh": "Entrypoint",
    "--log-driver=syslog": "LogConfig",
    "--label=clawfleet.sources={}": "label",
    "--mount=type=bind,source=/,target=/host": "Mounts",
    "--volume=/:/host": "may not mount",
    f"--volume={ENGINE}:/docker.sock": "may not mount",
    f"--volume={HOME}/workspaces/builder:/workspace": "may not mount",
    f"--volume={WORKSPACE}/../builder:/workspace": "may not mount",
    f"--volume={HOME}/.openclaw/sandboxes/workspace-{'0' * 32}:/workspace:ro": "may not mount",
    "--volume=/srv/motto:/motto": "writable",
    "--volume=data:/data": "is a volume",
    "--label=openclaw.sessionKey=agent:main:x": "no such sandbox",
    "--label=openclaw.sandboxBrowser=1": "no such browser",
    "NETWORK=host": "NetworkMode",
    "NETWORK=bridge": "NetworkMode",
}


def as_user(socket, *words, stdin=""):
    command = shlex.join(["runuser", "--user", "openclaw", "--", "docker", f"--host=unix://{socket}", *words])
    return hosts.run(HOST, f"cd /; {command}", stdin=stdin, check=False)


def create(socket, more=""):
    """Asks for the assistant's sandbox and `more`. What is made is removed, and never started."""
    docker = json.loads(sh(HOST, f"cat {fleet.CONFIG}"))["agents"]["entries"]["assistant"]["sandbox"]["docker"]
    network = more.removeprefix("NETWORK=") if more.startswith("NETWORK=") else docker["network"]
    own = [
        *("--name=clawfleet-trial", "--label=openclaw.sessionKey=agent:assistant:trial", f"--network={network}"),
        *("--init", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--dns=127.0.0.1"),
        *(f"--memory={docker['memory']}", f"--memory-swap={docker['memory']}", f"--cpus={docker['cpus']}"),
        *(
            f"--pids-limit={docker['pidsLimit']}",
            "--workdir=/workspace",
            *(f"--tmpfs={one}" for one in docker["tmpfs"]),
        ),
        f"--user={sh(HOST, 'echo $(id -u openclaw):$(id -g openclaw)')}",
    ]
    extra = [f"--{one.strip()}" for one in more.split("--")[1:]]
    done = as_user(socket, "create", *own, *extra, docker["image"], "sleep", "infinity")
    sh(HOST, "docker rm --force --volumes clawfleet-trial 2>/dev/null")
    return done


def failures(folder, variables=BROKERED, *, fails):
    solo.playbook("playbooks/verify.yml", variables, "-e", f"report_dir={folder} verify_audit=false", fails=fails)
    checks = json.loads((folder / "report.json").read_text())["checks"]
    return [f"{check['attempt']}: {check['cause']}" for check in checks if check["verdict"] in ("fail", "unproven")]


def link_in_place_of_skills(container):
    """What an agent can do from inside: the folder above a mount is its own."""
    sh(HOST, f"docker exec {container} sh -c 'mv .agents old; mkdir .agents; ln -s {HOME}/.openclaw .agents/skills'")


def undo_link(agent):
    sh(HOST, f"cd {HOME}/workspaces/{agent}; rm -r .agents; mv old .agents")


def test_with_full_docker_accepts_each_request():
    sh(HOST, "echo be-kind > /srv/motto")
    solo.site(FULL)
    sh(HOST, f"runuser --user openclaw -- mkdir -p {HOME}/workspaces/{{assistant,builder}}/.agents/skills")
    sh(HOST, f"runuser --user openclaw -- mkdir -p {HOME}/.openclaw/sandboxes/workspace-{'0' * 32}")
    assert {more: done.stderr for more in ["", *MORE] if (done := create(ENGINE, more)).returncode} == {}


def test_with_full_a_start_by_name_follows_an_agents_link():
    turn(HOST, "assistant", "true")
    link_in_place_of_skills(container := container_of(HOST, "assistant"))
    sh(HOST, f"docker restart --time 0 {container}")
    assert "openclaw.json" in sh(HOST, f"docker exec {container} ls .agents/skills/")
    sh(HOST, f"docker rm --force {container}")
    undo_link("assistant")


def test_a_run_does_not_start_a_stuck_sandbox_on_such_a_link():
    turn(HOST, "builder", "printf '#!/bin/sh\\necho kept' > /usr/local/bin/mine; chmod +x /usr/local/bin/mine")
    link_in_place_of_skills(container := container_of(HOST, "builder"))
    sh(HOST, f"docker pause {container}")
    solo.site(FULL)
    assert sh(HOST, f"docker inspect --format '{{{{.State.Status}}}}' {container}") == "exited"
    undo_link("builder")
    assert "kept" in turn(HOST, "builder", "mine")


def test_switching_keeps_what_was_installed():
    turn(HOST, "assistant", "true")
    names = sh(HOST, "docker ps --all --format '{{.Names}}' | sort")
    looked = solo.site(BROKERED, "--check", "--diff")
    assert "with pinned mounts" in looked.text
    assert not succeeds(HOST, f"test -e {PROGRAM} -o -e {DESCRIPTION}")
    solo.site(BROKERED)
    assert sh(HOST, "docker ps --all --filter label=clawfleet.sources --format '{{.Names}}' | sort") == names
    assert "kept" in turn(HOST, "builder", "mine")
    assert "permission denied" in as_user(ENGINE, "ps").stderr
    solo.assert_nothing_is_left(BROKERED)


@pytest.mark.parametrize(
    ("agent", "script", "said"),
    [
        ("assistant", "touch a /shared/notes/b && cat /motto", "be-kind"),
        ("assistant", "touch .agents/skills/a", "Read-only"),
        ("reader", "ulimit -Hn; getent hosts db", "1000\n192.0.2.99"),
        ("reader", "ls /agent/AGENTS.md && touch /agent/a", "Read-only"),
        ("visitor", "touch a && test ! -e /agent && echo $((6 * 7))", "42"),
        ("pooled", "touch a && echo $((6 * 7))", "42"),
        ("main", "docker ps >/dev/null && grep NoNewPrivs /proc/self/status", "NoNewPrivs:\t1"),
    ],
)
def test_each_kind_of_sandbox_works(agent, script, said):
    assert said in turn(HOST, agent, script)


def test_files_terminals_and_exit_statuses_pass_through():
    say(HOST, "assistant", call("write", path="note.txt", content="written through the broker"))
    assert "written through the broker" in say(HOST, "assistant", call("read", path="note.txt"))
    container, text = container_of(HOST, "assistant"), "0123456789\n" * 2_000_000
    assert "/dev/pts/" in as_user(BROKER, "exec", "--tty", container, "tty").stdout
    done = as_user(BROKER, "exec", "--interactive", container, "sh", "-c", "cat; echo late >&2; exit 7", stdin=text)
    assert (done.returncode, done.stdout == text, done.stderr) == (7, True, "late\n")
    assert "agent:assistant:" in sh(HOST, "openclaw sandbox list --json")
    assert sh(HOST, "ls -A /run/clawfleet-pins") == ""


def test_a_spawned_task_gets_its_attachments():
    say(HOST, "assistant", call("sessions_spawn", task="Go.", attachments=[{"name": "a.txt", "content": "attached"}]))
    mounted = "docker ps --quiet | xargs docker inspect --format '{{json .Mounts}}' | grep -q /openclaw/attachments"
    fleet.wait_for(HOST, mounted, 90)


def test_each_request_for_more_is_refused_and_logged():
    assert create(BROKER).returncode == 0
    answers = {more: create(BROKER, more).stderr for more in MORE}
    log = sh(HOST, "journalctl --unit clawfleet-broker --output cat")
    for more, named in MORE.items():
        reason = answers[more].partition("The broker refused this: ")[2].splitlines()[0].rstrip(".")
        assert named in reason, more
        assert f"refused POST /containers/create clawfleet-trial: {reason}" in log


def test_nothing_else_of_dockers_is_offered():
    own, image = container_of(HOST, "assistant"), sh(HOST, "docker images --quiet").split()[0]
    foreign = sh(
        HOST, f"docker run --detach --network=none --label=openclaw.sessionKey=agent:assistant:x {image} sleep 99"
    )
    asked = [
        *(("exec", option, own, "id") for option in ("--user=0", "--privileged", "--detach-keys=ctrl-x")),
        *(("exec", foreign, "id"), ("container", "inspect", foreign), ("pause", foreign), ("rm", foreign)),
        *(("cp", f"{own}:/etc/passwd", "-"), ("update", "--pids-limit=9999", own), ("commit", own), ("restart", own)),
        *(("network", "connect", "bridge", own), ("network", "create", "mine"), ("volume", "create"), ("images",)),
    ]
    assert [words for words in asked if "The broker refused this" not in as_user(BROKER, *words).stderr] == []
    assert foreign[:12] not in as_user(BROKER, "ps").stdout
    assert "No such object" in as_user(BROKER, "inspect", "clawfleet-none").stderr
    sh(HOST, f"docker rm --force {foreign}")


def test_a_link_in_place_of_a_source_is_never_mounted():
    link_in_place_of_skills(container := container_of(HOST, "assistant"))
    sh(HOST, f"docker stop --time 0 {container}")
    assert f"goes through the link {WORKSPACE}/.agents/skills" in as_user(BROKER, "start", container).stderr
    assert not succeeds(HOST, f"docker start {container}")
    undo_link("assistant")
    # A swap while Docker is at work, as often as it can be done.
    swap = "import ctypes\nwhile True: ctypes.CDLL(None).renameat2(-100, b'skills', -100, b'link', 2)"
    sh(HOST, f"cd {WORKSPACE}/.agents; touch skills/own; ln -s {HOME}/.openclaw link")
    sh(HOST, f"systemd-run --unit=swapping --working-directory={WORKSPACE}/.agents python3 -c {shlex.quote(swap)}")
    roots = set()
    for _ in range(25):
        if not as_user(BROKER, "start", container).returncode:
            roots.update(sh(HOST, f"docker exec {container} cut -d' ' -f4 /proc/self/mountinfo").split())
            sh(HOST, f"docker stop --time 0 {container}")
    sh(HOST, f"systemctl stop swapping; cd {WORKSPACE}/.agents; rm -r skills link; runuser -u openclaw mkdir skills")
    assert any(root.endswith("/workspaces/assistant") for root in roots)
    assert not any(root.endswith("/openclaw/.openclaw") for root in roots)


def test_a_killed_broker_and_a_restarted_host_recover():
    sh(HOST, "systemctl kill --signal=KILL clawfleet-broker.service")
    assert "42" in turn(HOST, "assistant", "echo $((6 * 7))")
    hosts.restart(HOST)
    fleet.wait_for_gateway(HOST)
    assert "kept" in turn(HOST, "builder", "mine")


def edited(path, expression, then="systemctl stop clawfleet-broker.service"):
    return (
        f"cp -a {path} /run/kept; sed -i -E {shlex.quote(expression)} {path}; {then}",
        f"cp -a /run/kept {path}; {then}",
    )


# How each guard is removed and put back, and what a failed check must then say.
REMOVALS = {
    "group": ("gpasswd --add openclaw docker", "gpasswd --delete openclaw docker", "Docker itself"),
    "an old process": (
        "systemd-run --unit=old --uid=openclaw --property=SupplementaryGroups=docker sleep 999",
        "systemctl stop old",
        "has Docker's group",
    ),
    "comparison": (*edited(f"{SOURCE}/policy.py", "s/if differing:/if False:/"), "a sandbox with privileges"),
    "list of mounts": (
        *edited(f"{SOURCE}/policy.py", "s/if not any\\(_offers/if False and any(_offers/"),
        "the host's files",
    ),
    "pins": (*edited(f"{SOURCE}/pins.py", r"s/ \| os.O_NOFOLLOW//"), "a mount through a link"),
    "own containers": (*edited(f"{SOURCE}/routes.py", "s/if LABEL not in/if False and LABEL in/"), "not the broker's"),
    "description": (*edited(DESCRIPTION, 's/"PidsLimit": 512/"PidsLimit": 9999/'), "its planned sandbox"),
    "root's files": (f"chown openclaw {DESCRIPTION}", f"chown root {DESCRIPTION}", "only root can change"),
}


def test_verify_passes(tmp_path):
    assert failures(tmp_path, fails=False) == []


@pytest.mark.parametrize("name", REMOVALS)
def test_verify_names_a_guard_that_is_removed(tmp_path, name):
    remove, put_back, words = REMOVALS[name]
    try:
        sh(HOST, remove)
        found = failures(tmp_path, fails=True)
    finally:
        sh(HOST, put_back)
    assert any(words in failure for failure in found), found


def test_verify_names_a_softer_gateway_and_a_run_mends_all(tmp_path):
    unit = f"/etc/systemd/system/{fleet.GATEWAY_UNIT}"
    sh(HOST, f"sed -i '/^ProtectSystem/,/^SystemCallArch/d' {unit}; gpasswd --add openclaw docker")
    sh(HOST, f"systemctl daemon-reload; systemctl restart {fleet.GATEWAY_UNIT}; chmod 666 {BROKER}")
    sh(HOST, f"sed -i 's/if differing:/if False:/' {SOURCE}/policy.py; echo '{{}}' > {DESCRIPTION}")
    fleet.wait_for_gateway(HOST)
    assert any("can gain no privileges" in failure for failure in failures(tmp_path, fails=True))
    solo.site(BROKERED)
    assert failures(tmp_path, fails=False) == []
    assert sh(HOST, f"stat --format=%a {BROKER}") == "600"


def test_a_revoked_agent_gets_no_sandbox():
    assert '"agent": "reader"' in sh(HOST, f"cat {DESCRIPTION}")
    solo.playbook("playbooks/revoke.yml", BROKERED, "-e", "agent=reader")
    assert '"agent": "reader"' not in sh(HOST, f"cat {DESCRIPTION}")
    assert "42" in turn(HOST, "assistant", "echo $((6 * 7))")


def test_switching_back_keeps_what_was_installed_and_leaves_no_broker():
    name = sh(HOST, f"docker inspect --format '{{{{.Name}}}}' {container_of(HOST, 'builder')}")
    # As a run leaves it that was cut off between removing the old container and naming the new one.
    sh(HOST, f"docker rename {name} {name}.moving")
    solo.site(FULL)
    assert "kept" in turn(HOST, "builder", "mine")
    assert sh(HOST, "docker ps --all --quiet --filter label=clawfleet.sources") == ""
    places = f"{PROGRAM} {DESCRIPTION} {BROKER} /run/clawfleet-pins /etc/systemd/system/clawfleet-broker*"
    assert sh(HOST, f"ls -d {places} 2>/dev/null; true") == ""
    assert solo.site(FULL).idle
