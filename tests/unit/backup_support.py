"""A host with a backup timer, all of it in a test's folder. age, ssh-keygen and rclone are real."""

from __future__ import annotations

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import age, signature
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.naming import Series
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import backup_timer as backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import backup_job, backup_scope
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import resident, run_lock, systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.backup_signers import Signers

needs_programs = pytest.mark.skipif(
    not all(map(shutil.which, ("age", "rclone"))) or os.geteuid() != 0, reason="needs root, age and rclone"
)
SERIES = Series("fleet", "gw")
CANARY = "canary-in-the-clear"


@dataclass
class Server:
    root: Path
    owner: age.KeyPair

    def __post_init__(self):
        self.archives, self.remote, self.workspaces = (
            self.root / name for name in ("archives", "remote", "home/workspaces")
        )
        self.identity, self.signers = self.root / "key.txt", Signers(self.root / "signers.txt", SERIES.owner)

    def options(self, upload=None, **changes):
        remote = json.dumps({"type": "local", "path": str(self.remote), **(upload or {})})
        scope = {"name": "gw", "user": "claw", "home": str(self.root / "home")}
        uploading = {"uploads": True, "host_secrets": {"fleet_backups.upload": remote}}
        return {**scope, "encrypt_to": [self.owner.recipient], **uploading, **changes}


def server_in(root, monkeypatch):
    """systemd is a set of the units that run, and each new archive's name is a second later."""
    running, real_run, seconds = set(), Host.run, iter(range(10, 60))

    def show_units(_host, names):
        return [
            systemd.Unit(name, os.path.exists(systemd.unit_path(name)), *state, False, (), 0, 0, 0, float("inf"))
            for name in names
            for state in [("active", "enabled") if name in running else ("inactive", "disabled")]
        ]

    def run(host, *argv, **options):
        if argv[0] != "systemctl":
            return real_run(host, *argv, **options)
        {"restart": running.add, "stop": running.discard}.get(argv[1], str)(argv[-1])
        return SimpleNamespace(returncode=0)

    monkeypatch.setattr(Host, "run", run)
    monkeypatch.setattr(systemd, "show_units", show_units)
    monkeypatch.setattr(Series, "new_name", lambda self, ending: f"{self.owner}.20270101T0000{next(seconds)}Z{ending}")
    for module, name, path in (
        (systemd, "UNIT_DIR", "units"),
        (resident, "FOLDER", "programs"),
        (run_lock, "FOLDER", "run"),
        (signature, "KEY_PATH", "etc/signing-key"),
        (backend, "STAMP_PATH", "stamp"),
        (backup_job, "SETTINGS_PATH", "etc/settings.json"),
        (backup_job, "UPLOAD_PATH", "etc/upload.json"),
        (backup_job, "FOLDER", "archives"),
        (backup_scope, "SSH_DIR", "ssh"),
        (backup_scope, "KEY_PATH", "link/key"),
    ):
        monkeypatch.setattr(module, name, str(root / path))
    server = Server(root, age.new_pair())
    for folder in (root / "run", root / "home/.openclaw", server.workspaces):
        folder.mkdir(parents=True)
    (server.workspaces / "notes").write_text(CANARY)
    server.identity.write_text(f"# public key: {server.owner.recipient}\n{server.owner.identity}\n")
    return server
