"""The lab's cache of built hosts: what is in a key, and which copies count."""

import shutil
from pathlib import Path

import pytest
from harness import built, fleet
from lab import cache, engine, hosts, services, snapshots
from lab.util import LabError, write

INPUTS = (
    "project/plugins/module_utils/_core/names.py",
    "project/roles/openclaw/tasks/main.yml",
    "project/playbooks/site.yml",
    "project/meta/runtime.yml",
    "project/galaxy.yml",
    "project/site.yml",
    "project/ansible.cfg",
    "project/inventories/lab/host_vars/gateway-a.yml",
    "project/tests/harness/built.py",
    "project/tests/harness/fleet.py",
    "project/tests/lab/files/first-boot.sh",
    "cache/rootfs-trixie.tar",
    "cache/mirror/debian/pool/socat.deb",
    "cache/bin/control",
    "cache/ssh/id_ed25519",
)


@pytest.fixture(autouse=True)
def _a_machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in INPUTS:
        write(tmp_path / name, "one")
    monkeypatch.setattr(built, "PROJECT", tmp_path / "project")
    monkeypatch.setattr(snapshots, "SOURCE", tmp_path / "project/tests/lab")
    monkeypatch.setattr(snapshots, "ROOT", tmp_path / "cache/snapshots")
    for module in (cache, snapshots):
        monkeypatch.setattr(module, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(services, "TAILNET", tmp_path / "tailnet.json")
    monkeypatch.setattr(hosts, "existing", lambda: ["vps"])
    monkeypatch.setattr(engine, "state_of", lambda _: "exited")
    monkeypatch.setattr(engine, "folders", lambda _: {"root": tmp_path / "vps"})


@pytest.mark.parametrize("name", INPUTS)
def test_the_key_follows_each_kind_of_file(tmp_path: Path, name: str) -> None:
    before = built.fleet_key()
    write(tmp_path / name, "another")
    assert built.fleet_key() != before


def test_the_key_follows_a_files_name_and_whether_it_runs(tmp_path: Path) -> None:
    path, keys = tmp_path / INPUTS[0], {built.fleet_key()}
    path.chmod(0o755)
    keys.add(built.fleet_key())
    path.rename(path.with_name("other.py"))
    assert len(keys | {built.fleet_key()}) == 3


def test_the_key_follows_variables_and_libraries(monkeypatch: pytest.MonkeyPatch) -> None:
    keys = {built.fleet_key(), built.fleet_key({"vps": {"tailscale_ssh": False}})}
    monkeypatch.setitem(fleet.SCENARIO_VARS, "gateway-a", {"lab_bots": True})
    keys.add(built.fleet_key())
    monkeypatch.setattr(built, "version", lambda _: "0")
    assert len(keys | {built.fleet_key()}) == 4


def test_another_clone_has_the_same_key(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    before = built.fleet_key()
    clone = shutil.copytree(tmp_path / "project", tmp_path / "clone", copy_function=shutil.copy)
    for name in ("plugins/__pycache__/names.pyc", "docs/lab.md", "molecule/talk/tests/conftest.py"):
        write(clone / name, "no part of a host")
    monkeypatch.setattr(built, "PROJECT", clone)
    monkeypatch.setattr(snapshots, "SOURCE", clone / "tests/lab")
    assert built.fleet_key() == before


def test_a_new_copy_replaces_the_old_one(tmp_path: Path) -> None:
    for key in ("old", "new"):
        write(tmp_path / "vps/file", key)
        snapshots.save("fleet", key)
    assert (snapshots.exists("fleet", "old"), snapshots.exists("fleet", "new")) == (False, True)
    assert [path.read_text() for path in (tmp_path / "cache").rglob("file")] == ["new"]


def test_a_copy_that_fails_does_not_count() -> None:
    with pytest.raises(LabError):
        snapshots.save("fleet", "key")
    assert not snapshots.exists("fleet", "key")
