"""A scratch folder with a Node to work with, for making locks. Nothing outside it is changed."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._core.errors import HostError
from .._core.releases import node_fits
from .._gateway.release import Node, fetch_node
from .._system.files import json_object, read_text, write_file
from .._system.host import Account, Host, find_account, own_account
from .._system.npm import Npm

Data = dict[str, Any]


class NoNodeError(HostError):
    """This machine has no Node for the job, and may not download one."""


@dataclass(frozen=True)
class Workshop:
    npm: Npm

    def folder(self, name: str) -> str:
        user = self.npm.user
        path = tempfile.mkdtemp(prefix=f"{name}-", dir=user.home)
        os.chown(path, user.uid, user.gid)
        return path

    def install(self, manifest: Data, *options: str) -> tuple[str, Data]:
        """The folder, and a lock file that names no registry."""
        folder = self.folder("install")
        write_file(f"{folder}/package.json", json.dumps(manifest), owner=self.npm.user)
        self.npm.run(folder, "install", "--omit-lockfile-registry-resolved", *options)
        lock = json_object(read_text(f"{folder}/package-lock.json"))
        fetched = {path: entry for path, entry in lock["packages"].items() if path and not entry.get("inBundle")}
        if loose := [path for path, entry in fetched.items() if "resolved" in entry or "integrity" not in entry]:
            name = loose[0].rpartition("node_modules/")[2]
            raise HostError(f"It depends on {name}, which is not from the registry, and so cannot be pinned.")
        return folder, lock

    def node(self, folder: str, *words: str) -> str:
        """What is run here is new, so it gets none of the caller's environment."""
        environment = (
            f"{name}={value}" for name, value in {**self.npm.environment, "HOME": self.npm.user.home}.items()
        )
        command = ("env", "-i", *environment, f"{self.npm.programs}/node", *words)
        return self.npm.host.run(*command, cwd=folder, user=self.npm.user, timeout=600).stdout


def _own_node(host: Host, wanted: str) -> str:
    programs = os.path.dirname(shutil.which("node") or "")
    if not programs or not os.path.exists(f"{programs}/npm"):
        raise NoNodeError("it has no node and npm")
    if not node_fits(version := host.run(f"{programs}/node", "--version").stdout.strip(), wanted):
        raise NoNodeError(f"its Node is {version}, and {wanted} is needed")
    return programs


def _pinned_node(host: Host, wanted: str, node: Node, scratch: str) -> str:
    if not node_fits(node.version, wanted):
        raise HostError(
            f"It needs Node {wanted}, and openclaw_node_version is {node.version}. Set that to a version in "
            "this range, and openclaw_node_sha256 from its SHASUMS256.txt."
        )
    folder = node.folder
    if not os.access(f"{folder}/bin/node", os.X_OK):
        os.mkdir(folder := f"{scratch}/node")
        fetch_node(host, node, folder, scratch)
    return f"{folder}/bin"


@contextlib.contextmanager
def workshop(host: Host, registry: str | None, wanted: str, node: Node | None) -> Iterator[Workshop]:
    """`wanted` is a range of Node's versions. `node` is a gateway's Node, or None for this machine's own."""
    umask = os.umask(0o022)
    try:
        # A server's /tmp may be in memory.
        with tempfile.TemporaryDirectory(prefix="clawfleet-lock-", dir="/var/tmp" if node else None) as scratch:
            programs = _pinned_node(host, wanted, node, scratch) if node else _own_node(host, wanted)
            unprivileged = find_account("nobody") if node and os.geteuid() == 0 else None
            user: Account = replace(unprivileged or own_account(), home=scratch)
            os.chown(scratch, user.uid, user.gid)
            yield Workshop(Npm(host, programs, user, registry))
    finally:
        os.umask(umask)
