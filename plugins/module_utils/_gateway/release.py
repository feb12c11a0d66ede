"""Node and OpenClaw, each in a folder named for its version, which appears only when it is complete and sealed."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.lock_files import PACKAGES, packages_digest
from .._system.download import download
from .._system.files import json_object, make_parents, read_text, remove
from .._system.host import Host, own_account
from .._system.npm import Npm
from .git_guard import GIT_GUARD
from .seal import SUMS, flaw, seal

PREFIX = "/opt/clawfleet"
PACKAGE = "node_modules/openclaw"
POSTINSTALL = "scripts/postinstall-bundled-plugins.mjs"
_NODE_ARCHITECTURES = {"x86_64": "x64", "aarch64": "arm64"}
# From the signed SHASUMS256.txt of each release.
_NODE_SHA256 = {
    "node-v24.16.0-linux-x64": "2faf6a387e9b62b888e21c54f01249fb27537ffecf1842f29f4c919d0a59a0ff",
    "node-v24.16.0-linux-arm64": "589f5b6dd4fcfee4dfda73013903c966abaa8abd93dbc9d436544e472b4f0e74",
}


@dataclass(frozen=True)
class Node:
    version: str
    url: str
    sha256: str | None

    @property
    def folder(self) -> str:
        return f"{PREFIX}/node-{self.version}"


@dataclass(frozen=True)
class Lock:
    manifests: dict[str, str]
    digest: str | None


def package_folder(version: str) -> str:
    return f"{PREFIX}/openclaw-{version}/{PACKAGE}"


def database_schemas(version: str) -> dict[str, int]:
    """The versions to which an installed release brings its databases, `agent` and `state`. Empty for any other."""
    return dig(json_object(read_text(f"{package_folder(version)}/package.json")), "openclaw", "schemaVersions")


def folders_in(command: str) -> list[str]:
    """The Node and the OpenClaw that the text of the openclaw command uses, in this order."""
    return sorted(set(re.findall(rf"{re.escape(PREFIX)}/(?:node|openclaw)-[\w.-]+", command)))


def release_in(command: str) -> str:
    return "".join(folders_in(command)).partition(f"{PREFIX}/openclaw-")[2]


def prune(host: Host, commands: str) -> None:
    """Remove each Node and OpenClaw that the text of `commands` does not use, and what a killed build left."""
    for name in sorted(os.listdir(PREFIX)):
        if name.startswith(("node-", "openclaw-", ".build-")) and f"{PREFIX}/{name}/" not in commands:
            remove(host, f"{PREFIX}/{name}")


@contextlib.contextmanager
def _building(host: Host, folder: str) -> Iterator[tuple[str, str]]:
    """An empty folder that becomes `folder` on success, and a scratch folder."""
    make_parents(folder)
    umask = os.umask(0o022)
    try:
        with tempfile.TemporaryDirectory(dir=PREFIX, prefix=".build-") as scratch:
            os.mkdir(draft := f"{scratch}/draft")
            yield draft, scratch
            seal(host, draft)
            # Or a power cut could leave empty files under the final name.
            os.sync()
            # A gateway may be running from the old one, which is quicker to move than to delete.
            with contextlib.suppress(OSError):
                os.rename(folder, f"{scratch}/old")
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(draft, folder)
            # A gateway that started before this moment is restarted.
            os.utime(f"{folder}/{SUMS}")
    finally:
        os.umask(umask)


def _node_archive(version: str, sha256: str | None) -> tuple[str, str]:
    name = f"node-v{version}-linux-{_NODE_ARCHITECTURES.get(platform.machine(), platform.machine())}"
    if not (checksum := sha256 or _NODE_SHA256.get(name)):
        raise HostError(f"No checksum is known for {name}.tar.gz. Set openclaw_node_sha256 from its SHASUMS256.txt.")
    return f"v{version}/{name}.tar.gz", checksum


def fetch_node(host: Host, node: Node, folder: str, scratch: str) -> None:
    (name, checksum), archive = _node_archive(node.version, node.sha256), f"{scratch}/node.tar.gz"
    download(f"{node.url.rstrip('/')}/{name}", archive, "openclaw_node_url", checksum)
    unpack = ("--strip-components=1", "--no-same-owner", "--no-same-permissions")
    host.run("tar", "--extract", "--gzip", *unpack, "--file", archive, "--directory", folder, timeout=600)
    host.run(f"{folder}/bin/node", "--version")


def ensure_node(host: Host, node: Node) -> str:
    if not (found := flaw(host, node.folder)):
        return node.folder
    # So that --check, too, says that a checksum is missing.
    _node_archive(node.version, node.sha256)
    if host.change(f"Node in {node.folder}", found, node.version):
        with _building(host, node.folder) as (draft, scratch):
            fetch_node(host, node, draft, scratch)
            os.symlink(GIT_GUARD, f"{draft}/bin/git")
    return node.folder


def _other_lock(folder: str, lock_digest: str | None) -> str | None:
    differs = lock_digest and lock_digest != packages_digest(read_text(f"{folder}/{PACKAGES}") or "")
    return "installed from another lock" if differs else None


def ensure_openclaw(host: Host, version: str, node: str, lock: Lock, registry: str | None) -> str:
    """`npm ci` checks every package against the lock file. Of their install scripts only OpenClaw's own runs."""
    folder = f"{PREFIX}/openclaw-{version}"
    found = flaw(host, folder) or _other_lock(folder, lock.digest)
    if found and host.change(f"OpenClaw in {folder}", found, version):
        with _building(host, folder) as (draft, scratch):
            for name, text in lock.manifests.items():
                Path(draft, name).write_text(text, encoding="utf-8")
            npm = Npm(host, f"{node}/bin", replace(own_account(), home=scratch), registry)
            npm.run(draft, "ci")
            # It would otherwise run at the first start, as a user who cannot write here.
            if Path(draft, PACKAGE, POSTINSTALL).exists():
                host.run(f"{node}/bin/node", POSTINSTALL, cwd=f"{draft}/{PACKAGE}", env=npm.environment, user=npm.user)
    return f"{package_folder(version)}/openclaw.mjs"
