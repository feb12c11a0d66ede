"""A skill's sandbox, as far as it can be judged without Docker. The `skills` scenario runs it."""

from __future__ import annotations

import csv
import itertools
import json
import os
import socket
import subprocess
from pathlib import Path
from typing import Any

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.problems import Findings, Place, report_lines
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._skill import disk as skill_disk
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._skill import mounts as skill_mounts
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._skill.files import COMPOSE, SCRIPT, files
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._skill.request import Request, read_request
from hypothesis import given

from .hostile import TEXTS
from .support import REPOSITORY, ansible, needs_root, snapshot

NAMES = ("fileRead", "fileWrite", "network", "shell")
EVERY_SET = [",".join(found) for size in range(5) for found in itertools.combinations(NAMES, size)]
ALWAYS = (
    *("--cap-drop ALL", "--security-opt no-new-privileges", "--read-only", "--memory 512m", "--cpus 1"),
    *("--pids-limit 100", "--tmpfs /tmp:size=64m"),
)


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    (tmp_path / "people/ann/.ssh").mkdir(parents=True)
    (tmp_path / "project").mkdir()
    (tmp_path / "project").chmod(0o777)
    monkeypatch.setenv("HOME", str(tmp_path / "people/ann"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "people/ann"


def read(**given: object) -> tuple[Request | None, Findings]:
    findings = Findings()
    return read_request({"name": "demo", "dir": "out", **given}, Place(findings, "localhost")), findings


def sound(**given: object) -> Request:
    request, findings = read(**given)
    assert request, findings.problems
    return request


def refusal(**given: object) -> str:
    request, findings = read(**given)
    assert request is None
    return " ".join(report_lines(findings.problems))


def docker_calls(script: str, *arguments: str) -> list[list[str]]:
    """What a real shell makes of the script: a function in Docker's place lists its arguments."""
    recorder = "exec 3>&1; docker() { printf '%s\\0' \"$@\" '\n' >&3; }\n"
    done = subprocess.run(["sh", "-c", recorder + script, "sh", *arguments], capture_output=True, check=True)
    return [call.split("\0") for call in done.stdout.decode().split("\0\n\0")[:-1]]


def mounts_in_script(request: Request) -> list[tuple[str, str, bool]]:
    words = [call for call in docker_calls(files(request)[SCRIPT]) if call[0] == "run"][-1]
    found = [next(csv.reader([value])) for option, value in itertools.pairwise(words) if option == "--mount"]
    fields = [dict(field.partition("=")[::2] for field in mount) for mount in found]
    return [(mount["source"], mount["target"], "readonly" in mount) for mount in fields]


def mounts_in_compose(request: Request) -> list[tuple[str, str, bool]]:
    volumes = yaml.safe_load(files(request)[COMPOSE])["services"]["skill"].get("volumes", [])
    assert all("$" not in (found["source"] + found["target"]).replace("$$", "") for found in volumes)
    return [(v["source"].replace("$$", "$"), v["target"].replace("$$", "$"), v["read_only"]) for v in volumes]


@pytest.mark.parametrize("granted", EVERY_SET)
def test_each_set_of_permissions_gets_all_flags_and_only_its_grants(granted: str, tmp_path: Path) -> None:
    request, findings = read(permissions=granted)
    assert request
    writes, network = "fileWrite" in granted, "network" in granted
    assert request.profile.name == ("network" if network else "standard" if writes else "minimal")
    texts = files(request)
    (command,) = (" ".join(call) for call in docker_calls(texts[SCRIPT], "node", "x.js") if call[0] == "run")
    assert [flag for flag in ALWAYS if f" {flag} " not in command] == []
    assert command.endswith(" node x.js")
    assert ("--network none" in command, "--dns 1.1.1.1" in command) == (not network, network)
    wanted = [(str(tmp_path / "out/workspace"), "/workspace", not writes)] if "file" in granted else []
    assert mounts_in_script(request) == mounts_in_compose(request) == wanted
    assert [line for line in texts["Dockerfile"].splitlines() if line.startswith("USER")][-1] == "USER openclaw"
    assert ("rm -f /bin/sh " in texts["Dockerfile"]) == ("shell" not in granted)
    assert ("Watch the sandbox's output" in str(findings.warnings)) == ("shell" in granted)
    assert not any(word in "".join(texts.values()) for word in ("privileged", "cap-add", "cap_add", "docker.sock"))


@pytest.mark.parametrize("typed", ["network, fileRead", "FILEREAD network,", ["file_read", "Network", "network"]])
def test_permissions_may_be_typed_loosely(typed: object) -> None:
    assert sound(permissions=typed) == sound(permissions="fileRead,network")


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"permissions": "fileReed"}, "Did you mean fileRead?"),
        ({"permissions": "none,shell"}, "skill_permissions: holds none beside"),
        ({"name": " "}, "skill_name: is missing"),
        ({"name": "a\nRUN id"}, "skill_name: is missing, or is not one line"),
        ({"domains": "a.example"}, "skill_domains: is set, and the skill has no network"),
        ({"permissions": "network", "domains": []}, "skill_domains: names no domain"),
        ({"permissions": "network", "domains": "a.example/path"}, "is not a domain"),
        ({"dns": "192.0.2.1 --privileged"}, "skill_dns: is not an IPv4"),
        ({"base_image": "a\nRUN id"}, "skill_base_image"),
        ({"proxy_base_image": "a b"}, "skill_proxy_base_image"),
        ({"permissions": "fileWrite", "workspace": "project"}, "the skill has no fileRead"),
        ({"permissions": "fileRead", "workspace": "nowhere"}, "is not a folder"),
        ({"permissions": "fileRead", "workspace": "project", "dir": "project"}, "is the workspace itself"),
        ({"permissions": "fileRead", "dir": "~/.ssh/out"}, "skill_dir:"),
        ({"dir": "a\nb"}, "skill_dir:"),
    ],
)
def test_a_mistake_names_its_variable(given: dict[str, Any], wanted: str) -> None:
    assert wanted in refusal(**given)


