"""The Debian packages that the lab needs on this machine."""

import shutil
from pathlib import Path

from lab.util import LabError, call, say

_PACKAGE_OF = {
    "dnsmasq": "dnsmasq-base",
    "dockerd": "docker.io",
    "gpg": "gpg",
    "gpg-agent": "gpg-agent",
    "ip": "iproute2",
    "mmdebstrap": "mmdebstrap",
    "openssl": "openssl",
    "socat": "socat",
    "ssh": "openssh-client",
    "update-ca-certificates": "ca-certificates",
    "zstd": "zstd",
}


def install() -> None:
    if not Path("/etc/debian_version").exists():
        raise LabError("the lab needs a Debian machine")
    missing = [package for program, package in _PACKAGE_OF.items() if not shutil.which(program)]
    if missing:
        call("apt-get", "update")
        _apt_install(*missing)
    if "docker.io" in missing and shutil.which("systemctl"):
        call("systemctl", "disable", "docker.service", "docker.socket", "containerd.service")
    if not shutil.which("docker"):  # a package of its own since Debian 13
        _apt_install("docker-cli")


def _apt_install(*packages: str) -> None:
    say(f"installing {', '.join(packages)}")
    # SYSTEMD_OFFLINE: a system-wide Docker engine, once started, would rewrite this machine's firewall.
    env = {"DEBIAN_FRONTEND": "noninteractive", "SYSTEMD_OFFLINE": "1"}
    call("apt-get", "install", "--yes", "--no-install-recommends", *packages, env=env)
