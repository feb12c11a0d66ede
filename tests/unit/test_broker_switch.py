"""Switching to the broker and back: what waits, what rolls back, and what is never lost."""

import os
from unittest.mock import Mock

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.names import SOCKET
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import config as gateway_config
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import docker_access, versions
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.config import GatewayFiles
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import remounting
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.files import write_record
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.modules import openclaw_install

from .support import SECRET, needs_root

pytestmark = [needs_root, pytest.mark.usefixtures("records")]


@pytest.fixture
def files(tmp_path, monkeypatch):
    for name in ("ENVIRONMENT_PATH", "GIT_GUARD", "DESCRIPTION"):
        monkeypatch.setattr(gateway_config, name, str(tmp_path / name))
    (tmp_path / "home/.openclaw").mkdir(parents=True)

    def of(agent):
        config = {"agents": {"entries": {agent: {"workspace": "/srv/w", "sandbox": {"mode": "all"}}}}}
        params = {"config": config, "pair_tokens": {}, "secrets": {}, "environment": {}, "docker": "broker"}
        return GatewayFiles(Host(), Account("claw", 1000, 1000, str(tmp_path / "home")), params)

    return of


def test_the_description_rolls_back_to_roots_own_whatever_the_config_on_disk_says(files, tmp_path):
    files("old").write()
    described, config = (tmp_path / "DESCRIPTION").read_text(), tmp_path / "home/.openclaw/openclaw.json"
    config.write_text(config.read_text().replace("/srv/w", "/etc"))
    (new := files("new")).write()
    assert '"agent": "new"' in (tmp_path / "DESCRIPTION").read_text()
    assert new.restore()
    assert (tmp_path / "DESCRIPTION").read_text() == described


def test_a_rollback_does_not_hand_the_user_a_file_that_it_linked_to(files, tmp_path):
    files("old").write()
    (tmp_path / "roots").write_text(SECRET)
    (secrets := tmp_path / "home/.openclaw/clawfleet-secrets.json").unlink()
    secrets.symlink_to(tmp_path / "roots")
    os.lchown(secrets.parent, 1000, 1000)
    os.lchown(secrets, 1000, 1000)
    (new := files("new")).write()
    assert new.restore()
    assert SECRET not in secrets.read_text()


@pytest.mark.parametrize(("command", "wanted", "during"), [("", "broker", False), (SOCKET, "full", True)])
def test_a_switch_waits_for_an_upgrade(tmp_path, monkeypatch, command, wanted, during):
    (tmp_path / "command").write_text(command)
    monkeypatch.setattr(docker_access, "COMMAND", str(tmp_path / "command"))
    assert docker_access.is_brokered(wanted) != during
    write_record(Host(), versions.UPGRADE_RECORD, {"to": "2026.9.7"})
    assert docker_access.is_brokered(wanted) == during


def test_a_takeover_is_not_made_with_the_broker(run_module, tmp_path):
    (tmp_path / ".openclaw").mkdir()
    (tmp_path / ".openclaw/openclaw.json").touch()
    options = {"home": str(tmp_path), "manifests": {"package.json": "", "package-lock.json": ""}, "adopt": True}
    result = run_module(openclaw_install, check=True, docker="broker", **options)
    assert "Take this one over with openclaw_docker: full" in result["msg"]


def sandbox(name="/clawfleet-a", **more):
    config = {"Labels": {"openclaw.sessionKey": "agent:a:x"}, "Env": []}
    return {"Id": name, "Name": name, "Config": config, "HostConfig": {"ReadonlyRootfs": False}, "Mounts": [], **more}


def test_installs_on_other_storage_are_left_alone():
    engine = Mock()
    with pytest.raises(HostError, match="docker rm --force clawfleet-a"):
        remounting.move(Host(), engine, sandbox(GraphDriver={"Name": "vfs", "Data": None}), brokered=True)
    assert engine.mock_calls == []


def test_a_sandbox_that_is_not_described_is_not_moved(monkeypatch, tmp_path):
    monkeypatch.setattr(remounting, "DESCRIPTION", str(tmp_path / "none"))
    engine, old = Mock(), sandbox(HostConfig={"ReadonlyRootfs": True})
    assert "no such sandbox" in remounting.move(Host(), engine, old, brokered=True)
    assert engine.mock_calls == []


def test_the_old_container_goes_only_once_its_files_are_in_the_new_one(tmp_path):
    for name in ("old/usr", "new"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "old/usr/tool").write_text("kept")
    (tmp_path / "old/link").symlink_to("/etc")
    old, new = (sandbox(GraphDriver={"Data": {"UpperDir": str(tmp_path / name)}}) for name in ("old", "new"))
    seen = []
    engine = Mock(**{"create_container_from_config.return_value": {"Id": "n"}, "inspect_container.return_value": new})
    engine.remove_container.side_effect = lambda *_, **__: seen.append((tmp_path / "new/usr/tool").read_text())
    assert remounting.move(Host(), engine, old, brokered=False) is None
    assert (seen, os.readlink(tmp_path / "new/link")) == (["kept"], "/etc")


def test_a_move_that_was_cut_off_keeps_whichever_container_is_whole():
    engine = Mock()
    remounting.finish_moves(Host(), engine, [sandbox("/a"), sandbox("/a.moving"), sandbox("/b.moving")])
    assert [(name, words) for name, words, _options in engine.mock_calls] == [
        ("remove_container", ("/a.moving",)),
        ("rename", ("/b.moving", "b")),
    ]