@pytest.mark.parametrize("variable", ["workspace", "source"])
@pytest.mark.parametrize(
    "spelling",
    [
        *("/", "/etc", "//etc/", "/usr/../etc/.", "/var", "/var/run", "/var/run/docker.sock", "/root", "/home"),
        *("~", "~/.ssh", "~/.aws", "~/.ssh/../.ssh/", "people", "~/.openclaw", "~/.openclaw/credentials"),
        *("to-etc", "to-link", "to-etc/../etc", "to-keys/..", "dotfiles", "dotfiles/kube", "deploy", "engine"),
        *("people/bob/.openclaw/agents", "private/etc"),
    ],
)
def test_a_forbidden_mount_however_spelt(
    home: Path, monkeypatch: pytest.MonkeyPatch, variable: str, spelling: str
) -> None:
    monkeypatch.setattr(skill_mounts, "SYSTEM_FOLDERS", [os.path.abspath("linked-etc")])
    Path("linked-etc").symlink_to("private/etc")
    for folder in ("dotfiles/kube", "deploy/bot/.aws", "engine", home / ".openclaw/credentials"):
        Path(folder).mkdir(parents=True)
    for link, target in {"to-etc": "/etc", "to-link": "to-etc", "to-keys": home / ".ssh"}.items():
        Path(link).symlink_to(target)
    (home / ".kube").symlink_to(Path("dotfiles/kube").resolve())
    with socket.socket(socket.AF_UNIX) as engine:
        engine.bind("engine/any-name")
    assert "cannot be mounted" in refusal(permissions="fileRead", **{variable: spelling})


@pytest.mark.parametrize("folder", ["people/ann/project", "people/ann/.openclaw/skills/weather", "project"])
def test_an_ordinary_folder_is_mounted_by_its_real_path(tmp_path: Path, folder: str) -> None:
    (tmp_path / folder / ".config").mkdir(parents=True)
    Path("link").symlink_to(folder)
    assert mounts_in_script(sound(source="link")) == [(str(tmp_path / folder), "/skill", True)]


def test_a_folder_too_large_to_look_through_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(skill_mounts, "MAX_ENTRIES", 1)
    Path("project/a/b").mkdir(parents=True)
    assert "too many" in refusal(source="project")


def test_its_own_workspace_cannot_be_a_link() -> None:
    Path("out").mkdir()
    Path("out/workspace").symlink_to("../project")
    assert "is a link" in refusal(permissions="fileRead")


