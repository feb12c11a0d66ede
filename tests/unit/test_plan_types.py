"""The plan's types, as mypy sees them."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

import pytest

from .support import REPOSITORY

READER = """
from plugins.plugin_utils._run.plan_store import load_plan

plan = load_plan("gw")
plan["gateway"]["bridges"][0]["port"]
plan["gateway"]["bridges"][0]["prot"]
plan["vsp"]
"""


def test_mypy_refuses_a_wrong_key_of_the_plan(tmp_path: Path) -> None:
    pytest.importorskip("mypy")
    (reader := tmp_path / "reader.py").write_text(READER)
    command = [sys.executable, "-m", "mypy", f"--cache-dir={tmp_path / 'cache'}", str(reader)]
    found = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=120, check=False)
    assert re.findall(r"error: (.*?)  \[", found.stdout) == [
        'TypedDict "Bridge" has no key "prot"',
        'TypedDict "HostPlan" has no key "vsp"',
    ]
