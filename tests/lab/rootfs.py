"""The root file systems that hosts start from."""

from pathlib import Path

from lab.cache import once, scratch
from lab.mirror import debian
from lab.settings import CACHE, HOSTS, MIRROR_URL, SOURCE
from lab.util import call

_PACKAGES = ("systemd", "systemd-sysv", "libpam-systemd", "dbus", "openssh-server", "python3")
_FILES = SOURCE / "files"


def archive(suite: str) -> Path:
    return CACHE / f"rootfs-{suite}.tar"


def build(suite: str) -> None:
    needs_sudo = any(host.suite == suite and host.user != "root" for host in HOSTS.values())
    packages = [*_PACKAGES, "sudo"] if needs_sudo else [*_PACKAGES]
    debian.fill(suite, packages)
    inputs = (debian.ROOT / f"dists/{suite}/InRelease", _FILES / "boot.sh", _FILES / "customize.sh")
    once(f"rootfs-{suite}", lambda: _bootstrap(suite, packages), MIRROR_URL, *packages, *inputs)


def _bootstrap(suite: str, packages: list[str]) -> None:
    with scratch() as work:
        call(
            # mmdebstrap hangs up its process group when it fails, and leaves mounts behind when it is killed.
            *("setsid", "--wait", "unshare", "--mount", "--net", "mmdebstrap", "--mode=root", "--variant=minbase"),
            f"--include={','.join(packages)}",
            '--aptopt=APT::Install-Recommends "false"',
            '--aptopt=Acquire::Languages "none"',
            "--dpkgopt=force-unsafe-io",
            *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale", "man")),
            '--customize-hook=install "$LAB_FILES/boot.sh" "$1/usr/local/sbin/lab-boot"',
            f'--customize-hook=chroot "$1" sh -s {suite} {MIRROR_URL}/debian <"$LAB_FILES/customize.sh"',
            *(suite, archive(suite), f"deb [signed-by={debian.KEYRING}] copy:{debian.ROOT} {suite} main"),
            env={"TMPDIR": str(work), "LAB_FILES": str(_FILES)},
        )
