"""When work is sent to the disk. The machine scenario cuts the power."""

from __future__ import annotations

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import release, seal
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import module
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host


@pytest.mark.parametrize(
    ("differs", "check", "fails", "expected"),
    [
        (True, False, False, ["write", "sync"]),
        (True, False, True, ["write", "sync"]),
        (True, True, False, []),
        (False, False, False, []),
    ],
    ids=["a change", "a change and then a failure", "--check", "nothing to change"],
)
def test_a_module_answers_only_once_its_changes_are_on_the_disk(
    run_module, monkeypatch, differs, check, fails, expected
):
    events = []
    monkeypatch.setattr(os, "sync", lambda: events.append("sync"))

    def apply(host, _params):
        if differs and host.change("a key", "present", "absent"):
            events.append("write")
        if fails:
            raise HostError("The next step failed.")
        return {}

    run_module(SimpleNamespace(main=lambda: module.run_module({}, apply)), check=check)
    assert events == expected


def test_a_program_is_on_the_disk_with_its_seal_before_it_gets_its_name(tmp_path, monkeypatch):
    final, at_sync = tmp_path / "node-1.0.0", []
    monkeypatch.setattr(release, "PREFIX", str(tmp_path))
    with release._building(Host(), str(final)) as (draft, _scratch):
        Path(draft, "node").write_text("program")
        monkeypatch.setattr(os, "sync", lambda: at_sync.append((final.exists(), set(os.listdir(draft)))))
    assert at_sync == [(False, {"node", seal.SUMS, seal.LISTING})]
    assert (final / "node").read_text() == "program"
