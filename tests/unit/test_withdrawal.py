"""What modules leave on a host when something is taken away."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import gateway_link as link_backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import sandbox_ssh as ssh_backend
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import link_keys
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import accounts
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.files import read_record, write_record
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.modules import gateway_link, sandbox_ssh, vps_sshd

from .support import PUBLIC_KEY, needs_root

pytestmark = needs_root


def test_an_sshd_that_must_stay_keeps_its_record(run_module, monkeypatch):
    record = {"address": "100.64.0.7", "fleets": {"fleet": {"port": 22022, "workspace": "/workspace"}}}
    write_record(Host(), "agent-sshd", record)
    monkeypatch.setattr(accounts, "members", lambda _group: ["fleet-gw-scout"])
    result = run_module(vps_sshd, state="absent")
    assert "fleet-gw-scout" in result["msg"]
    assert (result["changed"], read_record("agent-sshd")) == (False, record)


@pytest.mark.parametrize("keys", [[], ["key.pem", "next.pem"]])
def test_the_links_folder_goes_with_or_without_its_key(run_module, monkeypatch, tmp_path, keys):
    (folder := tmp_path / "link").mkdir()
    for name in keys:
        (folder / name).touch()
    for name in ("key", "next", "previous"):
        monkeypatch.setattr(link_keys, f"{name.upper()}_PATH", str(folder / f"{name}.pem"))
    monkeypatch.setattr(link_backend, "stop_proxy", lambda _host: None)
    runs = [run_module(gateway_link, state="absent", check=check)["changed"] for check in (True, False, True, False)]
    assert (runs, folder.exists()) == ([True, True, False, False], False)


def test_a_vps_that_no_agent_uses_is_named_until_it_is_forgotten(run_module, monkeypatch, tmp_path):
    monkeypatch.setattr(ssh_backend, "SSH_DIR", str(tmp_path / "ssh"))
    monkeypatch.setattr(ssh_backend, "equip", lambda *_: {})
    monkeypatch.setattr(Host, "has_program", lambda *_: True)
    scout = {"name": "scout", "account": "scout", "address": "100.64.0.7", "port": 22022, "host_key": PUBLIC_KEY}
    assert run_module(sandbox_ssh, **scout, user="root", vps="old")["unlisted_vps"] == []
    moved = run_module(sandbox_ssh, **scout, user="root", vps="new")
    assert (moved["unlisted"], moved["unlisted_vps"]) == ([], ["old"])
    assert run_module(sandbox_ssh, **scout, user="root", vps="new", exclusive=True)["changed"]
    assert list(read_record("known-vps")["endpoints"]) == ["new"]