def test_a_skill_that_writes_cannot_reach_what_its_next_run_is_made_from(tmp_path: Path) -> None:
    Path("project/skills/demo").mkdir(parents=True)
    inside = {"dir": "project/.openclaw/sandbox", "source": "project/skills/demo"}
    mounts = mounts_in_script(sound(permissions="fileRead,fileWrite", workspace="project", **inside))
    assert mounts[1:3] == [(f"{tmp_path}/project/{top}", f"/workspace/{top}", True) for top in (".openclaw", "skills")]


@needs_root
@pytest.mark.parametrize(("owner", "user", "warned"), [(1234, "1234:1234", False), (0, "1000:1000", True)])
def test_the_user_is_the_workspaces_owner_but_never_root(owner: int, user: str, warned: bool) -> None:
    os.chown("project", owner, owner)
    os.chmod("project", 0o755)
    request, findings = read(permissions="fileRead,fileWrite", workspace="project")
    assert request
    assert f"openclaw:x:{user}:" in files(request)["Dockerfile"]
    assert bool(findings.warnings) == warned


@given(TEXTS, TEXTS)
def test_any_name_and_any_folder_stay_text(name: str, folder: str) -> None:
    request, _ = read(name=name, dir=f"out/x{folder}", permissions="fileRead,network", domains="a.example")
    if request:
        wanted = [(str(request.folder / "workspace"), "/workspace", True)]
        assert mounts_in_script(request) == mounts_in_compose(request) == wanted
        calls = docker_calls(files(request)[SCRIPT])
        assert [call[-1] for call in calls[:2]] == [str(request.folder / "proxy"), str(request.folder)]
        assert len(calls) == 10
        assert request.name.replace("-", "").replace("_", "").isalnum()


def test_nothing_is_written_through_a_linked_folder(tmp_path: Path) -> None:
    Path("proxy").symlink_to("project")
    assert skill_disk.in_the_way({tmp_path / "proxy/squid.conf": "ours"}) == [tmp_path / "proxy/squid.conf"]


def test_a_failed_write_leaves_nothing(tmp_path: Path) -> None:
    Path("project/taken").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError):
        skill_disk.create(sound(), {tmp_path / "new/first": "ours", tmp_path / "project/taken": "ours"})
    assert snapshot(tmp_path) == before


def play(folder: Path, *words: str, status: int = 0) -> str:
    options = ("-e", "skill_name=demo", "-e", "skill_permissions=fileRead,shell", "-e", "skill_dir=project/out")
    done = ansible("playbook", REPOSITORY / "playbooks/skill_sandbox.yml", *options, *words, home=folder)
    assert done.returncode == status, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def test_the_playbook_shows_then_writes_once_and_never_overwrites(tmp_path: Path) -> None:
    write, out = ("-e", "skill_write=true"), tmp_path / "project/out"
    shown = play(tmp_path)
    for wanted in ("Profile: minimal", "USER openclaw", "docker run --rm", "network_mode: none", "WARNING", "shell"):
        assert wanted in shown
    assert "+USER openclaw" in play(tmp_path, *write, "--check", "--diff")
    assert not out.exists()

    assert "changed=1" in play(tmp_path, *write)
    assert sorted(snapshot(out)) == ["Dockerfile", COMPOSE, SCRIPT, "workspace"]
    assert os.access(out / SCRIPT, os.X_OK)
    assert "changed=0" in play(tmp_path, *write)

    (out / "Dockerfile").unlink()
    (out / SCRIPT).write_text("mine")
    (out / COMPOSE).unlink()
    (out / COMPOSE).symlink_to("../elsewhere")
    before = snapshot(out.parent)
    assert f"in the way: {out / SCRIPT}, {out / COMPOSE}" in play(tmp_path, *write, status=2)
    assert snapshot(out.parent) == before


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("skill_domain=a.example", "Not known: skill_domain."),
        ("skill_permissions=fileRead, network", "was left over"),
        (json.dumps({"skill_source": "~/.ssh"}), "skill_source:"),
    ],
)
def test_the_playbook_stops_at_a_slip(tmp_path: Path, typed: str, wanted: str) -> None:
    assert wanted in play(tmp_path, "-e", "skill_write=true", "-e", typed, status=2)
    assert not (tmp_path / "project/out").exists()
