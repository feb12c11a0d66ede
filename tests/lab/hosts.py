"""The lab's hosts. A function that takes `*names` acts on the fleet's three when given none."""

import shlex
import subprocess
from collections.abc import Sequence

from lab import engine, machines, network, services, ssh
from lab.settings import EVERY_HOST, HOSTS, ROUTER, SOURCE, Host
from lab.util import LabError, in_parallel, wait_for

ADDRESSES = {name: host.address for name, host in HOSTS.items()}

# Enough for systemd and a nested engine. Never SYS_BOOT, SYS_MODULE or SYS_TIME: the kernel is shared.
_CAPABILITIES = ("SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE", "DAC_READ_SEARCH")
_OPTIONS = (
    *(f"--cap-add={capability}" for capability in _CAPABILITIES),
    "--security-opt=seccomp=unconfined",
    "--security-opt=apparmor=unconfined",
    "--cgroupns=private",
    "--network=none",
    "--device=/dev/net/tun",
    "--tmpfs=/run:exec,mode=755",
    "--volume=/var/lib",  # for the nested engine's data: overlayfs does not stack
    "--stop-signal=SIGRTMIN+3",
    "--stop-timeout=120",
)


def command_for(name: str, program: Sequence[str], *, terminal: bool = False) -> list[str]:
    """What runs a program there as root. A container's firewall and sshd play no part, but a machine's do."""
    if machines.running(name):
        return [*ssh.shared(name), *["-t"] * terminal, shlex.join(program)]
    return [*engine.CLIENT, "exec", "--interactive", *["--tty"] * terminal, name, *program]


def run(
    name: str, shell_script: str, *, check: bool = True, stdin: str | None = None, timeout: float = 300
) -> subprocess.CompletedProcess[str]:
    """Run a bash script as root."""
    # Ending the client alone would leave the script running.
    command = command_for(name, ("timeout", "--signal=KILL", str(timeout + 1), "bash", "-c", shell_script))
    done = subprocess.run(
        command, input=stdin or "", capture_output=True, text=True, errors="replace", timeout=timeout, check=False
    )
    if check and done.returncode:
        error = subprocess.CalledProcessError(done.returncode, f"{name}: {shell_script}", done.stdout, done.stderr)
        error.add_note(done.stdout[-2000:] + done.stderr[-2000:])
        raise error
    return done


def existing() -> list[str]:
    return [name for name in EVERY_HOST if engine.state_of(name)]


def create(*names: str) -> None:
    """Make those that are missing, without booting them."""
    missing = [host for host in _select(names) if not engine.state_of(host.name)]
    in_parallel(engine.image, {host.suite for host in missing})
    in_parallel(_create, missing)


def start(*names: str) -> None:
    """Boot those that are not running, and wait for SSH."""
    create(*names)
    in_parallel(_start, _select(names))


def stop(*names: str) -> None:
    """Shut down cleanly."""
    in_parallel(_stop, _select(names))


def restart(*names: str) -> None:
    stop(*names)
    start(*names)


def reset(*names: str) -> None:
    """Replace with bare hosts. When the three are replaced, the tailnet forgets its nodes too."""
    chosen = _select(names)
    in_parallel(_remove, chosen)
    if chosen == list(HOSTS.values()):
        services.replace_tailnet()
    start(*names)


def _select(names: tuple[str, ...]) -> list[Host]:
    if unknown := set(names) - set(EVERY_HOST):
        raise LabError(f"no host named {', '.join(sorted(unknown))}; there are {', '.join(EVERY_HOST)}")
    if not engine.DAEMON.running():
        raise LabError("the lab is not up")
    if replaced := [name for name in names or HOSTS if machines.running(name)]:
        raise LabError(f"{replaced[0]} runs as a machine; `reset` with no names makes a new lab of containers")
    return [host for host in EVERY_HOST.values() if host.name in (names or HOSTS)]


def _create(host: Host) -> None:
    identity = (f"--name={host.name}", f"--hostname={host.name}")
    engine.docker("create", *identity, *_OPTIONS, engine.image(host.suite), "/usr/local/sbin/lab-boot")


def _start(host: Host) -> None:
    if engine.state_of(host.name) != "running":
        ssh.disconnect(host)
        engine.docker("start", host.name)
    if run(host.name, "test -d /run/systemd/system", check=False).returncode:
        _boot(host)
    wait_for(f"SSH on {host.name}", lambda: ssh.answers(host))


def _boot(host: Host) -> None:
    """Take over where files/boot.sh waits."""
    run(host.name, "until [ -p /run/lab-boot ]; do sleep 0.05; done", timeout=30)
    network.plug_in(host, int(engine.docker("inspect", "--format={{.State.Pid}}", host.name)))
    if run(host.name, "test -e /etc/ssh/ssh_host_ed25519_key", check=False).returncode:
        arguments = (host.name, host.user, str(host.port), ssh.public_key(), ROUTER)
        script = (SOURCE / "files/first-boot.sh").read_text()
        engine.docker("exec", "--interactive", host.name, "sh", "-s", *arguments, stdin=script)
    ssh.pin(host, run(host.name, "cat /etc/ssh/ssh_host_ed25519_key.pub").stdout)
    run(host.name, ": >/run/lab-boot; until [ -S /run/systemd/private ]; do sleep 0.05; done", timeout=60)
    run(host.name, "systemctl is-system-running --wait", check=False)  # a failed unit is for the tests to find


def _stop(host: Host) -> None:
    ssh.disconnect(host)
    engine.docker("stop", host.name)


def _remove(host: Host) -> None:
    ssh.disconnect(host)
    if engine.state_of(host.name):
        engine.discard(host.name)
