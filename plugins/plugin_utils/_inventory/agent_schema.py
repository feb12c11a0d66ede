"""One entry of openclaw_agents."""

from __future__ import annotations

import posixpath
from typing import Any

from ...module_utils._core.egress_rules import PUBLIC, parse_destination
from ...module_utils._core.errors import HostError
from ...module_utils._core.names import HOST_ADDRESS, IMAGE, PACKAGE, PATH, PUBLIC_KEY, USER_NAME, Form
from ...module_utils._sandbox.image_recipe import MAX_STEP, NPM_PACKAGE, PIP_PACKAGE
from .._channels.registry import CHANNELS
from . import readers as r
from .budget_schema import budget
from .credential_schema import credentials
from .files_schema import files
from .job_schema import jobs
from .mcp_schema import env, mcp
from .permissions import permissions
from .problems import Place
from .tool_schema import agent_tools

MODEL = Form(r"[\w.-]+/[\w./:@+-]+", "provider/model, such as anthropic/claude-sonnet-5")
SHARE = Form(r"[a-z0-9][a-z0-9_-]{0,63}(:r[ow])?", "a short lower-case name, with :rw to allow writing")
MAX_STEPS = 50
MOUNT = Form(r"/[\w./@+-]*:/[\w./@+-]*(:r[ow])?", "/host/folder:/sandbox/folder, with :rw to allow writing")
INSTALL_ADVICE = (
    "Sandboxes run as the gateway's user. To install things, list them in sandbox.packages or set sandbox.installs."
)

public_key = r.formed(PUBLIC_KEY, lambda line: " ".join(line.split()[:2]))
path = r.formed(PATH, lambda found: found.rstrip("/"))
port = r.number(1, 65535)


def model(value: Any, place: Place) -> dict[str, Any] | None:
    fields: r.Fields = {"primary": (r.formed(MODEL), None), "fallbacks": (r.list_of(r.formed(MODEL)), [])}
    if isinstance(value, dict):
        found: dict[str, Any] | None = r.record(fields, required=("primary",))(value, place)
        return found
    primary = r.formed(MODEL)(value, place)
    return {"primary": primary, "fallbacks": []} if primary else None


def mount(value: Any, place: Place) -> str | None:
    found = r.formed(MOUNT)(value, place)
    if not found:
        return None
    source, target, *mode = found.split(":")
    return ":".join([normal_path(source), normal_path(target), *(mode or ["ro"])])


def normal_path(found: str) -> str:
    return posixpath.normpath("/" + found.lstrip("/"))


def _destination(value: Any, place: Place) -> str | None:
    if not (entry := r.text(value, place)) or entry.lower() in ("none", PUBLIC):
        return entry and entry.lower()
    try:
        return str(parse_destination(entry))
    except HostError as error:
        place.refuse(str(error).rstrip("."), "Name a domain, with no path or address. For all of them, write public.")
        return None


def egress(value: Any, place: Place) -> list[str]:
    entries = [] if value is False else r.list_of(_destination)(value, place) or []
    if len(entries) > 1 and (word := next((found for found in entries if found in ("none", PUBLIC)), None)):
        place.refuse(f"holds {word} beside other entries", "Keep either that word or the domains.")
    return [entry for entry in entries if entry != "none"]


_PACKAGES: r.Fields = {
    kind: (r.list_of(r.formed(form)), [])
    for kind, form in {"apt": PACKAGE, "pip": PIP_PACKAGE, "npm": NPM_PACKAGE}.items()
}


def _packages(value: Any, place: Place) -> Any:
    if isinstance(value, dict):
        return r.record(_PACKAGES)(value, place)
    return {**r.defaults(_PACKAGES), "apt": _PACKAGES["apt"][0](value, place) or []}


