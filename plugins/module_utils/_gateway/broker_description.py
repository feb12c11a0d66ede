"""Each sandbox and browser of a config, as Docker's client would ask for it on OpenClaw's behalf. Pure."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from .._broker.policy import mount_of
from .._broker.wire import RefusalError
from .._core.config_keys import dig
from .._core.errors import HostError
from .._system.host import Account

Data = dict[str, Any]
_DOCKER: Data = {
    "image": "openclaw-sandbox:bookworm-slim",
    "containerPrefix": "openclaw-sbx-",
    "workdir": "/workspace",
    "readOnlyRoot": True,
    "tmpfs": ["/tmp", "/var/tmp", "/run"],
    "network": "none",
    "capDrop": ["ALL"],
}
_BROWSER: Data = {
    "image": "openclaw-sandbox-browser:bookworm-slim",
    "containerPrefix": "openclaw-sbx-browser-",
    "network": "openclaw-sandbox-browser",
    "cdpPort": 9222,
    "noVncPort": 6080,
    "noVncEnabled": True,
}
_UNSUPPORTED = {
    "gpus": "its driver's hook runs as root with the container's environment",
    "seccompProfile": "Docker's client reads that file as the gateway's user",
}
_SESSION_FOLDER = r"/[a-z]+-(?P<digest>[0-9a-f]{8}|[0-9a-f]{32})"
_SKILLS, _COPIED_SKILLS = ("/skills", "/.agents/skills"), "/.openclaw/sandbox-skills/skills"
# OpenClaw cuts a longer prefix short, to keep a name within 63 characters.
_WHOLE_PREFIX, _CUT_PREFIX = 21, 7


class UndescribableError(HostError):
    remedy = "Change that in its config, or set openclaw_docker to full."

    def __init__(self, agent: str, cause: Exception) -> None:
        self.obstacle = f"cannot make the sandbox of {agent}: {cause}"
        super().__init__(f"The broker {self.obstacle}. {self.remedy}")


def _bytes(size: object) -> int:
    if size in (None, "", -1, "-1"):
        return int(str(size or 0))
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgtp]?)i?b?", str(size).strip().lower())):
        raise ValueError(f"{size} is no size")
    return int(Fraction(found[1]) * 1024 ** " kmgtp".index(found[2] or " "))


def _ulimit(name: str, given: object) -> Data:
    values = [given[key] for key in ("soft", "hard") if key in given] if isinstance(given, dict) else [given]
    numbers = [int(part) for value in values for part in str(value).split(":")]
    return {"Name": name, "Soft": numbers[0], "Hard": numbers[-1]}


def _body(docker: Data) -> Data:
    profile = [f"apparmor={docker['apparmorProfile']}"] if docker.get("apparmorProfile") else []
    limits = {
        "Init": True,
        "ReadonlyRootfs": docker["readOnlyRoot"],
        "Tmpfs": dict(entry.partition(":")[::2] for entry in docker["tmpfs"]),
        "NetworkMode": docker["network"],
        "CapDrop": docker["capDrop"],
        "SecurityOpt": ["no-new-privileges", *profile],
        "Dns": docker.get("dns"),
        "ExtraHosts": docker.get("extraHosts"),
        "PidsLimit": max(docker.get("pidsLimit", 0), 0),
        "Memory": _bytes(docker.get("memory")),
        "MemorySwap": _bytes(docker.get("memorySwap")),
        "NanoCpus": int(Fraction(str(docker.get("cpus", 0))) * 10**9),
        "Ulimits": [_ulimit(*limit) for limit in docker["ulimits"].items() if limit[1] not in ("", {})],
    }
    return {"Image": docker["image"], "User": docker["user"], "HostConfig": {k: v for k, v in limits.items() if v}}


def _folder(path: str, user: Account) -> str:
    return re.escape(posixpath.normpath(user.home + path[1:] if path.startswith("~") else path))


def _managed_mounts(agent: str, workspace: str, sandbox: Data, workdir: str, user: Account) -> list[tuple[str, ...]]:
    """Patterns of sources, each with its target and `ro` or `rw`."""
    state, access = _folder("~/.openclaw", user), sandbox.get("workspaceAccess", "none")
    root = _folder(sandbox.get("workspaceRoot", "~/.openclaw/sandboxes"), user)
    own = f"{root}(?:{_SESSION_FOLDER})?" if sandbox.get("scope") == "shared" else root + _SESSION_FOLDER
    found: list[tuple[str, ...]] = [
        (own, workdir, "rw" if access == "none" else "ro"),
        (f"{state}/attachments/subagents/{re.escape(agent)}/[0-9a-f]+", "/openclaw/attachments", "ro"),
    ]
    if access == "none":
        return [*found, *((own + re.escape(below), workdir + below, "ro") for below in _SKILLS)]
    # OpenClaw lowers rw to ro for a guest's session.
    found.append((workspace, "/agent", "ro"))
    if access == "rw":
        copies = f"{state}/sandbox/skills-workspaces{_SESSION_FOLDER}{re.escape(_COPIED_SKILLS)}"
        found += [(workspace, workdir, "rw"), (copies, workdir + _COPIED_SKILLS, "ro")]
        found += [(workspace + re.escape(below), workdir + below, "ro") for below in _SKILLS]
    return found


def _resolved(levels: list[Data], part: str, defaults: Data) -> Data:
    """The agent's keys replace the general ones, but for those that OpenClaw adds up."""
    layers = [dig(level, part) for level in levels]
    merged = {key: value for layer in (defaults, *layers) for key, value in layer.items()}
    if "binds" in merged:
        merged["binds"] = [bind for layer in layers for bind in layer.get("binds", [])]
    return {**merged, "ulimits": {name: limit for layer in layers for name, limit in dig(layer, "ulimits").items()}}


