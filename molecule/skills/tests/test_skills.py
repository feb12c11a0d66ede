"""The generated files, judged by Docker and Compose, and from inside the containers."""

import base64
import itertools
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness.fleet import playbook, sh
from lab import hosts
from lab.mirror import node
from lab.settings import MIRROR_URL

HOST = "spare-2"
NAMES = ("fileRead", "fileWrite", "network", "shell")
EVERY_SET = [",".join(found) for size in range(5) for found in itertools.combinations(NAMES, size)]
LAB = {"base_image": "lab-node", "proxy_base_image": "lab-debian", "dns": "203.0.113.1"}
PUBLIC = {"listed domain", "other domain", "other port", "address"}
OPEN_NETWORK = PUBLIC | {"private address", "direct connection", "host's service", "look-up"}
GRANTS = {"fileRead": {"read"}, "fileWrite": {"write"}, "network": OPEN_NETWORK, "shell": {"shell"}}
# Each is followed by the command.
WAYS = {"script": "./docker-run.sh", "compose": "docker compose --progress quiet run --rm -T skill"}
DOWN = {"script": ":", "compose": "docker compose --progress quiet down"}
PROBE = "node /skill/probe.js"
ways = pytest.mark.parametrize("way", WAYS)


def send(folder):
    """To the same path, since the files name their folders."""
    archive = subprocess.run(["tar", "-cP", "--numeric-owner", folder], capture_output=True, check=True).stdout
    hosts.run(HOST, "base64 -d | tar -xP --numeric-owner", stdin=base64.b64encode(archive).decode())


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("files"), tmp_path_factory.mktemp("skill") / "source")
    folder.chmod(0o777)
    hosts.start(HOST)
    send(folder)
    archive = f"node/v{node.VERSION}/node-v{node.VERSION}-linux-{node.CPU}.tar.gz"
    hosts.run(HOST, f"bash {folder}/prepare.sh {MIRROR_URL} {archive}", timeout=1500)
    return folder


