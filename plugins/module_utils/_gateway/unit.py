"""The files that run the gateway as a system service. Pure."""

from __future__ import annotations

import shlex
from collections.abc import Mapping

from .._broker.names import SOCKET
from .._core.names import CONFIG_DIR, PATH, USER_NAME, VARIABLE, header, require
from .._sandbox.fence import GUARD_LINE
from .._system.host import SYSTEM_PATH, Account
from .cli import COMMAND, MANAGED_ENVIRONMENT
from .launcher import FIRST_DELAY, INVALID_CONFIG, LAUNCHER_PATH, LONGEST_DELAY
from .sign_in import sign_in

UNIT = "clawfleet-gateway.service"
ENVIRONMENT_PATH = f"{CONFIG_DIR}/gateway.env"
GATEWAY_TOKEN = "gateway"
COMMAND_LINE_VARIABLE = "CLAWFLEET_COMMAND_LINE"
# Not PrivateTmp, since the `openclaw` command finds the gateway's locks in /tmp.
_HARDENING = """\
NoNewPrivileges=yes
CapabilityBoundingSet=
LockPersonality=yes
PrivateDevices=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
RestrictAddressFamilies=AF_INET AF_INET6 AF_NETLINK AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native
"""


def config_path(home: str) -> str:
    return f"{home}/.openclaw/openclaw.json"


def secrets_path(home: str) -> str:
    return f"{home}/.openclaw/clawfleet-secrets.json"


def environment_file(environment: Mapping[str, str]) -> str:
    """The `openclaw` command reads this, so values reach the service and the command line alike."""
    lines = []
    for name, value in sorted(environment.items()):
        require(VARIABLE, name, "Each name in environment")
        lines.append(f"{name}={shlex.quote(value)}\n")
    return header() + "".join(lines)


def variables_in(text: str) -> dict[str, str]:
    """What environment_file was given. Empty for a file that someone has broken."""
    try:
        words = shlex.split(text, comments=True)
    except ValueError:
        return {}
    return {
        name: value
        for name, is_set, value in (word.partition("=") for word in words)
        if is_set and VARIABLE.matches(name)
    }


def command(user: Account, node_folder: str, program: str, *, brokered: bool = False) -> str:
    """The `openclaw` command: the same user and environment for the service, for Ansible and for people."""
    name = require(USER_NAME, user.name, "user")
    variables = MANAGED_ENVIRONMENT | ({"DOCKER_HOST": f"unix://{SOCKET}"} if brokered else {})
    exports = " ".join(f"{key}={value}" for key, value in variables.items())
    return f"""#!/bin/sh
{header()}set -eu
if [ "$(id -un)" != {name} ]; then
    cd /
    [ "$(id -u)" != 0 ] || exec /usr/sbin/runuser --user {name} -- {COMMAND} "$@"
    exec sudo --user {name} -- {COMMAND} "$@"
fi
# A candidate config is judged in the environment that comes with it.
if [ -z "${{CLAWFLEET_ENVIRONMENT_GIVEN:-}}" ] && [ -r {ENVIRONMENT_PATH} ]; then
    set -a; . {ENVIRONMENT_PATH}; set +a
fi
export HOME={shlex.quote(user.home)} PATH={node_folder}/bin:{SYSTEM_PATH}
export {exports}
if [ -n "${{CLAWFLEET_SCRATCH_CONFIG:-}}" ]; then
    export OPENCLAW_CONFIG_PATH="$CLAWFLEET_SCRATCH_CONFIG"
    unset OPENCLAW_CONFIG_READONLY
fi
{sign_in(f"{node_folder}/bin/node", program)}\
# OpenClaw overwrites its arguments with a title, and site.yml and verify.yml need to read them.
[ "${{1:-}}" != gateway ] || export {COMMAND_LINE_VARIABLE}="$*"
exec {node_folder}/bin/node {program} "$@"
"""


def unit(user: Account, fleet: str, *, fenced: bool, brokered: bool = False) -> str:
    return f"""{header(fleet)}[Unit]
Description=OpenClaw gateway
Wants=network-online.target
After=network-online.target docker.service
StartLimitIntervalSec=0

[Service]
User={require(USER_NAME, user.name, "user")}
WorkingDirectory={require(PATH, user.home, "The user's home")}
SyslogIdentifier=openclaw
RuntimeDirectory=clawfleet-gateway
RuntimeDirectoryPreserve=restart
ExecStartPre={LAUNCHER_PATH} wait
{GUARD_LINE if fenced else ""}\
ExecStart={LAUNCHER_PATH} run
ExecStopPost=-{LAUNCHER_PATH} stopped
Restart=always
RestartSec={FIRST_DELAY}
TimeoutStartSec={LONGEST_DELAY + 60}
# The config is invalid, which no restart mends.
RestartPreventExitStatus={INVALID_CONFIG}
SuccessExitStatus=143
# OpenClaw lets turns in progress finish.
TimeoutStopSec=330
KillMode=mixed
OOMPolicy=continue
ProtectSystem=full
{_HARDENING if brokered else ""}
[Install]
WantedBy=multi-user.target
"""
