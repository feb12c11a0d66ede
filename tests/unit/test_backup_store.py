"""A restore looks at each archive twice: before any host changes, and when it is that host's turn."""

from __future__ import annotations

import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import reader as archives
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.backup_signers import Signers
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.backup_store import verified_manifest


def test_an_archive_is_read_once_in_a_run_unless_it_changes(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    archive = Path(shutil.copy(Path(__file__).with_name("data") / "format-1.tar.gz", tmp_path))
    signers = Signers(tmp_path / "none", "fleet.vps")
    manifest = archives.read(str(archive))
    monkeypatch.setattr(archives, "read", read := Mock(wraps=archives.read))
    assert [verified_manifest(archive, signers), verified_manifest(archive, signers)] == [manifest, manifest]
    assert read.call_count == 1
    archive.write_bytes(archive.read_bytes()[:-20])
    with pytest.raises(HostError, match="is damaged"):
        verified_manifest(archive, signers)
