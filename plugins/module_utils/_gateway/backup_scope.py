"""What a host's backup holds, and whether an archive is that host's. The controller uses this too."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from .._archive.naming import Series
from .._archive.reader import Manifest
from .._core.errors import HostError
from .._core.names import DEFAULT_FLEET, PATH, SSH_DIR, USER_NAME, require
from .._core.releases import RELEASE, goes_back
from .._system.files import record_path
from .._vps.agent_sshd import HOMES, HOST_KEY_PATH
from .link_keys import KEY_PATH
from .unit import config_path

Scope = Mapping[str, Any]
SCOPE_SPEC: dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "fleet": {"type": "str", "default": DEFAULT_FLEET},
    "user": {"type": "str"},
    "home": {"type": "str"},
    "workspaces": {"type": "list", "elements": "str", "default": []},
    "shared_folder": {"type": "str"},
    "accounts": {"type": "list", "elements": "str", "default": []},
}
# Among a host's secrets, the remote.
UPLOAD_SECRET = "fleet_backups.upload"
# The other records are about the machine, such as what we installed on it, and would be wrong on its replacement.
_PORTABLE_RECORDS = ("gateway", "known-vps", "link")
# OpenClaw's databases hold absolute paths, so nothing can move in a restore.
_SETTINGS = {"user": "openclaw_user", "home": "openclaw_home", "shared_folder": "shared_vps_workspace"}


def state_folder(scope: Scope) -> str:
    return os.path.dirname(config_path(require(PATH, scope["home"], "home")))


def series_of(scope: Scope) -> Series:
    return Series(scope["fleet"], scope["name"])


def gateway_roots(scope: Scope) -> list[str]:
    if not scope["user"]:
        return []
    workspaces = [require(PATH, path, "Each of workspaces") for path in scope["workspaces"]]
    keys = [SSH_DIR, os.path.dirname(KEY_PATH), *map(record_path, _PORTABLE_RECORDS)]
    # Whole, because what agents leave in these stays when the inventory no longer names it.
    folders = [f"{scope['home']}/{name}" for name in ("workspaces", "shared")]
    return [state_folder(scope), *folders, *workspaces, *keys]


def vps_roots(scope: Scope) -> list[str]:
    """Not the agents' public keys, or a restore would admit those that have been revoked since."""
    if not scope["shared_folder"]:
        return []
    homes = [f"{HOMES}/{require(USER_NAME, name, 'Each of accounts')}" for name in scope["accounts"]]
    return [require(PATH, scope["shared_folder"], "shared_folder"), HOST_KEY_PATH, *homes]


def identity(scope: Scope) -> Manifest:
    return {key: scope[key] for key in ("name", "fleet", *_SETTINGS)}


def refuse_misfit(archive: str, manifest: Manifest, scope: Scope) -> None:
    made_on, here = (f"{found.get('name')} of fleet {found.get('fleet')}" for found in (manifest, scope))
    if made_on != here:
        raise HostError(f"{archive} is a backup of {made_on}, not of {here}. Use one of this host's.")
    for key, setting in _SETTINGS.items():
        if manifest.get(key) and manifest[key] != scope[key]:
            raise HostError(
                f"{archive} was made with {setting}: {manifest[key]}, and the inventory has {scope[key] or 'none'}. "
                "Set it as it was."
            )
    saved = manifest.get("openclaw")
    if saved and scope["version"] and goes_back(require(RELEASE, saved, "Its version"), scope["version"]):
        raise HostError(
            f"{archive} was made on OpenClaw {saved}, whose databases {scope['version']} cannot read. "
            f"Set openclaw_version to {saved}."
        )
