"""The VPS's second sshd, which serves agents on the tailnet address alone. Pure."""

from __future__ import annotations

from collections.abc import Iterable

from .._core.names import AGENTS_GROUP, AGENTS_HOMES, CONFIG_DIR, header
from .._system.network import TAILNET_RANGE
from .limits import FULL_PATH, Limits

GROUP, HOMES = AGENTS_GROUP, AGENTS_HOMES
FOLDER = f"{CONFIG_DIR}/sshd"
CONFIG_PATH = f"{FOLDER}/sshd_config"
HOST_KEY_PATH = f"{FOLDER}/host_key"
KEYS_FOLDER = f"{FOLDER}/authorized_keys"
SOCKET = "clawfleet-sshd.socket"
SERVICE = "clawfleet-sshd@.service"

# Without PAM a session gets no user manager, and stays in the unit below, which ends with the connection.
CONFIG = f"""{header()}HostKey {HOST_KEY_PATH}
AuthorizedKeysFile {KEYS_FOLDER}/%u
Include {FULL_PATH}
AllowGroups {GROUP}
AllowUsers *@{TAILNET_RANGE}
AuthenticationMethods publickey
PermitRootLogin no
UsePAM no
DisableForwarding yes
PermitTunnel no
PermitUserRC no
PermitUserEnvironment no
PrintMotd no
PrintLastLog no
# A WireGuard handshake that goes wrong stalls a connection for 15 s, and TCP then backs off.
LoginGraceTime 60
ClientAliveInterval 60
Subsystem sftp internal-sftp
"""

# Where /etc/resolv.conf may lead. Never their folders: systemd-resolved's has a socket that looks names up for anyone.
_RESOLVER_FILES = (
    *("/run/systemd/resolve/stub-resolv.conf", "/run/systemd/resolve/resolv.conf"),
    *("/run/resolvconf/resolv.conf", "/run/NetworkManager/resolv.conf"),
)


def service_unit(limits: Limits) -> str:
    resolver = "".join(f"BindReadOnlyPaths=-{path}\n" for path in _RESOLVER_FILES if limits.egress == "public")
    return f"""{header()}[Unit]
Description=An agent's SSH connection
CollectMode=inactive-or-failed

[Service]
ExecStart=-/usr/sbin/sshd -i -e -f {CONFIG_PATH}
StandardInput=socket
StandardError=journal
UMask=0002
TimeoutStopSec=5
# No setuid or setgid program works: not crontab, at, su or sudo.
NoNewPrivileges=yes
# An empty /run hides the sockets that act for their caller: D-Bus, the resolvers, tailscaled and Docker.
TemporaryFileSystem=/run:mode=0755 /run/sshd:mode=0755
{resolver}{limits.unit_lines()}"""


def socket_unit(address: str, ports: Iterable[int]) -> str:
    listen = "".join(f"ListenStream={address}:{port}\n" for port in sorted(set(ports)))
    return f"""{header()}[Unit]
Description=SSH for agents, on the tailnet

[Socket]
{listen}# The address appears only when Tailscale is up.
FreeBind=yes
Accept=yes
MaxConnections=512
MaxConnectionsPerSource=128
# By default a burst of connections would stop the socket for everyone.
TriggerLimitBurst=0

[Install]
WantedBy=sockets.target
"""


def authorized_keys(fleet: str, keys: Iterable[str], source: str) -> str:
    return header(fleet) + "".join(f'restrict,pty,from="{source}" {key}\n' for key in keys)
