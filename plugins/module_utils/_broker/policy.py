"""Builds what Docker is sent from root's description. Pure.

The caller gives a container its name, its environment, OpenClaw's labels and a choice of its mounts. The rest of its
request is only compared, so a field that the comparison overlooks still does not reach Docker.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .names import LABEL, PINS, asked_mounts
from .wire import RefusalError

Data = dict[str, Any]
SESSION, BROWSER = "openclaw.sessionKey", "openclaw.sandboxBrowser"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,62}", re.ASCII)
_BIND = re.compile(r"(/[^:\0]*):(/[^:]*)(?::((?:ro|rw|z|Z)(?:,[zZ])?))?")
# What Docker's client sends when no option asks for anything.
_UNASKED: Data = {
    "MemorySwappiness": -1,
    "RestartPolicy": {"Name": "no", "MaximumRetryCount": 0},
    "LogConfig": {"Type": "", "Config": {}},
}
_CALLERS_OWN = {"Env", "Labels", "Binds", "AttachStdout", "AttachStderr", "ConsoleSize", "NetworkingConfig"}
_OF_A_COMMAND = {"AttachStdin": bool, "AttachStdout": bool, "AttachStderr": bool, "Tty": bool, "WorkingDir": str}


class Mount(NamedTuple):
    source: str
    target: str
    read_only: bool


def _typed(body: Data, key: str, kind: type) -> Any:
    found = body.get(key) or kind()
    if not isinstance(found, kind):
        raise RefusalError(f"{key} is malformed", 400)
    return found


def _texts(body: Data, key: str) -> list[str]:
    if not all(isinstance(one, str) for one in _typed(body, key, list)):
        raise RefusalError(f"{key} is malformed", 400)
    return list(body.get(key) or [])


def _same(asked: Any, described: Any) -> bool:
    if isinstance(asked, list) and isinstance(described, list):
        return len(asked) == len(described) and all(one in asked for one in described)
    return bool((asked or None) == (described or None))


def differences(asked: Data, described: Data) -> list[str]:
    found = []
    for key in sorted((asked.keys() | described.keys()) - _CALLERS_OWN):
        value = asked.get(key)
        if key == "HostConfig" and key in described:
            found += differences(_typed(asked, key, dict), described[key])
        # An empty list of these two takes Docker's own away.
        elif (key in ("MaskedPaths", "ReadonlyPaths") and value is not None) or not _same(
            None if value == _UNASKED.get(key) else value, described.get(key)
        ):
            found.append(key)
    return found


def mount_of(bind: str) -> Mount:
    if not (found := _BIND.fullmatch(bind)):
        raise RefusalError(f"the mount {bind} is a volume, or has an option other than ro, rw and z")
    return Mount(found[1].rstrip("/"), found[2].rstrip("/"), (found[3] or "").startswith("ro"))


def mounts_of(container: Data) -> list[Mount]:
    """Of a container as Docker shows it, with the sources that were asked for."""
    binds = (one for one in asked_mounts(container) if one["Type"] == "bind")
    return [Mount(one["Source"], one["Destination"], not one["RW"]) for one in binds]


def _offers(offer: Data, mount: Mount, session: str) -> bool:
    """OpenClaw names a session's own folders by a digest of its key."""
    found = re.fullmatch(offer["source"], mount.source)
    digest = hashlib.sha256(session.encode(errors="replace")).hexdigest()
    fits = offer["target"] == mount.target and (mount.read_only or not offer["read_only"])
    return bool(fits and found and digest.startswith(found.groupdict().get("digest") or ""))


def sandbox_for(description: Data, labels: Mapping[str, str], mounts: list[Mount]) -> Data:
    """The plan lets agents share a sandbox only if they mount the same, so any of them describes it."""
    session = labels.get(SESSION, "")
    candidates = (
        one
        for one in description["sandboxes"]
        if one["browser"] == (BROWSER in labels)
        and (one["shared"] if session == "shared" else session.startswith(f"agent:{one['agent']}:"))
    )
    if not (sandbox := next(candidates, None)):
        raise RefusalError(f"no such {'browser' if BROWSER in labels else 'sandbox'} is described for {session}")
    for mount in mounts:
        if not any(_offers(offer, mount, session) for offer in sandbox["mounts"]):
            access = "read-only" if mount.read_only else "writable"
            raise RefusalError(f"{sandbox['agent']} may not mount {mount.source} at {mount.target}, {access}")
    return dict(sandbox)


def with_pins(body: Data, mounts: list[Mount], token: str) -> Data:
    """Unlike Binds, Mounts fail if their source is gone, so the container starts only while it is pinned."""
    pins = [
        {"Type": "bind", "Source": f"{PINS}/{token}-{index}", "Target": one.target, "ReadOnly": one.read_only}
        for index, one in enumerate(mounts)
    ]
    labels = {**body["Labels"], LABEL: json.dumps({one.target: one.source for one in mounts})}
    return {**body, "Labels": labels, "HostConfig": {**body["HostConfig"], "Mounts": pins}}


def container(description: Data, name: str, asked: Data) -> tuple[Data, list[Mount]]:
    """The body that makes it, still without its mounts."""
    labels = _typed(asked, "Labels", dict)
    if not all(key.startswith("openclaw.") and isinstance(value, str) for key, value in labels.items()):
        raise RefusalError("it has a label that is not OpenClaw's")
    mounts = [mount_of(bind) for bind in _texts(_typed(asked, "HostConfig", dict), "Binds")]
    if len({one.target for one in mounts}) < len(mounts):
        raise RefusalError("it has two mounts at one place")
    sandbox = sandbox_for(description, labels, mounts)
    if not (_NAME.fullmatch(name) and name.startswith(sandbox["prefix"])):
        raise RefusalError(f"its name is malformed, or does not start with {sandbox['prefix']}")
    differing = differences(asked, sandbox["body"])
    for network, settings in _typed(_typed(asked, "NetworkingConfig", dict), "EndpointsConfig", dict).items():
        own = network == sandbox["body"]["HostConfig"]["NetworkMode"] and isinstance(settings, dict)
        differing += [] if own and not any(settings.values()) else ["NetworkingConfig"]
    if differing:
        raise RefusalError(f"it differs from the description of {sandbox['agent']} in {', '.join(differing)}")
    # Revoking finds a sandbox by this label.
    return {**sandbox["body"], "Env": _texts(asked, "Env"), "Labels": {**labels, "openclaw.sandbox": "1"}}, mounts


def command(asked: Data) -> Data:
    """A command runs as the container's user, and with its privileges."""
    built = {key: _typed(asked, key, kind) for key, kind in _OF_A_COMMAND.items()}
    built |= {"Cmd": _texts(asked, "Cmd"), "Env": _texts(asked, "Env")}
    if differing := differences(asked, built):
        raise RefusalError(f"a command may not set {', '.join(differing)}")
    return built
