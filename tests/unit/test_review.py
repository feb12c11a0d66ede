"""The folder that a plan is written to may hold other people's files."""

from __future__ import annotations

import json
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.review import (
    MANIFEST,
    review_files,
    write_review,
)

from .support import snapshot, sound, with_scout


@pytest.mark.parametrize("listed", [".", "mine", "link", "../beside", "{}/beside"])
def test_only_plain_files_inside_it_are_ever_removed(tmp_path: Path, listed: str) -> None:
    folder = tmp_path / "plan"
    (folder / "mine").mkdir(parents=True)
    for name in ("beside", "plan/mine/notes"):
        (tmp_path / name).touch()
    (folder / "link").symlink_to("mine/notes")
    (folder / MANIFEST).write_text(json.dumps([listed.format(tmp_path)]))
    before = snapshot(tmp_path)
    write_review(Host(), folder, {})
    assert snapshot(tmp_path).keys() == before.keys()


def test_check_mode_writes_and_removes_nothing(tmp_path: Path) -> None:
    write_review(Host(), tmp_path, review_files(sound(with_scout()), {}))
    before, rehearsal = snapshot(tmp_path), Host(check_mode=True)
    write_review(rehearsal, tmp_path, review_files(sound("openclaw_agents: {other: {}}"), {}))
    assert str(tmp_path / "gw/agents/scout/Dockerfile") in [change.subject for change in rehearsal.changes]
    assert snapshot(tmp_path) == before
