"""/tailscale: an apt repository laid out like Tailscale's, with our own build and signing key."""

import hashlib
import shutil
from email.utils import formatdate
from pathlib import Path

from lab import golang
from lab.cache import once, scratch
from lab.mirror.debian import architecture
from lab.settings import MIRROR, SOURCE, SUITES
from lab.util import call, remove_tree, write

_ROOT = MIRROR / "tailscale/stable/debian"
_FINGERPRINT = _ROOT / "fingerprint"
_SCRIPTS = {name: SOURCE / f"files/tailscale.{name}" for name in ("postinst", "prerm")}


def fill() -> None:
    once("tailscale-repository", _publish, golang.TAILSCALE_VERSION, *SUITES, *_SCRIPTS.values())


def fingerprint() -> str:
    return _FINGERPRINT.read_text()


def _publish() -> None:
    remove_tree(_ROOT)
    deb = _ROOT / f"pool/tailscale_{golang.TAILSCALE_VERSION}_{architecture()}.deb"
    _build_package(deb)
    index = f"main/binary-{architecture()}/Packages"
    stanza = call("dpkg-deb", "--field", deb)
    stanza += f"Filename: {deb.relative_to(_ROOT)}\nSize: {deb.stat().st_size}\nSHA256: {_sha256(deb)}\n"

    with scratch() as home:  # the private key goes with it, and so does gpg's agent
        gpg = ("gpg", "--homedir", str(home), "--batch", "--passphrase", "")
        call(*gpg, "--quick-generate-key", "clawfleet lab", "rsa3072", "sign", "never")
        records = [line.split(":") for line in call(*gpg, "--list-keys", "--with-colons").splitlines()]
        write(_FINGERPRINT, next(fields[9] for fields in records if fields[0] == "fpr"))
        for suite in SUITES:
            packages = _ROOT / "dists" / suite / index
            write(packages, stanza)
            release = (
                f"Origin: Tailscale\nLabel: Tailscale\nCodename: {suite}\nDate: {formatdate(usegmt=True)}\n"
                f"Architectures: {architecture()}\nComponents: main\n"
                f"SHA256:\n {_sha256(packages)} {packages.stat().st_size} {index}\n"
            )
            write(_ROOT / "dists" / suite / "InRelease", call(*gpg, "--clearsign", stdin=release))
            call(*gpg, "--output", _ROOT / f"{suite}.noarmor.gpg", "--export")


def _build_package(deb: Path) -> None:
    upstream = golang.tailscale_source() / "cmd/tailscaled"
    contents = [
        (golang.BIN / "tailscale", "usr/bin/tailscale", 0o755),
        (golang.BIN / "tailscaled", "usr/sbin/tailscaled", 0o755),
        (upstream / "tailscaled.service", "lib/systemd/system/tailscaled.service", 0o644),
        (upstream / "tailscaled.defaults", "etc/default/tailscaled", 0o644),
        *((script, f"DEBIAN/{name}", 0o755) for name, script in _SCRIPTS.items()),
    ]
    with scratch() as tree:
        for source, target, mode in contents:
            (tree / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, tree / target).chmod(mode)
        write(tree / "DEBIAN/conffiles", "/etc/default/tailscaled\n")
        write(
            tree / "DEBIAN/control",
            f"Package: tailscale\nVersion: {golang.TAILSCALE_VERSION}\nArchitecture: {architecture()}\n"
            "Maintainer: clawfleet lab <lab@example.invalid>\nDepends: iptables\nDescription: Tailscale, lab build\n",
        )
        deb.parent.mkdir(parents=True)
        call("dpkg-deb", "--build", "-Zgzip", "-z1", tree, deb)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
