"""Both promises to a release's users: their inventory still runs, and what it stored is kept. They run in order."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import built
from harness.fleet import PROJECT, WORKSPACES, ask, container_of, in_sandbox, playbook, say, sh, turn
from harness.releases import RELEASES, unpack, with_builder
from lab import hosts

A, B = "gateway-a", "gateway-b"
TALKERS = ((A, "main"), (A, "scout"), (B, "archivist"))
INSTALL = """set -e; umask 022; cd /tmp; mkdir -p tool/DEBIAN tool/usr/bin
printf 'Package: tool\\nVersion: 1\\nArchitecture: all\\nMaintainer: lab\\nDescription: x\\n' > tool/DEBIAN/control
printf '#!/bin/sh\\necho installed-before\\n' > tool/usr/bin/tool; chmod 755 tool/usr/bin/tool
dpkg-deb --root-owner-group --build tool; sudo dpkg --install tool.deb; rm -r tool tool.deb
"""
KEYS = """sha256sum /var/lib/clawfleet/ssh/*/id_ed25519 /var/lib/clawfleet/link/key.pem /etc/clawfleet/sshd/host_key \
/etc/clawfleet/sshd/authorized_keys/* 2>/dev/null; tailscale ip -4"""


@dataclass(frozen=True)
class Release:
    tree: Path
    backups: Path

    def run(self, name, *options, code=PROJECT):
        """Always with the release's own inventory."""
        inventory, settings = self.tree / "inventories/lab", ("-e", f"backup_dir={self.backups}")
        return playbook(name, *settings, *options, cwd=code, inventory=inventory, host_vars=with_builder(inventory))


def identity():
    return {host: sh(host, KEYS) for host in hosts.ADDRESSES}, container_of(B, "builder")


def records():
    return {(host, name) for host in hosts.ADDRESSES for name in sh(host, "ls /var/lib/clawfleet/records").split()}


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    release = Release(unpack(request.param, tmp_path_factory.mktemp("release")), tmp_path_factory.mktemp("backups"))

    def build() -> None:
        run = release.run("site.yml", "-vv", "-e", "fleet_verify=false", code=release.tree)
        assert f"task path: {release.tree}/" in run.output
        assert f"task path: {PROJECT}/" not in run.output

    variables = json.dumps(with_builder(release.tree / "inventories/lab"))
    built.hosts_from(f"released-{request.param}", build, request.param, variables, Path(__file__))
    return release


@pytest.fixture(scope="module")
def before(release):
    for host, agent in TALKERS:
        say(host, agent, f"remember canary-{agent}")
    assert "PONG" in ask(A, "scout", "archivist@gateway-b", "remember canary-asked")
    assert "PONG" in ask(A, "scout", "main", "a note for the owner")
    written = in_sandbox(A, "scout", "echo kept > notes.txt && ssh -n vps 'echo shared > /workspace/notes.txt'")
    installed = in_sandbox(B, "builder", INSTALL)
    assert (written.returncode, installed.returncode) == (0, 0), written.stderr + installed.stderr
    release.run("playbooks/backup.yml", code=release.tree)
    return identity(), records()


def test_one_run_takes_it_over_and_verifies_every_agent(release, before):
    run = release.run("site.yml", "-v")
    assert "The fleet matches its plan" in run.text
    for host in (A, B):
        assert run.outcome[host].endswith(" checks passed"), run
        agents = json.loads(sh(host, "cat /var/lib/clawfleet/records/verified.json"))["agents"]
        assert {agent["passed"] for agent in agents.values()} == {True}
    assert identity() == before[0]
    assert records() >= before[1]


def test_the_next_run_is_quiet(release):
    again = release.run("site.yml", "-vvv")
    assert again.idle, again
    assert again.module_calls == dict.fromkeys(hosts.ADDRESSES, 2)


@pytest.mark.usefixtures("before")
def test_history_and_conversations_go_on():
    assert [agent for host, agent in TALKERS if f"canary-{agent}" not in say(host, agent, "REVEAL")] == []
    answer = ask(A, "scout", "archivist@gateway-b", "REVEAL")
    # Only scout knows its own word, so this answer is archivist's.
    assert "canary-asked" in answer
    assert "canary-scout" not in answer
    assert "a note for the owner" in sh(A, "openclaw inbox")


def test_files_and_installs_are_kept(before):
    assert "kept+shared" in turn(A, "scout", "echo $(cat notes.txt)+$(ssh -n vps cat /workspace/notes.txt)")
    assert "installed-before" in turn(B, "builder", "tool")
    assert container_of(B, "builder") == before[0][1]


def test_verify_passes_and_status_reads_the_releases_records(release, tmp_path):
    release.run("playbooks/verify.yml", "-e", f"report_dir={tmp_path}", "-e", "verify_audit=false")
    release.run("playbooks/status.yml", "-e", f"status_json={tmp_path}/status.json")
    status = json.loads((tmp_path / "status.json").read_text())
    assert (status["format"], status["ok"]) == (1, True)
    assert [name for name, host in status["hosts"].items() if not host["last_backup"]] == []


@pytest.mark.usefixtures("before")
def test_the_releases_backup_restores(release):
    sh(A, f"rm {WORKSPACES}/scout/notes.txt")
    sh("vps", "rm /workspace/notes.txt")
    release.run("playbooks/restore.yml", "-e", f"restore_hosts={A},vps", "-e", "restore_replace=true")
    assert (sh(A, f"cat {WORKSPACES}/scout/notes.txt"), sh("vps", "cat /workspace/notes.txt")) == ("kept", "shared")
    assert "canary-scout" in say(A, "scout", "REVEAL")
