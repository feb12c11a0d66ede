"""What the operator asked for, read and checked."""

from __future__ import annotations

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._core.egress_rules import PUBLIC
from ...module_utils._core.names import IMAGE, ascii_name
from ...module_utils._sandbox.image_recipe import DEFAULT_BASE
from .._inventory import readers as r
from .._inventory.agent_schema import egress
from .._inventory.permissions import Profile, permissions, tightest, warn_of_shell
from .._inventory.problems import Place
from .mounts import forbidden_reason

DEFAULT_IMAGE = "node:24-alpine"
DEFAULT_DNS = "1.1.1.1"
OWN_WORKSPACE = "workspace"
# For a workspace of root's, since the sandbox never runs as root.
_FALLBACK_ID = 1000
_MAX_PATH = 1024


@dataclass(frozen=True)
class Request:
    name: str
    profile: Profile
    folder: Path
    workspace: Path | None = None
    source: Path | None = None
    domains: tuple[str, ...] = ()
    dns: str = DEFAULT_DNS
    image: str = DEFAULT_IMAGE
    proxy_image: str = DEFAULT_BASE
    uid: int = _FALLBACK_ID
    gid: int = _FALLBACK_ID


def _real_path(value: Any, place: Place) -> Path | None:
    """Links are followed now, so that what is judged is what is mounted."""
    if not (given := r.text(value, place)):
        return None
    if len(given) <= _MAX_PATH and given.isprintable():
        real = os.path.realpath(os.path.expanduser(given))
        # Docker trims the spaces, and would mount another folder.
        if real.isprintable() and real == real.strip():
            return Path(real)
    place.refuse(f"is over {_MAX_PATH} characters long, or leads to a name with an unprintable one", "Choose another.")
    return None


def _address(value: Any, place: Place) -> str | None:
    try:
        return (given := r.text(value, place)) and str(ipaddress.IPv4Address(given))
    except ValueError:
        place.refuse("is not an IPv4 address", f"Write it like {DEFAULT_DNS}.")
        return None


FIELDS: r.Fields = {
    "name": (r.text, None),
    "permissions": (permissions, []),
    "dir": (_real_path, None),
    "workspace": (_real_path, None),
    "source": (_real_path, None),
    "domains": (egress, None),
    "dns": (_address, DEFAULT_DNS),
    "base_image": (r.formed(IMAGE), DEFAULT_IMAGE),
    "proxy_base_image": (r.formed(IMAGE), DEFAULT_BASE),
}


def _check_mount(path: Path, place: Place, *, must_exist: bool = True) -> None:
    if reason := forbidden_reason(path):
        place.refuse(f"{path} cannot be mounted: {reason}", "Copy what the skill needs to a folder of its own.")
    elif not os.path.isdir(path) and (must_exist or os.path.lexists(path)):
        place.refuse(f"{path} is not a folder", "Create it, or correct the path.")


def _workspace(given: Path | None, folder: Path, profile: Profile, place: Place) -> Path | None:
    if given:
        _check_mount(given, place.at("skill_workspace"))
        if not profile.reads:
            place.at("skill_workspace").refuse(
                "could be read, and the skill has no fileRead", "Add that permission, or leave the folder out."
            )
        if given == folder:
            place.at("skill_dir").refuse("is the workspace itself", "Give the generated files a folder of their own.")
        return given
    if not profile.reads and not profile.writes:
        return None
    own = folder / OWN_WORKSPACE
    if os.path.islink(own):
        place.at("skill_dir").refuse(f"{own} is a link", "Remove it, and name the folder in skill_workspace.")
    else:
        _check_mount(own, place.at("skill_dir"), must_exist=False)
    return own


def _user(workspace: Path | None, profile: Profile, place: Place) -> tuple[int, int]:
    """The workspace's owner, so that the skill can use it and its files are not a stranger's."""
    uid, gid = os.geteuid(), os.getegid()
    if workspace and os.path.isdir(workspace):
        found = workspace.stat()
        uid, gid = found.st_uid, found.st_gid
        needed = 0o007 if profile.writes else 0o005
        if uid == 0 and found.st_mode & needed != needed:
            place.at("skill_workspace").warn(
                f"{workspace} is root's, and the sandbox's user ({_FALLBACK_ID}) cannot use it as granted",
                f"Give it to uid {_FALLBACK_ID} with chown.",
            )
    return uid or _FALLBACK_ID, gid or _FALLBACK_ID


def _check_network(domains: list[str] | None, profile: Profile, place: Place) -> None:
    if domains and not profile.network:
        place.refuse("is set, and the skill has no network", "Add that permission, or leave the domains out.")
    elif profile.network and domains == []:
        place.refuse("names no domain, and the skill has network", "Name some, or leave that permission out.")
    elif profile.network and not domains:
        place.warn(
            "is not set, so the skill reaches all that this machine does: its services and its LAN too",
            f"List the domains that it needs, or write {PUBLIC}.",
        )


def read_request(given: Mapping[str, Any], place: Place) -> Request | None:
    """Mistakes are reported under the names of the playbook's variables."""
    found = {
        key: r.read(reader, given.get(key), place.at(f"skill_{key}"), default)
        for key, (reader, default) in FIELDS.items()
    }
    if not found["name"] or not found["name"].isprintable():
        place.at("skill_name").refuse("is missing, or is not one line of text", "Pass -e skill_name=NAME.")
    if place.findings.problems:
        return None
    name, profile = ascii_name(found["name"], 40), tightest(found["permissions"])
    folder = found["dir"] or _real_path(f".openclaw/sandbox/{name}", place.at("skill_dir"))
    if not folder:
        return None
    warn_of_shell(profile, place.at("skill_permissions"))
    _check_network(found["domains"], profile, place.at("skill_domains"))
    workspace = _workspace(found["workspace"], folder, profile, place)
    if found["source"]:
        _check_mount(found["source"], place.at("skill_source"))
    if place.findings.problems:
        return None
    network = (tuple(found["domains"] or ()), found["dns"])
    images = (found["base_image"], found["proxy_base_image"])
    return Request(
        name, profile, folder, workspace, found["source"], *network, *images, *_user(workspace, profile, place)
    )
