"""Putting the lab's MCP server into an image or on a host, and reading what it says."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lab import hosts

from harness import fleet

SOURCE = Path(__file__).with_name("mcp_server.py").read_text()
PORT, PATH = 8094, "/usr/local/lib/lab-mcp.py"
URL = f"http://127.0.0.1:{PORT}/mcp"
_PACKED = base64.b64encode(zlib.compress(SOURCE.encode())).decode()
# For sandbox.steps.
STEP = f"python3 -c \"import base64, zlib; print(zlib.decompress(base64.b64decode('{_PACKED}')).decode())\" > {PATH}"


@contextmanager
def on_host(host: str) -> Iterator[None]:
    """It listens on all the host's addresses."""
    hosts.run(host, f"cat > {PATH}", stdin=SOURCE)
    fleet.sh(host, f"systemctl stop lab-mcp; systemd-run --collect --unit=lab-mcp python3 {PATH} --port {PORT}")
    try:
        yield
    finally:
        fleet.sh(host, f"systemctl stop lab-mcp; rm {PATH}")


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def about(host: str, agent: str, server: str, *options: str) -> dict[str, Any]:
    """From a real turn. OpenClaw wraps a tool's result in JSON, once or more."""
    said = fleet.say(host, agent, fleet.call(f"{server}__about"), *options)
    if not (found := re.search(r'\{"token".*?\]\}', re.sub(r'\\+"', '"', said))):
        raise AssertionError(f"{server} did not answer {agent}: {said}")
    return dict(json.loads(found[0]))
