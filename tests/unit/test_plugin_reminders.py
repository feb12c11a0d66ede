"""Runs plugin/remind.test.mjs beside a copy of the plugin."""

import json
import shutil
import subprocess

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import jobs

from .support import REPOSITORY

PLUGIN = REPOSITORY / "roles/openclaw/files/plugin"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js 20 or later")
def test_the_plugins_reminders_and_its_route_for_jobs(tmp_path):
    script = shutil.copy(REPOSITORY / "tests/unit/plugin/remind.test.mjs", tmp_path)
    shutil.copytree(PLUGIN, tmp_path / "plugin")
    openclaw = tmp_path / "node_modules/openclaw"
    openclaw.mkdir(parents=True)
    (openclaw / "package.json").write_text(json.dumps({"exports": {"./plugin-sdk/plugin-runtime": "./runtime.mjs"}}))
    (openclaw / "runtime.mjs").write_text(
        "export const getPluginRuntimeGatewayRequestScope = () => ({ client: { connect: { scopes } } });"
    )
    done = subprocess.run(["node", script], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_plugin_and_the_module_know_the_same_marks():
    assert f'JOB = "{jobs.JOB}";\nexport const REMINDER = "{jobs.REMINDER}";' in (PLUGIN / "scheduler.js").read_text()
