"""How SSH clients outside the lab reach its hosts."""

from lab import network
from lab.settings import CACHE, EVERY_HOST, STATE, Host
from lab.util import call, succeeds, write

CONFIG = STATE / "ssh_config"
_DIRECTORY = STATE / "ssh"
_KEY = CACHE / "ssh/id_ed25519"  # saved hosts trust it


def configure() -> None:
    for directory in (_DIRECTORY, _KEY.parent):
        directory.mkdir(mode=0o700, exist_ok=True)
    if not _KEY.exists():
        call("ssh-keygen", "-t", "ed25519", "-N", "", "-C", "lab", "-f", _KEY)
    write(CONFIG, "".join(map(_stanza, EVERY_HOST.values())))


def public_key() -> str:
    return _KEY.with_suffix(".pub").read_text().strip()


def pin(host: Host, host_key: str) -> None:
    write(_DIRECTORY / f"{host.name}.known_hosts", f"{host.name} {host_key}")


def once(name: str, seconds: int = 30) -> tuple[str, ...]:
    """The command for a connection of its own."""
    return ("ssh", "-F", str(CONFIG), "-o", "ControlPath=none", "-o", f"ConnectTimeout={seconds}", name)


def shared(name: str) -> tuple[str, ...]:
    """The command for a connection that stays open for the next."""
    return ("ssh", "-F", str(CONFIG), "-o", "ControlMaster=auto", "-o", "ControlPersist=600", name)


def answers(host: Host) -> bool:
    return succeeds(*once(host.name, 3), "true")


def disconnect(host: Host) -> None:
    """End shared connections, which would hang their next user once the host is gone."""
    for socket in _DIRECTORY.glob(f"{host.address}-*"):
        succeeds("ssh", "-F", CONFIG, "-S", socket, "-O", "exit", host.name)
        socket.unlink(missing_ok=True)


def _stanza(host: Host) -> str:
    return f"""\
Host {host.name} {host.address}
    HostName {host.address}
    User {host.user}
    Port {host.port}
    ProxyCommand {" ".join(network.ENTER)} socat -b 65536 - TCP:%h:%p,nodelay
    IdentityFile {_KEY}
    IdentitiesOnly yes
    BatchMode yes
    HostKeyAlias {host.name}
    UserKnownHostsFile {_DIRECTORY}/{host.name}.known_hosts
    StrictHostKeyChecking yes
    UpdateHostKeys no
    ControlPath {_DIRECTORY}/%h-%p-%r
    ServerAliveInterval 10
"""
