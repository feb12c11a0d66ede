"""Runs the JavaScript tests in plugin/, beside a copy of the plugin and the one function that it needs of OpenClaw."""

from __future__ import annotations

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import link_proxy

TESTS = Path(__file__).parent / "plugin"
PLUGIN = Path(__file__).parents[2] / "roles/openclaw/files/plugin"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js 20 or later")
@pytest.mark.parametrize("name", ["ask.test.mjs", "line.test.mjs", "proof.test.mjs"])
def test_the_plugins_messages(name, tmp_path):
    shutil.copytree(TESTS, tmp_path, dirs_exist_ok=True)
    shutil.copytree(PLUGIN, tmp_path / "plugin")
    openclaw = tmp_path / "node_modules/openclaw"
    openclaw.mkdir(parents=True)
    (openclaw / "package.json").write_text(json.dumps({"exports": {"./plugin-sdk/agent-harness": "./harness.mjs"}}))
    (openclaw / "harness.mjs").write_text(
        "export const resolveActiveEmbeddedRunSessionId = (key) => (busySessions.has(key) ? 'id' : undefined);"
    )
    done = subprocess.run(["node", name], cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_link_leads_to_the_plugins_reception():
    assert f'RECEPTION_PATH = "{link_proxy.RECEPTION_PATH}"' in (PLUGIN / "a2a.js").read_text()
