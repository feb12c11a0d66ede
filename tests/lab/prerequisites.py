"""The Debian packages that the lab needs on this machine."""

import platform
import shutil
from pathlib import Path

from lab.util import LabError, call, say

_PACKAGE_OF = {
    "age": "age",
    "dnsmasq": "dnsmasq-base",
    "dockerd": "docker.io",
    "gpg": "gpg",
    "gpg-agent": "gpg-agent",
    "ip": "iproute2",
    "mmdebstrap": "mmdebstrap",
    "openssl": "openssl",
    "rclone": "rclone",
    "socat": "socat",
    "ssh": "openssh-client",
    "update-ca-certificates": "ca-certificates",
    "zstd": "zstd",
}
_EMULATOR_PACKAGE_OF = {"mkfs.ext4": "e2fsprogs", "qemu-img": "qemu-utils", "qemu-system-x86_64": "qemu-system-x86"}


def install() -> None:
    if not Path("/etc/debian_version").exists():
        raise LabError("the lab needs a Debian machine")
    if missing := _missing(_PACKAGE_OF):
        call("apt-get", "update")
        _apt_install(*missing)
    if "docker.io" in missing and shutil.which("systemctl"):
        call("systemctl", "disable", "docker.service", "docker.socket", "containerd.service")
    if not shutil.which("docker"):  # a package of its own since Debian 13
        _apt_install("docker-cli")


def install_emulator() -> None:
    """Only machines need it."""
    if platform.machine() != "x86_64":
        raise LabError("hosts with a kernel of their own need an amd64 machine")
    if missing := _missing(_EMULATOR_PACKAGE_OF):
        call("apt-get", "update")
        _apt_install(*missing)


def _missing(package_of: dict[str, str]) -> list[str]:
    return [package for program, package in package_of.items() if not shutil.which(program)]


def _apt_install(*packages: str) -> None:
    say(f"installing {', '.join(packages)}")
    # SYSTEMD_OFFLINE: a system-wide Docker engine, once started, would rewrite this machine's firewall.
    env = {"DEBIAN_FRONTEND": "noninteractive", "SYSTEMD_OFFLINE": "1"}
    call("apt-get", "install", "--yes", "--no-install-recommends", *packages, env=env)
