"""Which bot our plugin lets OpenClaw's `message` tool use, from its real code."""

import json
import shutil
import subprocess

import pytest

from .support import REPOSITORY, nested

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js 20 or later")
SCRIPT = """
const { keepToOwnBot } = await import(process.argv[1]);
const [config, params, agentId] = JSON.parse(process.argv[2]);
const verdict = keepToOwnBot(config, { toolName: "message", params }, { agentId });
console.log(verdict?.block ? "refused" : (verdict?.params.accountId ?? "untouched"));
"""
CONFIG = {
    # main's account on Discord is from raw config.
    "channels": {
        "discord": {"accounts": {"scout": {}, "main": {}}},
        "telegram": {"accounts": {"scout": {}}},
        "irc": {},
    },
    **nested("plugins.entries.clawfleet.config.agents", {"scout": {"bots": ["discord", "telegram"]}}),
}


@pytest.mark.parametrize(
    ("agent", "params", "verdict"),
    [
        ("scout", {"channel": "telegram"}, "scout"),
        ("scout", {}, "scout"),
        ("scout", {"channel": "discord", "accountId": "main"}, "refused"),
        ("main", {"channel": "discord"}, "main"),
        ("main", {"channel": " Telegram"}, "refused"),
        ("clerk", {}, "refused"),
        ("clerk", {"channel": "irc"}, "untouched"),
        ("clerk", {"channel": "irc", "action": "broadcast"}, "refused"),
    ],
)
def test_an_agent_posts_only_as_itself(agent, params, verdict):
    source = (REPOSITORY / "roles/openclaw/files/plugin/bots.js").as_uri()
    command = ["node", "--input-type=module", "--eval", SCRIPT, source, json.dumps([CONFIG, params, agent])]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == verdict
