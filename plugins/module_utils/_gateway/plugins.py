"""Our own OpenClaw plugin, and the pinned ones from npm."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._core.errors import HostError
from .._core.names import LABEL, PLUGIN_DIR, require
from .._system import systemd
from .._system.files import ensure_file, ensure_folder, read_text, remove, staged
from .._system.host import Account, Host, output_tail
from .cli import OpenClaw
from .unit import UNIT, config_path

Package = Mapping[str, Any]


def ensure_own_plugin(host: Host, files: Mapping[str, str]) -> None:
    for name in files:
        require(LABEL, name, "Each name in plugin_files")
    ensure_folder(host, PLUGIN_DIR)
    for name, text in sorted(files.items()):
        ensure_file(host, f"{PLUGIN_DIR}/{name}", text.rstrip("\n") + "\n")
    for name in sorted(set(os.listdir(PLUGIN_DIR) if os.path.isdir(PLUGIN_DIR) else []) - files.keys()):
        remove(host, f"{PLUGIN_DIR}/{name}")


def _projects(user: Account, name: str) -> dict[Path, str | None]:
    """Each folder in which OpenClaw has installed the package, with the checksum that npm found."""
    found = {}
    for manifest in Path(user.home, ".openclaw/npm/projects").glob(f"*/node_modules/{name}/openclaw.plugin.json"):
        project = manifest.parents[name.count("/") + 2]
        try:
            lock = json.loads(read_text(f"{project}/package-lock.json") or "")
            found[project] = lock["packages"][f"node_modules/{name}"]["integrity"]
        except (ValueError, KeyError):
            found[project] = None
    return found


def ensure_package(host: Host, user: Account, package: Package, registry: str | None) -> None:
    spec = f"{package['name']}@{package['version']}"
    if package["integrity"] in _projects(user, package["name"]).values():
        return
    if not host.change(f"OpenClaw plugin {package['name']}", "absent, or another release", package["version"]):
        return
    # A running gateway would be asked to do it, and its config is read-only.
    systemd.stop(host, systemd.show_unit(host, UNIT))
    environment = {"CLAWFLEET_ENVIRONMENT_GIVEN": "1", **({"npm_config_registry": registry} if registry else {})}
    # The installer insists on rewriting a config, so it gets one that nobody needs.
    with staged(config_path(user.home), "{}", 0o600, user) as scratch:
        openclaw = OpenClaw(host, user, environment={**environment, "CLAWFLEET_SCRATCH_CONFIG": scratch})
        done = openclaw.run("plugins", "install", f"npm:{spec}", "--pin", "--force", check=False)
    for leftover in Path(scratch).parent.glob(f"{Path(scratch).name}.*"):
        leftover.unlink()
    if done.returncode:
        raise HostError(f"{spec} was not installed. To use a mirror, set openclaw_npm_registry.\n{output_tail(done)}")
    if package["integrity"] not in (projects := _projects(user, package["name"])).values():
        for project in projects:
            remove(host, str(project))
        raise HostError(f"The registry's {spec} is not the pinned one, so it was removed. Check openclaw_npm_registry.")


def files_read_at_start(user: Account, files: Mapping[str, str], packages: list[Package]) -> list[str]:
    locks = [f"{project}/package-lock.json" for package in packages for project in _projects(user, package["name"])]
    return [*(f"{PLUGIN_DIR}/{name}" for name in files), *locks]
