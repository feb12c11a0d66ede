"""Node and OpenClaw, each in a folder named for its version, which appears only when it is complete and sealed."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .._core.errors import HostError
from .._system.download import download
from .._system.files import json_object, make_parents, read_text, remove
from .._system.host import SYSTEM_PATH, Host, output_tail
from .git_guard import GIT_GUARD
from .seal import SUMS, flaw, seal

PREFIX = "/opt/clawfleet"
_PACKAGE = "node_modules/openclaw"
_NODE_ARCHITECTURES = {"x86_64": "x64", "aarch64": "arm64"}
# From the signed SHASUMS256.txt of each release.
_NODE_SHA256 = {
    "node-v24.16.0-linux-x64": "2faf6a387e9b62b888e21c54f01249fb27537ffecf1842f29f4c919d0a59a0ff",
    "node-v24.16.0-linux-arm64": "589f5b6dd4fcfee4dfda73013903c966abaa8abd93dbc9d436544e472b4f0e74",
}


def package_folder(version: str) -> str:
    return f"{PREFIX}/openclaw-{version}/{_PACKAGE}"


def agent_schema(version: str) -> int:
    """The version to which this release brings an agent's database."""
    manifest = json_object(read_text(f"{package_folder(version)}/package.json"))
    return int(manifest["openclaw"]["schemaVersions"]["agent"])


def folders_in(command: str) -> list[str]:
    """The Node and the OpenClaw that the text of the openclaw command uses."""
    return sorted(set(re.findall(rf"{re.escape(PREFIX)}/(?:node|openclaw)-[\d.]+", command)))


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
            # A gateway may be running from the old one, which is quicker to move than to delete.
            with contextlib.suppress(OSError):
                os.rename(folder, f"{scratch}/old")
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(draft, folder)
            # A gateway that started before this moment is restarted.
            os.utime(f"{folder}/{SUMS}")
    finally:
        os.umask(umask)


def ensure_node(host: Host, version: str, url: str, sha256: str | None) -> str:
    folder = f"{PREFIX}/node-{version}"
    if not (found := flaw(host, folder)):
        return folder
    name = f"node-v{version}-linux-{_NODE_ARCHITECTURES.get(platform.machine(), platform.machine())}"
    checksum = sha256 or _NODE_SHA256.get(name)
    if not checksum:
        raise HostError(f"No checksum is known for {name}.tar.gz. Set openclaw_node_sha256 from its SHASUMS256.txt.")
    if host.change(f"Node in {folder}", found, version):
        with _building(host, folder) as (draft, scratch):
            archive = f"{scratch}/node.tar.gz"
            download(f"{url.rstrip('/')}/v{version}/{name}.tar.gz", archive, "openclaw_node_url", checksum)
            unpack = ("--strip-components=1", "--no-same-owner", "--no-same-permissions")
            host.run("tar", "--extract", "--gzip", *unpack, "--file", archive, "--directory", draft, timeout=600)
            os.symlink(GIT_GUARD, f"{draft}/bin/git")
            host.run(f"{draft}/bin/node", "--version")
    return folder


def ensure_openclaw(host: Host, version: str, node: str, manifests: dict[str, str], registry: str | None) -> str:
    """`npm ci` checks every package against the lock file. Of their install scripts only OpenClaw's own runs."""
    folder = f"{PREFIX}/openclaw-{version}"
    program = f"{package_folder(version)}/openclaw.mjs"
    if (found := flaw(host, folder)) and host.change(f"OpenClaw in {folder}", found, version):
        with _building(host, folder) as (draft, scratch):
            for name, text in manifests.items():
                Path(draft, name).write_text(text, encoding="utf-8")
            env = {"PATH": f"{node}/bin:{SYSTEM_PATH}", "HOME": scratch, "npm_config_update_notifier": "false"}
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=1", "--fetch-timeout=120000"]
            options += [f"--registry={registry}"] if registry else []
            done = host.run(f"{node}/bin/npm", "ci", *options, cwd=draft, env=env, check=False, timeout=1800)
            if done.returncode:
                raise HostError(f"npm failed. To use a mirror, set openclaw_npm_registry.\n{output_tail(done)}")
            # It would otherwise run at the first start, as a user who cannot write here.
            host.run(f"{node}/bin/node", "scripts/postinstall-bundled-plugins.mjs", cwd=f"{draft}/{_PACKAGE}", env=env)
    return program
