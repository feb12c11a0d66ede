"""Makes a running gateway read a workspace's skills again."""

from __future__ import annotations

import json

from .._core.config_keys import dig
from .._system import systemd
from .._system.files import json_object, read_text
from .._system.host import Account, Host, output_tail
from .cli import OpenClaw
from .unit import UNIT, config_path


def refresh_skills(host: Host, user: Account, workspace: str) -> None:
    """OpenClaw starts to watch skills at a chat's turn or at this call, and not at a job's turn or the command's."""
    entries = dig(json_object(read_text(config_path(user.home))), "agents", "entries")
    agents = [name for name in entries if dig(entries, name).get("workspace") == workspace]
    for agent in agents if agents and not host.check_mode and systemd.show_unit(host, UNIT).active else ():
        asked = ("skills.status", "--params", json.dumps({"agentId": agent}), "--timeout", "60000", "--json")
        if (done := OpenClaw(host, user).run("gateway", "call", *asked, check=False)).returncode:
            host.warnings.append(
                f"{agent} may keep its old skills until its next chat or a restart: {output_tail(done, 3)}"
            )
