"""OpenClaw's gateway-wide switches and wildcards, as paths between named agents."""

from __future__ import annotations

from fnmatch import fnmatchcase

from ...module_utils._core.config_keys import dig
from .._inventory.model import Data
from .draft import AGENTS, DEFAULTS, Draft, Kind, as_list, openclaw_id

# Past this, "everyone" is many more tokens and bindings than anyone meant.
MAX_FROM_WILDCARD = 30
_SEND = ("sessions_send", "group:sessions", "group:openclaw")


def _named(draft: Draft, path: tuple[str, ...], patterns: list[object]) -> list[str]:
    found: set[str] = set()
    for pattern in map(str, patterns):
        if "*" not in pattern:
            if (agent := openclaw_id(pattern)) not in draft.agents:
                draft.note(Kind.NOT_CARRIED, path, f"names {agent}, which is no agent")
            found.add(agent)
            continue
        matches = {agent for agent in draft.agents if fnmatchcase(agent, pattern.strip().lower())}
        if len(matches) > MAX_FROM_WILDCARD:
            draft.note(Kind.TIGHTENED, path, f"has a wildcard for over {MAX_FROM_WILDCARD} agents, which names none")
        else:
            draft.note(Kind.TIGHTENED, path, "had a wildcard, which now names today's agents and no later one")
            found |= matches
    return [agent for agent in draft.agents if agent in found]


def _could_send(policy: Data) -> bool:
    def covers(*keys: str) -> bool:
        patterns = [str(pattern).lower() for key in keys for pattern in as_list(policy.get(key))]
        return any(fnmatchcase(name, pattern) for pattern in patterns for name in _SEND)

    limited = policy.get("allow") or policy.get("profile") == "minimal"
    return not covers("deny") and (not limited or covers("allow", "alsoAllow"))


def _policies(draft: Draft, agent: str) -> list[Data]:
    own, general = dig(draft.config, *AGENTS, agent, "tools"), dig(draft.config, "tools")
    in_sandbox = {**dig(general, "sandbox", "tools"), **dig(own, "sandbox", "tools")}
    profile = {"profile": own.get("profile", general.get("profile"))}
    return [
        {"alsoAllow": general.get("alsoAllow"), **own, **profile},
        {**general, "profile": None},
        in_sandbox if draft.agents[agent]["sandbox"] else {},
    ]


def _talks(draft: Draft) -> None:
    path = ("tools", "agentToAgent")
    switch = draft.take(*path)
    enabled = dig(switch).get("enabled", bool(dig(switch).get("allow"))) is True
    members = _named(draft, (*path, "allow"), as_list(switch.get("allow")) or ["*"]) if enabled else []
    if switch is not None:
        draft.note(Kind.TRANSLATED, path, "is now talks_to, for the agents that could send")
    elif len(draft.agents) > 1:
        draft.note(Kind.TIGHTENED, path, "was not set, which can mean everyone. Only talks_to opens a path now")
    visible = draft.get("tools", "sessions", "visibility") in (None, "all")
    clamped = draft.get(*DEFAULTS, "sandbox", "sessionToolsVisibility") != "all"
    for agent, entry in draft.agents.items():
        own = (*AGENTS, agent, *path)
        if (wish := draft.take(*own)) is not None:
            draft.note(Kind.TRANSLATED, own, "is refused by OpenClaw, and is now talks_to")
            wanted = _named(draft, (*own, "allow"), as_list(dig(wish).get("allow")))
            closed = dig(wish).get("enabled") is False
            targets = [] if closed else [other for other in wanted if switch is None or other in members]
        else:
            held = clamped and entry["sandbox"] and entry["sandbox"]["mode"] == "all"
            targets = members if agent in members and visible and not held else []
        if (targets := [other for other in targets if other != agent]) and all(
            map(_could_send, _policies(draft, agent))
        ):
            entry["talks_to"] = targets
    if any("talks_to" in entry for entry in draft.agents.values()):
        text = "agents now send with ask_agent, not sessions_send: change prompts that name it. Nobody reads another's"
        draft.note(Kind.TO_DO, ("talks_to",), f"{text} history until you set reads")


def _spawns(draft: Draft) -> None:
    def allowed(level: tuple[str, ...]) -> list[str] | None:
        path = (*level, "subagents", "allowAgents")
        if (patterns := draft.take(*path)) is None:
            return None
        draft.note(Kind.TRANSLATED, path, "is now spawns")
        return _named(draft, path, as_list(patterns))

    general = allowed(DEFAULTS) or []
    for agent, entry in draft.agents.items():
        own = allowed((*AGENTS, agent))
        if others := [other for other in (general if own is None else own) if other != agent]:
            entry["spawns"] = others


def translate_paths(draft: Draft) -> None:
    _talks(draft)
    _spawns(draft)