def _steps(value: Any, place: Place) -> list[str]:
    """Unlike other lists' items, these hold spaces and may repeat."""
    given = value if isinstance(value, list) else [value]
    steps = [found for index, step in enumerate(given) if (found := r.read(r.text, step, place.at(index)))]
    if len(steps) > MAX_STEPS or any(len(step) > MAX_STEP or "\0" in step for step in steps):
        place.refuse(f"must be at most {MAX_STEPS} commands of {MAX_STEP} characters", "Put the rest in sandbox.image.")
        return []
    return steps


def _image(value: Any, place: Place) -> Any:
    return value if value is False else r.formed(IMAGE)(value, place)


def _share(value: Any, place: Place) -> str | None:
    found: str | None = r.formed(SHARE)(value, place)
    return found and (found if ":" in found else f"{found}:ro")


SANDBOX: r.Fields = {
    "mode": (r.choice("all", "non-main", "off"), "all"),
    "scope": (r.choice("agent", "session", "shared"), "agent"),
    "workspace_access": (r.choice("rw", "ro", "none"), "rw"),
    "memory": (r.mebibytes, 1024),
    "cpus": (r.number(0.01, 1024, whole=False), 1),
    "pids": (r.number(16, 1_000_000), 512),
    "packages": (_packages, r.defaults(_PACKAGES)),
    "steps": (_steps, []),
    "image": (_image, False),
    "installs": (r.boolean, False),
    "browser": (r.boolean, False),
    "mounts": (r.list_of(mount), []),
    "shares": (r.list_of(_share), []),
    "egress": (egress, []),
    "env": (env, {}),
    "credentials": (credentials, {}),
    "permissions": (permissions, None),
}
_SANDBOX_HINTS = {
    "user": INSTALL_ADVICE,
    "docker": "Its keys go one level up here: memory, cpus, pids, image, packages, mounts.",
    "binds": "Did you mean mounts?",
    "network": "Each agent gets a network of its own. To let it out, set sandbox.egress or vps.",
    "setupCommand": "Did you mean steps?",
    **{kind: f"Write it as packages: {{{kind}: [...]}}." for kind in _PACKAGES},
}


def sandbox(value: Any, place: Place) -> dict[str, Any]:
    """Only the keys that were given, as the rest may come from the gateway's default."""
    if not isinstance(value, dict | list):
        value = {"mode": "off" if r.boolean(value, place) is False else "all"}
    fields = {key: (reader, None) for key, (reader, _default) in SANDBOX.items()}
    found = r.record(fields, hints=_SANDBOX_HINTS)(value, place) or {}
    return {key: given for key, given in found.items() if given is not None}


_FOREIGN_VPS: r.Fields = {
    "address": (r.formed(HOST_ADDRESS), None),
    "port": (port, 22022),
    "user": (r.formed(USER_NAME), None),
    "host_key": (public_key, None),
    "workspace": (path, "/workspace"),
}


def vps(value: Any, place: Place) -> Any:
    if isinstance(value, dict):
        return r.record(_FOREIGN_VPS, required=("address", "user", "host_key"))(value, place)
    return None if value is False else r.text(value, place)


def agent_names(value: Any, place: Place) -> Any:
    # Names in any script may hold spaces, so a lone string is one name, or several with commas.
    return r.list_of(r.text)(value.split(",") if isinstance(value, str) else value, place)


AGENT: r.Fields = {
    "sandbox": (sandbox, None),
    "model": (model, None),
    "identity": (r.record(dict.fromkeys(("name", "emoji", "theme", "avatar"), (r.text, None))), {}),
    "soul": (r.text, None),
    "workspace": (path, None),
    "files": (files, None),
    "jobs": (jobs, {}),
    "budget": (budget, {}),
    "web": (r.boolean, False),
    "mcp": (mcp, {}),
    "tools": (agent_tools, {}),
    "vps": (vps, None),
    "gateway_bridge": (r.boolean, False),
    "talks_to": (agent_names, []),
    "trusts": (agent_names, []),
    "reads": (agent_names, []),
    "spawns": (agent_names, []),
    "renamed_from": (r.text, None),
    "config": (r.any_mapping, {}),
}
agent = r.record({**AGENT, **{name: (channel.entry, None) for name, channel in CHANNELS.items()}})
