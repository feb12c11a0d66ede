"""Each agent's sandbox as OpenClaw resolved it, in our keys. Its defaults differ from ours."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.config_keys import dig
from .._inventory.agent_schema import SANDBOX, mount
from .._inventory.model import Data
from .draft import AGENTS, DEFAULTS, Draft, Kind, as_list, as_read
from .secrets import as_literal
from .workspaces import absolute

# OpenClaw's keys, and ours.
_KEYS = {
    ("mode",): "mode",
    ("scope",): "scope",
    ("workspaceAccess",): "workspace_access",
    ("docker", "memory"): "memory",
    ("docker", "cpus"): "cpus",
    ("docker", "pidsLimit"): "pids",
    ("browser", "enabled"): "browser",
}
_LIMITS = {"memory": "1g", "cpus": "1", "pids": "512"}


def _mounts(draft: Draft, level: tuple[str, ...]) -> list[str]:
    path, mounts = (*level, "sandbox", "docker", "binds"), []
    for index, bind in enumerate(as_list(draft.take(*path))):
        source, *rest = str(bind).split(":")
        # Docker's default is the opposite of ours.
        if found := as_read(mount, ":".join([absolute(draft, source), *rest, *(["rw"] if len(rest) == 1 else [])])):
            mounts.append(found)
            draft.note(Kind.TRANSLATED, (*path, str(index)), "is now in sandbox.mounts of each sandbox that had it")
        else:
            draft.note(Kind.NOT_CARRIED, (*path, str(index)), "is not a plain /host/folder:/sandbox/folder")
    return mounts


def _variables(draft: Draft, level: tuple[str, ...]) -> Data:
    path, found = (*level, "sandbox", "docker", "env"), {}
    for name, value in list(dig(draft.config, *path).items()):
        is_known = (literal := as_literal(draft, value)) is not None
        if is_known and as_read(SANDBOX["env"][0], {name: literal}) == {name: literal}:
            found[name] = literal
            draft.take(*path, name)
            draft.note(Kind.TRANSLATED, (*path, name), "is now in sandbox.env of each sandbox that had it")
    return found


def _level(draft: Draft, level: tuple[str, ...]) -> Data:
    found: dict[str, Any] = {}
    given = draft.get(*level, "sandbox")
    for keys, ours in _KEYS.items():
        value = draft.move((*level, "sandbox", *keys), SANDBOX[ours][0], f"sandbox.{ours} of each agent that had it")
        if value is not None:
            found[ours] = f"{value}m" if ours == "memory" else value
    # What cannot be read may have meant a sandbox.
    if dig(given).get("mode") is not None or (given and not isinstance(given, dict)):
        found["mode"] = "all"
    return {**found, "mounts": _mounts(draft, level)}


def translate_sandboxes(draft: Draft) -> None:
    general = _level(draft, DEFAULTS)
    scopes = [general.get("scope"), *(draft.get(*AGENTS, agent, "sandbox", "scope") for agent in draft.agents)]
    # A sandbox that agents share has only the gateway's variables, and no key of ours sets those.
    inherited = {} if "shared" in scopes else _variables(draft, DEFAULTS)
    for agent, entry in draft.agents.items():
        path = (*AGENTS, agent, "sandbox")
        own = _level(draft, path[:-1])
        sandbox = {"mode": "off", "workspace_access": "none", **general, **own}
        if sandbox["mode"] != "all":
            draft.note(Kind.OPEN, path, "is off or non-main, so such an agent is as good as root on the host")
        if sandbox["mode"] == "off":
            entry["sandbox"] = False
            continue
        sandbox["mounts"] = general["mounts"] + own["mounts"]
        if sandbox.get("scope") != "shared":
            variables = _variables(draft, path[:-1])
            left = dig(draft.config, *path, "docker", "env")
            sandbox["env"] = {name: value for name, value in inherited.items() if name not in left} | variables
        entry["sandbox"] = {key: value for key, value in sandbox.items() if value not in ([], {})}
        if sandbox.get("browser"):
            draft.note(Kind.TIGHTENED, (), f"{agent} gets our browser, which reaches only its sandbox.egress")
        limits = "".join(f", {key} {default}" for key, default in _LIMITS.items() if key not in sandbox)
        draft.note(Kind.TIGHTENED, (), f"{agent}'s sandbox gets our image, no internet{limits}")
    for agent in draft.agents:
        if draft.take(*(ignored := (*AGENTS, agent, "sandbox", "sessionToolsVisibility"))) is not None:
            draft.note(Kind.NOT_CARRIED, ignored, "is ignored by OpenClaw. Use talks_to and reads")