def _containers(agent: str, entry: Data, general: Data, user: Account) -> Iterator[Data]:
    sandbox = {**general, **dig(entry, "sandbox")}
    if sandbox.get("mode", "off") == "off" or sandbox.get("backend", "docker") != "docker":
        return
    shared = sandbox.get("scope") == "shared"
    levels = [general] if shared else [general, dig(entry, "sandbox")]
    docker = _resolved(levels, "docker", {**_DOCKER, "user": f"{user.uid}:{user.gid}"})
    browser = _resolved(levels, "browser", _BROWSER)
    for key in (key for key in _UNSUPPORTED if docker.get(key)):
        raise ValueError(f"it has sandbox.docker.{key}, and {_UNSUPPORTED[key]}")
    if not entry.get("workspace"):
        raise ValueError("its entry names no workspace")
    workdir = docker["workdir"].rstrip("/")
    managed = _managed_mounts(agent, _folder(entry["workspace"], user), sandbox, workdir, user)

    def described(settings: Data, body: Data, *, is_browser: bool) -> Data:
        mounts = [{"source": source, "target": target, "read_only": mode == "ro"} for source, target, mode in managed]
        mounts += [
            {**one._asdict(), "source": re.escape(one.source)} for one in map(mount_of, settings.get("binds", []))
        ]
        prefix = settings["containerPrefix"]
        prefix = prefix if len(prefix) <= _WHOLE_PREFIX else prefix[:_CUT_PREFIX]
        return {
            "agent": agent,
            "shared": shared,
            "browser": is_browser,
            "prefix": prefix,
            "mounts": mounts,
            "body": body,
        }

    body = {**_body(docker), "WorkingDir": docker["workdir"], "Cmd": ["sleep", "infinity"]}
    yield described(docker, body, is_browser=False)
    if browser.get("enabled"):
        docker |= {key: browser[key] for key in ("image", "network", "containerPrefix", "binds") if key in browser}
        watched = browser["noVncEnabled"] and not browser.get("headless")
        ports = [f"{browser[key]}/tcp" for key in ("cdpPort", "noVncPort")[: 1 + watched]]
        body = {**_body(docker), "ExposedPorts": {port: {} for port in ports}}
        body["HostConfig"]["PortBindings"] = {port: [{"HostIp": "127.0.0.1", "HostPort": ""}] for port in ports}
        yield described(docker, body, is_browser=True)


def describe(config: Data, user: Account) -> Data:
    """`config` must be the planned one. The gateway's user can change the one on disk."""
    general, sandboxes = dig(config, "agents", "defaults", "sandbox"), []
    for agent, entry in sorted(dig(config, "agents", "entries").items()):
        try:
            sandboxes += list(_containers(agent, dig(entry), general, user))
        except (RefusalError, ValueError, TypeError, AttributeError) as error:
            raise UndescribableError(agent, error) from error
    return {"sandboxes": sandboxes}
