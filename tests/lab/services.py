"""The servers on the lab's network."""

import shutil
import sys
from pathlib import Path

from lab import golang, network
from lab.daemon import Daemon
from lab.settings import (
    CONTROL_PORT,
    DISCORD_PORT,
    MIRROR_PORT,
    MODEL_PORT,
    ROUTER,
    SEARCH_PORT,
    SLACK_PORT,
    STATE,
    TELEGRAM_PORT,
)
from lab.util import succeeds


def _server(name: str, port: int, *command: str | Path) -> Daemon:
    return Daemon(name, command, lambda: succeeds(*network.ENTER, "socat", "-u", "/dev/null", f"TCP:{ROUTER}:{port}"))


TAILNET = STATE / "tailnet.json"
CONTROL = _server("control", CONTROL_PORT, golang.BIN / "control", f"{ROUTER}:{CONTROL_PORT}", TAILNET)
ALL = (
    CONTROL,
    _server("mirror", MIRROR_PORT, sys.executable, "-m", "lab.mirror.server"),
    _server("model", MODEL_PORT, sys.executable, "-m", "lab.model"),
    _server("discord", DISCORD_PORT, sys.executable, "-m", "lab.discord.server"),
    _server("telegram", TELEGRAM_PORT, sys.executable, "-m", "lab.telegram.server"),
    _server("slack", SLACK_PORT, sys.executable, "-m", "lab.slack.server"),
    _server("search", SEARCH_PORT, sys.executable, "-m", "lab.search"),
)


def replace_tailnet(saved: Path | None = None) -> None:
    """The control server then knows the nodes in a copy of TAILNET, or none."""
    CONTROL.stop()
    TAILNET.unlink(missing_ok=True)
    if saved:
        shutil.copy(saved, TAILNET)
    CONTROL.start()
