"""A key of our own making is read without a process, and any other is left to ssh-keygen."""

from __future__ import annotations

import subprocess
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import files, ssh_keys
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host, own_account


@pytest.fixture
def key(tmp_path, monkeypatch):
    def staged(_path, text, mode):
        return files.staged(str(tmp_path / "copy"), text, mode, own_account())

    monkeypatch.setattr(ssh_keys, "staged", staged)
    ssh_keys.ensure_private_key(Host(), str(tmp_path / "key"), own_account())
    return tmp_path / "key"


def by_ssh_keygen(key: Path) -> str | None:
    done = subprocess.run(["ssh-keygen", "-y", "-P", "", "-f", key], capture_output=True, text=True, check=False)
    return " ".join(done.stdout.split()[:2]) or None


def test_our_own_key_costs_no_process(key, monkeypatch):
    monkeypatch.delattr(Host, "run")
    assert ssh_keys.public_key_of(Host(), str(key)) == by_ssh_keygen(key) is not None


def test_a_damaged_key_gets_ssh_keygens_verdict(key):
    text = key.read_text()
    flipped = (text[:at] + ("A" if text[at] != "A" else "B") + text[at + 1 :] for at in range(0, len(text), 7))
    for damaged in (text.rstrip(), text.replace("\n", "\r\n"), text[:200], *flipped):
        key.write_text(damaged)
        assert ssh_keys.public_key_of(Host(), str(key)) == by_ssh_keygen(key)