@pytest.fixture(scope="module")
def sandboxes(source, tmp_path_factory):
    """By their permissions, or for the last two by their domains."""
    root = tmp_path_factory.mktemp("sandboxes")
    wanted = {granted: {"permissions": granted} for granted in EVERY_SET}
    wanted["listed"] = {"permissions": "network", "domains": ["allowed.test", "*.allowed.test"]}
    wanted["public"] = {"permissions": "network", "domains": "public"}
    common = {"name": "demo", "source": str(source), "write": True, **LAB}
    folders = {key: root / f"set-{index}" for index, key in enumerate(wanted)}
    tasks = [{"clawfleet.sandbox.skill_sandbox": {**common, **wanted[k], "dir": str(folders[k])}} for k in wanted]
    (root / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    playbook(root / "play.yml")
    for key, folder in folders.items():
        if "fileRead" in key:
            (folder / "workspace/note").write_text("canary")
    send(root)
    return folders


def run(folder, way, command, *, check=True):
    script = f"cd {shlex.quote(str(folder))}; {WAYS[way]} {command}; status=$?"
    return hosts.run(HOST, f"{script}; {DOWN[way]}; exit $status", check=check, timeout=600)


def worked(folder, way):
    return set(json.loads(run(folder, way, PROBE).stdout.splitlines()[-1])) - {"write /tmp"}


def as_docker_has_it(folder, way):
    """What the probe got done, and the engine's record of each container while it ran."""
    waiting = shlex.quote('process.stdin.on("end", () => require("/skill/probe.js")).resume()')
    # The probe starts when its input ends, which is after the inspection.
    script = f"""cd {folder}; rm -f ended
        inspect() {{
            until [ -e ended ] || docker ps | grep -q clawfleet-skill; do sleep 0.3; done
            docker inspect $(docker ps -q) >seen.json
            docker network inspect $(docker network ls -qf type=custom) none >networks.json
        }}
        inspect | {{ {WAYS[way]} node -e {waiting}; status=$?; touch ended; exit $status; }} >output || exit
        {DOWN[way]}
        tail -1 output; tr -d '\\n' <seen.json; echo; tr -d '\\n' <networks.json"""
    done, containers, networks = map(json.loads, hosts.run(HOST, script, timeout=600).stdout.splitlines())
    kinds = {one["Name"]: (one["Driver"], one["Internal"], one["Options"]) for one in networks}
    return set(done), {one["Config"]["Image"].partition(":")[0]: settings(one, kinds) for one in containers}


def settings(container, kinds):
    """All of HostConfig, but for what the two clients spell differently."""
    spelt = ("NetworkMode", "Mounts", "Binds", "AutoRemove", "RestartPolicy", "ConsoleSize")
    return {
        **{key: value for key, value in container["HostConfig"].items() if value and key not in spelt},
        **{key: container["Config"][key] for key in ("Image", "User", "WorkingDir")},
        "Env": sorted(container["Config"]["Env"] or []),
        "Mounts": sorted((one["Source"], one["Destination"], one["RW"]) for one in container["Mounts"]),
        "Networks": sorted((kinds[name] for name in container["NetworkSettings"]["Networks"]), key=str),
    }


@pytest.mark.parametrize("key", [*EVERY_SET, "listed", "public"])
def test_both_ways_make_the_same_container_which_can_do_what_was_granted_and_no_more(sandboxes, key):
    sh(HOST, f"cd {sandboxes[key]} && docker compose config --quiet")
    (by_script, first), (by_compose, second) = (as_docker_has_it(sandboxes[key], way) for way in WAYS)
    assert first == second
    limited = {"listed": {"listed domain"}, "public": PUBLIC}
    granted = limited.get(key) or {one for name in NAMES if name in key for one in GRANTS[name]}
    assert by_script == by_compose == {"write /tmp", *granted}
    assert len(first) == (2 if key in limited else 1)
    for found in first.values():
        limits = [found[name] for name in ("Memory", "MemorySwap", "NanoCpus", "PidsLimit", "CapDrop")]
        assert limits == [2**29, 2**29, 10**9, 100, ["ALL"]]
        assert found["User"] in ("openclaw", "proxy")
    assert sh(HOST, "docker ps -aq; docker network ls -qf type=custom") == ""


@ways
def test_a_name_that_is_not_listed_is_never_looked_up(sandboxes, way):
    earlier = len(sh(HOST, "journalctl --sync; journalctl -o cat -u world"))
    worked(sandboxes["listed"], way)
    asked = sh(HOST, "journalctl --sync; journalctl -o cat -u world")[earlier:]
    assert [name for name in ("allowed", "other", "smuggled") if name in asked] == ["allowed"]


@pytest.mark.parametrize(
    ("guard", "opened"),
    [
        ("--read-only", {"write the root"}),
        ("--cap-drop ALL", {"hold a capability"}),
        ("--security-opt no-new-privileges", {"gain privileges"}),
        (":size=64m", {"fill /tmp"}),
        (",readonly", {"write its source"}),
        ("--opt com.docker.network.bridge.inhibit_ipv4=true", {"host's service"}),
    ],
)
def test_the_probe_notices_a_missing_guard(sandboxes, tmp_path, guard, opened):
    script = (sandboxes["listed"] / "docker-run.sh").read_text()
    (tmp_path / "docker-run.sh").write_text(script.replace(guard, ""))
    (tmp_path / "docker-run.sh").chmod(0o755)
    send(tmp_path)
    assert worked(tmp_path, "script") == {"listed domain", *opened}


def test_the_limits_bite_and_the_status_comes_back(sandboxes):
    hog = "node -e 'const kept = []; while (kept.length < %d) kept.push(Buffer.alloc(2 ** 20, 1))'"
    assert [run(sandboxes[""], "script", hog % size, check=False).returncode for size in (300, 700)] == [0, 137]
    forks = "sh -c 'for n in $(seq %d); do sleep 60 & done'"
    assert "can't fork" not in run(sandboxes["shell"], "script", forks % 80).stderr
    assert "can't fork" in run(sandboxes["shell"], "script", forks % 120, check=False).stderr


@ways
def test_in_a_project_with_an_awkward_name_it_writes_as_the_owner_but_not_its_own_sandbox(source, tmp_path, way):
    project = tmp_path / 'it\'s "$HOME", a: 書庫 #1'
    project.mkdir()
    folder = project / ".openclaw/sandbox"
    given = {"name": "My Skill", "permissions": "fileRead,fileWrite,shell", "write": True, **LAB}
    given |= {"workspace": str(project), "dir": str(folder), "base_image": "lab-debian"}
    os.chown(project, 1234, 1234)
    playbook("playbooks/skill_sandbox.yml", "-e", json.dumps({f"skill_{key}": value for key, value in given.items()}))
    send(tmp_path)
    sh(HOST, f"chown -R 1234 {tmp_path}/*")
    attempts = "touch made; echo >>.openclaw/sandbox/docker-run.sh || echo kept; mv .openclaw moved || echo held"
    assert run(folder, way, f"sh -c '{attempts}'").stdout.split()[-2:] == ["kept", "held"]
    assert sh(HOST, f"stat -c %u:%g {tmp_path}/*/made") == "1234:1234"
