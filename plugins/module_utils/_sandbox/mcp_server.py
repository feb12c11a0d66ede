"""An MCP server in a container, which root starts for each connection to a socket.

The gateway only connects. What runs, and with which secrets, is in files that root alone can read.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .._core.names import CONFIG_DIR, Form, header
from .._system import systemd
from .._system.files import read_text, remove
from .._system.host import Host
from .fence import GUARD_LINE

# OpenClaw leaves such a name as it is, and puts it before each tool's with two underscores.
NAME = Form(r"[a-z][a-z0-9-]{0,29}|(?=.{3,30}$)[a-z][a-z0-9-]*_[a-z0-9-]+", "up to 30 of a-z, 0-9 and -, with one _")
FOLDER = f"{CONFIG_DIR}/mcp"
SERVER_LABEL, AGENT_LABEL = "clawfleet.mcp", "clawfleet.agent"
SOCAT = "/usr/bin/socat"
_PREFIX = "clawfleet-mcp-"
_CONTAINER = f"{_PREFIX}{{}}-%i"
# Not the gateway's user, who could otherwise read the server's environment in /proc.
_NOBODY = "65534:65534"


def socket_path(name: str) -> str:
    return f"/run/clawfleet-mcp/{name}.sock"


def relay(name: str) -> dict[str, Any]:
    """The server as OpenClaw's config has it."""
    return {"command": SOCAT, "args": ["STDIO", f"UNIX-CONNECT:{socket_path(name)}"]}


def socket_name(name: str) -> str:
    return f"{_PREFIX}{name}.socket"


def service_name(name: str, instance: str = "") -> str:
    return f"{_PREFIX}{name}@{instance}.service"


def script_path(name: str) -> str:
    return f"{FOLDER}/{name}.sh"


def environment_path(name: str) -> str:
    return f"{FOLDER}/{name}.env"


def environment_file(variables: Mapping[str, str]) -> str:
    """Docker takes all that follows the first = as it is."""
    return header() + "".join(f"{name}={value}\n" for name, value in sorted(variables.items()))


def script(server: Mapping[str, Any]) -> str:
    """It mounts nothing, so there is no file that both the agent can write and the server can read."""
    words = [
        *("--rm", "--interactive", "--init", "--pull=never", "--log-driver=none"),
        *(f"--label={SERVER_LABEL}={server['name']}", f"--label={AGENT_LABEL}={server['agent']}"),
        *(f"--network={server['network']}", "--dns=127.0.0.1"),
        *(f"--user={_NOBODY}", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
        *(f"--memory={server['memory']}", f"--memory-swap={server['memory']}"),
        *(f"--cpus={server['cpus']}", f"--pids-limit={server['pids']}"),
        # npx and uvx run what they fetch from there.
        *(f"--tmpfs=/tmp:exec,mode=1777,size={server['memory'] // 2}", "--workdir=/tmp"),
        *(f"--env-file={environment_path(server['name'])}", f"--entrypoint={server['command']}"),
        *("--", server["image"], *server["args"]),
    ]
    return f'{header()}exec docker create --name="$1" {shlex.join(words)}\n'


def socket_unit(fleet: str, server: Mapping[str, Any], user: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=The MCP server {server["name"]}
X-Agent={server["agent"]}

[Socket]
ListenStream={socket_path(server["name"])}
SocketUser={user}
SocketMode=0600
RemoveOnStop=yes
Accept=yes
MaxConnections={server["sessions"]}
# By default a burst of connections would stop the socket.
TriggerLimitBurst=0

[Install]
WantedBy=sockets.target
"""


def service_unit(fleet: str, server: Mapping[str, Any]) -> str:
    name = server["name"]
    container = _CONTAINER.format(name)
    return f"""{header(fleet)}[Unit]
Description=A connection to the MCP server {name}
After=docker.service
CollectMode=inactive-or-failed

[Service]
StandardInput=socket
StandardOutput=null
StandardError=journal
SyslogIdentifier={_PREFIX}{name}
{"" if server["network"] == "none" else GUARD_LINE}\
ExecStartPre=/bin/sh {script_path(name)} {container}
# socat ends with the connection, even if the server takes no notice.
ExecStart=-{SOCAT} -t 2 FD:0 "EXEC:docker start --attach --interactive {container}"
ExecStopPost=-/bin/sh -c "docker rm --force --volumes {container} 2>/dev/null"
KillSignal=SIGKILL
LogRateLimitIntervalSec=60
LogRateLimitBurst=600
"""


def servers_with_traces() -> set[str]:
    units = (path.stem.removeprefix(_PREFIX).rstrip("@") for path in Path(systemd.UNIT_DIR).glob(f"{_PREFIX}*"))
    return set(filter(NAME.matches, {*units, *(path.stem for path in Path(FOLDER).glob("*"))}))


def servers_of(agent: str) -> list[str]:
    mark = re.compile(f"^X-Agent={re.escape(agent)}$", re.MULTILINE)
    texts = {name: read_text(systemd.unit_path(socket_name(name))) or "" for name in servers_with_traces()}
    return sorted(name for name, text in texts.items() if mark.search(text))


def end_connections(host: Host, name: str) -> None:
    if not host.check_mode:
        host.run("systemctl", "stop", service_name(name, "*"))


def remove_servers(host: Host, names: Iterable[str]) -> None:
    for name in names:
        systemd.remove_units(host, [socket_name(name)])
        end_connections(host, name)
        for path in (script_path(name), environment_path(name)):
            remove(host, path)
        if remove(host, systemd.unit_path(service_name(name))):
            systemd.reload_manager(host)
