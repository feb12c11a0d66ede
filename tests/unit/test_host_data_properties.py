"""What is read from a host or a backup may be damaged, or chosen by an agent."""

from __future__ import annotations

import base64
import contextlib
import gzip
import io
import json
import os
import re
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import reader as archives
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import writer as archive_writer
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.state_folder import StateFolder
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.installed import (
    APT_MARKS,
    installed,
    packages_line,
)
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.unit_files import parse_service
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.draft import ImportRefusedError
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.host import LiveHost
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.status import fleet_status, status_text
from hypothesis import example, given
from hypothesis import strategies as st

from .hostile import JSON, TEXTS, damaged, examples

UNIT = """[Service]
# Mine
User=ann
Environment="A=1 2" B=%h \\
  C=3
EnvironmentFile=-/etc/a.env
ExecStart=/usr/bin/openclaw gateway --port 18789
"""
NAMES = (TEXTS.map(str.encode) | st.binary(max_size=4)).map(lambda name: b"f" + name.translate(None, b"/\0"))


def saved(folder: Path, files: dict[bytes, bytes]) -> Path:
    (top := folder / "top").mkdir()
    for name, content in files.items():
        (top / os.fsdecode(name)).write_bytes(content)
    archive_writer.write(Host(), str(folder / "saved"), [str(top)], {}, StateFolder(str(top)))
    return folder / "saved"


def contents(archive: Path) -> dict[bytes, bytes]:
    found = {}

    def keep(_root: str, entry: tarfile.TarInfo, content: Any) -> None:
        if entry.isreg():
            assert not entry.issparse(), "its zeros may never end"
            found[os.fsencode(entry.name.rpartition("/")[2])] = next(content, b"")

    archives.read(str(archive), keep)
    return found


@examples(25)
@given(st.dictionaries(NAMES, st.binary(max_size=8), max_size=4))
def test_files_of_any_name_are_read_back_by_us_and_by_tar(files: dict[bytes, bytes]) -> None:
    with tempfile.TemporaryDirectory() as name:
        archive = saved(Path(name), files)
        subprocess.run(["tar", "-xf", archive, "-C", name], capture_output=True, check=True)
        unpacked = {os.fsencode(path.name): path.read_bytes() for path in Path(f"{name}/files{name}/top").iterdir()}
        assert contents(archive) == unpacked == files


@pytest.fixture(scope="module")
def sound(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return saved(tmp_path_factory.mktemp("archive"), {b"note": b"kept"})


def assert_refused_or_whole(sound: Path, tar: bytes) -> None:
    (changed := sound.with_name("changed")).write_bytes(gzip.compress(tar))
    with contextlib.suppress(HostError):
        assert contents(changed) == {b"note": b"kept"}


@given(st.integers(0, 6000), st.binary(max_size=3), st.integers(0, 3))
def test_an_archive_with_changed_bytes_is_refused_or_whole(sound: Path, start: int, new: bytes, cut: int) -> None:
    tar = gzip.decompress(sound.read_bytes())
    assert_refused_or_whole(sound, tar[:start] + new + tar[start + cut :])


KEYWORDS = st.sampled_from(["path", "linkpath", "size", "mtime", "uid", "uname", "GNU.sparse.map", "GNU.sparse.size"])


@given(st.integers(0, 3), KEYWORDS, TEXTS | st.sampled_from(["-1", "-1024", "inf", "nan", "9" * 30]), JSON)
@example(2, "mtime", "inf", None)
@example(2, "GNU.sparse.size", "9" * 30, None)
def test_so_is_one_with_a_forged_header(sound: Path, which: int, keyword: str, value: str, roots: Any) -> None:
    forged = io.BytesIO()
    with tarfile.open(sound) as old, tarfile.open(fileobj=forged, mode="w", format=tarfile.PAX_FORMAT) as new:
        for index, entry in enumerate(old):
            content = file.read() if (file := old.extractfile(entry)) else b""
            if index == which:
                entry.pax_headers = {**entry.pax_headers, keyword: value}
                content = json.dumps({"format": 1, "roots": roots}).encode() if index == 0 else content
            entry.size = len(content)
            new.addfile(entry, io.BytesIO(content))
    assert_refused_or_whole(sound, forged.getvalue())


@given(damaged(UNIT))
def test_a_damaged_unit_is_read_or_said_to_have_an_open_quote(text: str) -> None:
    try:
        service = parse_service([text, "User=bob"], "/home/ann")
    except ValueError as error:
        assert "quotation" in str(error) or "escaped" in str(error)  # noqa: PT017 - it need not raise
    else:
        assert service.user == "bob"


@given(TEXTS.map(lambda text: text.translate(dict.fromkeys(b"\n\r"))))
@example("a\u2028b")
def test_a_quoted_value_in_a_unit_is_read_back(value: str) -> None:
    quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    assert parse_service([f'Environment="A={quoted}"'], "/home/ann").environment == {"A": value}


@given(damaged("# keys\nexport A='s3cret 1'\r\nB=\"s3cret\\n\" # more\nC=s3cret\n"))
def test_a_damaged_env_file_is_read_or_refused_without_its_secrets(text: str) -> None:
    found = {"files": {"e": base64.b64encode(text.encode())}, "dotenv_files": ["e"], "environment_files": []}
    try:
        names = list(LiveHost({**found, "environment": {}}).environment)
    except ImportRefusedError as error:
        assert "s3cret" not in str(error)  # noqa: PT017 - it need not raise
    else:
        assert all(name.isascii() and name.isidentifier() for name in names)


@given(damaged(f"{APT_MARKS}/tree"), damaged("/usr/local/lib/node_modules/@a/b/package.json"))
def test_files_that_an_agent_named_give_a_line_of_plain_packages(first: str, second: str) -> None:
    found = installed([first, second, f"{APT_MARKS}/no"])
    assert yaml.safe_load(packages_line(found)) == {"packages": found}
    assert all(re.fullmatch(r"[\w@][\w@/.+-]*", name, re.ASCII) for names in found.values() for name in names)


@given(TEXTS)
def test_what_a_host_says_adds_no_line_to_the_status(text: str) -> None:
    versions = dict.fromkeys(("openclaw", "docker", "tailscale"), text)
    host = {"health": "failed", "faults": [text], "drift": [text], "versions": versions, "last_backup": text}
    status = fleet_status({f"gw{text}": {**host, "tailnet_key_expiry": None}}, datetime(2030, 1, 1, tzinfo=UTC))
    lines = status_text(status).split("\n")
    assert len(lines) == 5
    assert all(line.isprintable() for line in lines)
