"""Hosts with a kernel of their own, under QEMU. Each takes the place, the address and the name of its container."""

import signal
from pathlib import Path

from lab import network, ssh
from lab.daemon import Daemon
from lab.settings import EVERY_HOST, STATE
from lab.util import LabError, call, remove_tree, succeeds, wait_for

_MEMORY_MB = 4096
_BOOT_SECONDS = 600
_BOOT_ID = "/proc/sys/kernel/random/boot_id"


def running(name: str) -> bool:
    return _daemon(name).running()


def create(name: str, disk: Path) -> None:
    """What the machine writes goes to a file of its own, so this also undoes all that it has written."""
    cut_power(name)
    folder = _folder(name)
    remove_tree(folder)
    folder.mkdir(parents=True)
    (folder / "base").symlink_to(disk)
    call("qemu-img", "create", "-f", "qcow2", "-b", disk / "image", "-F", "raw", folder / "disk")


def start(name: str, *kernel_options: str) -> None:
    """Boot it, and wait until systemd has started everything."""
    host, folder = EVERY_HOST[name], _folder(name)
    options: dict[str, str | Path] = {
        "-accel": "tcg",
        # It has all that the programs need, and no AVX, which is slow to emulate.
        "-cpu": "Nehalem",
        "-smp": "2",
        "-m": str(_MEMORY_MB),
        "-display": "none",
        "-kernel": folder / "base/kernel",
        "-initrd": folder / "base/initrd",
        "-append": " ".join(("root=/dev/vda", "ro", "console=ttyS0", "quiet", "mitigations=off", *kernel_options)),
        "-chardev": f"file,id=console,append=on,path={folder / 'console'}",
        "-serial": "chardev:console",
        # "unsafe" skips only this machine's own flushes. What the guest has not flushed is still lost with QEMU.
        "-drive": f"file={folder / 'disk'},if=virtio,cache=unsafe",
        "-nic": f"tap,ifname={network.tap(host)},script=no,downscript=no,model=virtio,mac={network.mac(host.address)}",
        "-device": "virtio-rng",
    }
    _daemon(name, "qemu-system-x86_64", "-nodefaults", *(word for pair in options.items() for word in pair)).start()
    _wait_until_up(name)


def reboot(name: str) -> None:
    """As `reboot` on a server does."""
    boot_id = call(*ssh.shared(name), f"cat {_BOOT_ID}").strip()
    succeeds(*ssh.shared(name), "reboot")  # the connection may end before the command does
    ssh.disconnect(EVERY_HOST[name])
    _wait_until_up(name, f"! grep {boot_id} {_BOOT_ID}")


def cut_power(name: str) -> None:
    _daemon(name).stop(signal.SIGKILL)
    ssh.disconnect(EVERY_HOST[name])


def _wait_until_up(name: str, condition: str = "true") -> None:
    def is_up() -> bool:
        if not running(name):
            raise LabError(f"QEMU has exited; see {STATE}/machine-{name}.log and {_folder(name)}/console")
        # A failed unit is for the tests to find.
        return succeeds(*ssh.once(name), f"{condition} && (systemctl is-system-running --wait; true)")

    wait_for(f"{name} to boot (see {_folder(name)}/console)", is_up, _BOOT_SECONDS, pause=2)


def _folder(name: str) -> Path:
    return STATE / "machines" / name


def _daemon(name: str, *command: str | Path) -> Daemon:
    return Daemon(f"machine-{name}", command, lambda: True)
