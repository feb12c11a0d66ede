"""How the tests run the stand-in on a gateway, and act on it."""

import json
import shlex
from pathlib import Path
from typing import Any

from lab import hosts
from lab.util import wait_for

OWNER, FRIEND, STRANGER = "+15555550100", "+15555550101", "+15555550166"
BOT, OTHER_BOT = "+15555550190", "+15555550191"
GROUP = "120363000000000001@g.us"
_PORT, _FOLDER, _UNIT = 8094, "/opt/lab-whatsapp", "lab-whatsapp"
# For openclaw_environment, once `install` has run.
ENVIRONMENT = {
    "OPENCLAW_WHATSAPP_WEB_SOCKET_URL": f"ws://127.0.0.1:{_PORT}/ws/chat",
    "NODE_OPTIONS": f"--import={_FOLDER}/root.mjs",
}
_POST = f"""
import sys, urllib.request
print(urllib.request.urlopen("http://127.0.0.1:{_PORT}/" + sys.argv[1], sys.stdin.buffer.read()).read().decode())
"""


def install(host: str) -> None:
    for path in Path(__file__).parent.glob("*.mjs"):
        hosts.run(host, f"install -D -m 644 /dev/stdin {_FOLDER}/{path.name}", stdin=path.read_text())


def stop(host: str) -> None:
    hosts.run(host, f"systemctl stop {_UNIT}", check=False)


def start(host: str) -> None:
    """Needs the plugin on the host. It then knows of no link."""
    stop(host)
    library = "$(find /home/openclaw/.openclaw -path '*/whatsapp/node_modules/baileys' -print -quit)"
    node = "$(ls /opt/clawfleet/node-*/bin/node | tail -1)"
    run = f"systemd-run --collect --unit={_UNIT} --uid=openclaw -E PORT={_PORT} -E BAILEYS={library}"
    hosts.run(host, f"{run} {node} {_FOLDER}/server.mjs")
    wait_for("the stand-in", lambda: not hosts.run(host, f": </dev/tcp/127.0.0.1/{_PORT}", check=False).returncode, 30)


def control(host: str, action: str, **given: Any) -> dict[str, Any]:
    return dict(
        json.loads(hosts.run(host, f"python3 -c {shlex.quote(_POST)} {action}", stdin=json.dumps(given)).stdout)
    )


def scan(host: str, account: str, number: str) -> None:
    """The keys that the QR code shows are taken from the file in which the plugin has saved them."""
    path = f"/home/openclaw/.openclaw/credentials/whatsapp/{account}/creds.json"
    saved = json.loads(hosts.run(host, f"cat {path}").stdout)
    noise, identity = (saved[name]["public"]["data"] for name in ("noiseKey", "signedIdentityKey"))
    control(host, "scan", number=number, noiseKey=noise, identityKey=identity, secret=saved["advSecretKey"])


def connected(host: str) -> list[str]:
    return list(control(host, "state")["connected"])


def wait_until_connected(host: str, *numbers: str) -> None:
    wait_for("the numbers to connect", lambda: set(numbers) <= set(connected(host)), 120, pause=1)


def say(host: str, number: str, author: str, text: str, group: str | None = None, *, mention: bool = False) -> None:
    control(host, "say", number=number, author=author, text=text, group=group, mention=mention)


def written_to(host: str, number: str) -> list[str]:
    """The chat of each message that this number has sent. What it said is encrypted."""
    chats = [found["to"] for found in control(host, "state")["sent"] if found["from"] == number]
    return [chat if chat.endswith("@g.us") else f"+{chat.partition('@')[0]}" for chat in chats]
