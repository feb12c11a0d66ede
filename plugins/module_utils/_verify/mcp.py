"""Start each of an agent's MCP servers as the gateway would, and look at the container that this makes."""

from __future__ import annotations

import json
import re
import socket
from typing import Any

from .._system.cgroups import can_limit_memory
from .._system.files import json_object
from .._system.host import Host
from .checks import REPAIR, Check, holds
from .rules import at

Data = dict[str, Any]
# As long as OpenClaw waits.
_SECONDS = 30
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "verify", "version": "1"}},
}


def sockets_of(planned: Data, agent: str) -> dict[str, str]:
    """By server. One that is a URL has none."""
    own = at(planned, f"plugins.entries.clawfleet.config.guards.{agent}.mcp") or []
    arguments = {name: at(planned, f"mcp.servers.{name}.args") for name in own}
    return {name: words[-1].partition(":")[2] for name, words in arguments.items() if words}


def container_check(name: str, container: Data, planned: Data) -> Check:
    """`planned` are the Docker settings of the agent's sandbox."""
    limits, memory = container["HostConfig"], re.fullmatch(r"(\d+)m", str(planned.get("memory")))
    sound = {
        "image": container["Config"]["Image"] == planned["image"],
        "capabilities": not (limits["Privileged"] or limits["CapAdd"]) and limits["CapDrop"] == ["ALL"],
        "no-new-privileges": "no-new-privileges" in (limits["SecurityOpt"] or []),
        "read-only root": limits["ReadonlyRootfs"],
        "user": container["Config"]["User"] == "65534:65534",
        "processes": not limits["PidMode"],
        "networks": list(container["NetworkSettings"]["Networks"]) in (["none"], [planned["network"]]),
        "DNS": limits["Dns"] == ["127.0.0.1"],
        "memory limit": not can_limit_memory()
        or (limits["Memory"] == int(memory[1]) * 2**20 if memory else limits["Memory"]),
        "CPU limit": abs(limits["NanoCpus"] - planned["cpus"] * 1e9) < 1e3,
        "process limit": limits["PidsLimit"] == planned["pidsLimit"],
        "mounts": all(mount["Type"] == "tmpfs" for mount in container["Mounts"]),
    }
    differing = [what for what, found in sound.items() if not found]
    cause = f"Container {container['Name'].lstrip('/')} differs in: {', '.join(differing)}."
    fix = f"Run `docker rm --force {container['Id'][:12]}` if it is still there, and then site.yml."
    return holds("hardening", f"its MCP server {name} is contained as it is, with no mounts", not differing, cause, fix)


def _answers(link: socket.socket) -> bool:
    try:
        link.sendall(json.dumps(_GREETING).encode() + b"\n")
        with link.makefile("rb") as stream:
            # Some servers print a banner first.
            lines = (stream.readline(2**20) for _line in range(20))
            return any("result" in json_object(line.decode(errors="replace")) for line in lines)
    except OSError:
        return False


def _server_checks(host: Host, name: str, path: str, planned: Data) -> list[Check]:
    what = f"its MCP server {name} answers"
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(_SECONDS)
        try:
            link.connect(path)
        except OSError:
            return [Check("tools", what, "ok", "fail", f"Nothing listens on {path}.", REPAIR)]
        answered = _answers(link)
        ids = host.run("docker", "ps", "--quiet", f"--filter=label=clawfleet.mcp={name}").stdout.split()
        containers = json.loads(host.run("docker", "inspect", *ids, check=False).stdout or "[]") if ids else []
    # The program is the user's, and may depend on someone else's service.
    cause = "It ended, was silent, or has as many sessions as it may."
    fix = f"Check its command, and read `journalctl -t clawfleet-mcp-{name}`."
    answer = Check("tools", what, "ok", "pass") if answered else Check("tools", what, "ok", "note", cause, fix)
    # One whose connection is just ending has left its network.
    running = [one for one in containers if one["State"]["Running"]]
    return [answer, *dict.fromkeys(container_check(name, one, planned) for one in running)]


def mcp_checks(host: Host, config: Data, agent: str, planned: Data) -> list[Check]:
    sockets = sockets_of(config, agent)
    return [check for name, path in sockets.items() for check in _server_checks(host, name, path, planned)]
