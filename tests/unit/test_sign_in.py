"""The commands that get a config to throw away. The real Node runs them, with a stand-in for OpenClaw."""

from __future__ import annotations

import json
import shutil
import subprocess

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.sign_in import sign_in

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE, reason="needs Node")
# Like OpenClaw it refuses a read-only config, and writes by renaming. Pairing is made to write in place.
PROGRAM = """
const fs = require("fs"), { env } = process, words = process.argv.slice(2), path = env.OPENCLAW_CONFIG_PATH;
if (env.OPENCLAW_CONFIG_READONLY) process.exit(1);
console.log(JSON.stringify({ words, real: fs.realpathSync(path), folder: env.OPENCLAW_AGENT_DIR }));
fs.writeFileSync(`${path}.bak`, "");
if (words[0] === "pairing") fs.writeFileSync(path, "owner");
else { fs.writeFileSync(`${path}.new`, "changed"); fs.renameSync(`${path}.new`, path); }
process.exit(words.includes("--fail") ? 3 : 0);
"""


@pytest.fixture
def openclaw(tmp_path):
    (tmp_path / "openclaw.cjs").write_text(PROGRAM)
    live = tmp_path / ".openclaw/openclaw.json"
    live.parent.mkdir()
    script = f"set -eu\n{sign_in(NODE, f'{tmp_path}/openclaw.cjs')}echo passed on"

    def run(*words, agents=("coder", "main")):
        live.write_text(config := json.dumps({"agents": {"entries": {name: {} for name in agents}}}))
        environment = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "OPENCLAW_CONFIG_READONLY": "1"}
        done = subprocess.run(
            ["sh", "-c", script, "-", *words], env=environment, capture_output=True, text=True, check=False
        )
        assert live.read_text() == config
        assert list(live.parent.iterdir()) == [live]
        return done

    return run


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("login anthropic", "models auth paste-token --provider anthropic --agent main"),
        ("login openai", "models auth login --method device-code --provider openai --agent main"),
        ("login xai --agent coder", "models auth login --agent coder --provider xai"),
        ("models auth paste-token --provider a", "models auth paste-token --provider a --agent main"),
        ("models auth order get", "models auth order get"),
        ("channels login --channel whatsapp", "channels login --channel whatsapp"),
    ],
)
def test_a_sign_in_ends_in_success_on_a_path_that_passes_for_the_gateway_s(openclaw, tmp_path, given, expected):
    done = openclaw(*given.split())
    assert done.returncode == 0
    assert json.loads(done.stdout)["words"] == expected.split()
    assert json.loads(done.stdout)["real"] == f"{tmp_path}/.openclaw/openclaw.json"


def test_without_main_another_agent_stands_in_for_it(openclaw, tmp_path):
    seen = json.loads(openclaw("login", "xai", agents=["one", "two"]).stdout)
    assert (seen["words"][-1], seen["folder"]) == ("one", f"{tmp_path}/.openclaw/agents/one/agent")


def test_pairing_makes_no_owner_however_openclaw_writes(openclaw):
    done = openclaw("pairing", "approve", "telegram", "CODE")
    assert done.returncode == 0
    assert "no owner was made" in done.stderr


def test_a_failure_is_passed_on(openclaw):
    assert openclaw("login", "xai", "--fail").returncode == 3


@pytest.mark.parametrize("words", [["login"], ["login", "--help"]])
def test_login_needs_a_provider(openclaw, words):
    done = openclaw(*words)
    assert (done.returncode, done.stderr) == (2, "Usage: openclaw login PROVIDER [OPTION...]\n")


@pytest.mark.parametrize("words", [[], ["config", "set", "a", "b"], ["gateway", "run"], ["pairing", "list"]])
def test_other_commands_keep_the_read_only_config(openclaw, words):
    assert openclaw(*words).stdout == "passed on\n"
