"""Runs plugin/budget.test.mjs beside a copy of the plugin."""

import shutil
import subprocess

import pytest

from .support import REPOSITORY


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js 20 or later")
def test_the_plugins_count_and_its_gates(tmp_path):
    script = shutil.copy(REPOSITORY / "tests/unit/plugin/budget.test.mjs", tmp_path)
    shutil.copytree(REPOSITORY / "roles/openclaw/files/plugin", tmp_path / "plugin")
    done = subprocess.run(["node", script], cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
