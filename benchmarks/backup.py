"""The memory that it takes to write, verify and restore an archive of many small files, now and in a release."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.fleet import PROJECT
from harness.releases import unpack

from benchmarks.runs import EARLIER, Row

FEW, MANY, LIMIT = 20_000, 200_000, 1.25
STAGES = {"write": "Writing", "verify": "Verifying", "restore": "Restoring"}
_NOW = """
from plugins.module_utils._archive import age, reader, signature, unpacker, writer
from plugins.module_utils._system.host import Host, own_account

signature.KEY_PATH = "signing-key"
identity = open("identity").read()
writing, reading = {"encrypt_to": list(filter(age.RECIPIENT.matches, identity.split()))}, {"identities": identity}
"""
_THEN = """
from plugins.module_utils import _archive as reader, _archive_unpacker as unpacker, _archive_writer as writer
from plugins.module_utils._host import Host, own_account

writing = reading = {}
"""
# Each stage is a process of its own, which prints its peak in kB.
_STAGE = """
import os, re, sys

archive, roots = os.path.abspath("archive"), [os.path.abspath("files")]
if sys.argv[1] == "write":
    writer.write(Host(), archive, roots, {}, None, **writing)
elif sys.argv[1] == "verify":
    reader.read(archive, **reading)
else:
    unpacker.unpack(Host(), archive, roots, heir=lambda _: own_account(), make_way=list, keep_old=(), **reading)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _plant(top: Path, count: int) -> None:
    """Half lie in one folder, and half in folders of ten, where each has a second name as in a package store."""
    (top / "flat").mkdir(parents=True)
    for number in range(count // 2):
        (top / f"flat/note-{number}.md").write_text(f"note {number}\n")
    for number in range(count // 4):
        (folder := top / f"nested/{number // 500}/package-{number // 5}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.js").write_text(f"module {number}\n")
        os.link(folder / f"{number}.js", folder / f"{number}.mjs")


def _megabytes(folder: Path, code: Path, imports: str) -> dict[str, float]:
    peaks = {}
    for stage in STAGES:
        if stage == "restore":
            shutil.rmtree(folder / "files")
        command = [sys.executable, "-B", "-c", imports + _STAGE, stage]
        peaks[stage] = int(subprocess.check_output(command, cwd=folder, env={"PYTHONPATH": str(code)})) / 1024
    return peaks


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["age-keygen", "-o", folder / "identity"], capture_output=True, check=True)
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / "signing-key"], check=True)
        _plant(folder / "files", FEW)
        few = _megabytes(folder, PROJECT, _NOW)
        shutil.rmtree(folder / "files")
        _plant(folder / "files", MANY)
        many = _megabytes(folder, PROJECT, _NOW)
        (folder / "earlier").mkdir()
        then = _megabytes(folder, unpack(EARLIER, folder / "earlier"), _THEN)
    for stage, verb in STAGES.items():
        figure = (
            f"{many[stage] / few[stage]:.2f} times ({many[stage]:.0f} MB, {few[stage]:.0f} MB; "
            f"{EARLIER} takes {then[stage]:.0f} MB)"
        )
        work = f"{verb} an archive of {MANY:,} files, against {FEW:,}"
        yield work, figure, f"at most {LIMIT}", many[stage] <= LIMIT * few[stage]
