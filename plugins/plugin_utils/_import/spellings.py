"""Older and mistaken spellings, rewritten as OpenClaw's current ones, so that later steps know one form."""

from __future__ import annotations

from ...module_utils._core.config_diff import KeyPath
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import AGENT_ID
from .._inventory.model import Data
from .._inventory.settings import MAX_AGENTS
from .draft import AGENTS, DEFAULTS, Draft, ImportRefusedError, Kind, openclaw_id
from .source import merged

_CHANNELS = ("discord", "googlechat", "imessage", "msteams", "signal", "slack", "telegram", "whatsapp")
_SEARCHES = {"brave": "brave", "gemini": "google", "grok": "xai", "kimi": "moonshot", "perplexity": "perplexity"}
_MOVED = {
    **{channel: f"channels.{channel}" for channel in _CHANNELS},
    "mappings": "bindings",
    "routing.bindings": "bindings",
    "agentToAgent": "tools.agentToAgent",
    "agent": "agents.defaults",
    "defaultModel": "agents.defaults.model",
    "memorySearch": "memory.search",
    "agents.defaults.memorySearch": "memory.search",
    "messages.tts": "tts",
    "tools.web.search.apiKey": "plugins.entries.brave.config.webSearch.apiKey",
    **{f"tools.web.search.{name}": f"plugins.entries.{plugin}.config.webSearch" for name, plugin in _SEARCHES.items()},
    # OpenClaw's setup wizard wrote this list, so few older configs could be imported without it.
    "gateway.nodes.denyCommands": "gateway.nodes.commands.deny",
}
_BOOKKEEPING: tuple[KeyPath, ...] = (("$schema",), ("wizard",))


def _rename(draft: Draft, old: KeyPath, new: KeyPath) -> None:
    if draft.get(*old) is not None:
        value, current = draft.take(*old), draft.get(*new)
        draft.put(new, value if current is None else merged(value, current))
        both = "" if current is None else ", whose own values win"
        draft.note(Kind.TRANSLATED, old, f"is now {'.'.join(new).removeprefix('.'.join(old[:-1]) + '.')}{both}")


def _listed_agents(draft: Draft) -> list[tuple[object, Data]]:
    listed, entries = draft.take("agents", "list") or [], draft.take(*AGENTS) or {}
    if listed and entries:
        raise ImportRefusedError("The config has both agents.list and agents.entries. Keep one.")
    if not isinstance(listed, list) or not all(isinstance(entry, dict) and entry.get("id") for entry in listed):
        raise ImportRefusedError("agents.list must be a list of objects that each have an id. Correct it.")
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise ImportRefusedError("agents.entries must be an object of objects. Correct it.")
    if listed:
        draft.note(Kind.TRANSLATED, ("agents", "list"), "is now openclaw_agents; this report calls it agents.entries")
    return [(entry.pop("id"), entry) for entry in listed] or list(entries.items())


def _roster(draft: Draft) -> None:
    entries: dict[str, Data] = {}
    for name, entry in _listed_agents(draft) or [("main", {})]:
        agent = openclaw_id(name)
        if "${" in str(name) or not AGENT_ID.matches(agent):
            raise ImportRefusedError(
                f"Agent number {len(entries) + 1} could not keep its id, which holds a variable or starts with _. "
                "Write a plain id."
            )
        if agent in entries:
            raise ImportRefusedError(f"To OpenClaw, two agents have the id {agent}. Rename one.")
        if agent != name:
            draft.note(Kind.TRANSLATED, (*AGENTS, agent, "id"), "is now written as OpenClaw reads it")
        entries[agent] = entry
    if len(entries) > MAX_AGENTS:
        raise ImportRefusedError(f"The config has more than {MAX_AGENTS} agents. Split it.")
    draft.put(AGENTS, entries)
    draft.agents = {agent: {} for agent in entries}
    marked = [agent for agent, entry in entries.items() if entry.get("default") is True]
    if len(entries) == 1 or draft.get("agents", "ownership") != "explicit":
        draft.owner = (marked or list(entries))[0]


def _agent_keys(draft: Draft, path: KeyPath) -> None:
    _rename(draft, (*path, "memorySearch"), (*path, "memory", "search"))
    if isinstance(per_session := draft.get(*path, "sandbox", "perSession"), bool):
        dig(draft.config, *path, "sandbox").setdefault("scope", "session" if per_session else "shared")
        draft.take(*path, "sandbox", "perSession")
        draft.note(Kind.TRANSLATED, (*path, "sandbox", "perSession"), "is now scope")


def _tool_names(draft: Draft, path: KeyPath) -> None:
    for policy in ((*path, "tools"), (*path, "tools", "sandbox", "tools")):
        for key in ("allow", "alsoAllow", "deny"):
            if isinstance(tools := draft.get(*policy, key), list) and "image" in tools:
                draft.note(Kind.TRANSLATED, (*policy, key, str(tools.index("image"))), "image is now view_image")
                tools[:] = ["view_image" if tool == "image" else tool for tool in tools]


def _policies(draft: Draft, path: KeyPath) -> None:
    if path[1] in ("discord", "slack"):
        _rename(draft, (*path, "dm", "policy"), (*path, "dmPolicy"))
        _rename(draft, (*path, "dm", "allowFrom"), (*path, "allowFrom"))
    for key in ("dmPolicy", "groupPolicy"):
        if draft.get(*path, key) == "deny":
            draft.put((*path, key), "disabled")
            draft.note(Kind.TRANSLATED, (*path, key), '"deny" is now "disabled"')


def _binding_channels(draft: Draft) -> None:
    for index, binding in enumerate(draft.config.get("bindings", [])):
        match = dig(binding, "match")
        if isinstance(given := match.get("channel"), str) and given != given.strip().lower():
            match["channel"] = given.strip().lower()
            draft.note(Kind.TRANSLATED, ("bindings", str(index)), "now names its channel as OpenClaw reads it")
        if given and str(match["channel"]) not in (*dig(draft.config, "channels"), "webchat"):
            draft.note(Kind.TO_DO, ("bindings", str(index)), "names a channel that the config does not set up")


def respell(draft: Draft) -> None:
    for section in ("agents", "channels", "gateway", "tools"):
        if not isinstance(draft.config.get(section, {}), dict):
            raise ImportRefusedError(f"{section} must be an object. Correct it.")
    for old, new in _MOVED.items():
        _rename(draft, tuple(old.split(".")), tuple(new.split(".")))
    if not isinstance(draft.config.get("bindings", []), list):
        raise ImportRefusedError("bindings must be a list. Correct it.")
    _binding_channels(draft)
    for name in [name for name in dig(draft.config, "env") if name not in ("vars", "shellEnv")]:
        _rename(draft, ("env", name), ("env", "vars", name))
    # These marks decide how other keys are read. Without one, agents.defaults.models forbids every other model.
    records = [("meta", key) for key in dig(draft.config, "meta") if key != "migrations"]
    for path in (*_BOOKKEEPING, *records):
        if draft.take(*path) is not None:
            draft.note(Kind.NOT_CARRIED, path, "is a record that OpenClaw or an editor keeps, not a setting")
    _roster(draft)
    agents = [(*AGENTS, agent) for agent in draft.agents]
    for path in (DEFAULTS, *agents):
        _agent_keys(draft, path)
    for path in ((), *agents):
        _tool_names(draft, path)
    for channel in list(dig(draft.config, "channels")):
        _policies(draft, ("channels", channel))
        for account in list(dig(draft.config, "channels", channel, "accounts")):
            _policies(draft, ("channels", channel, "accounts", account))
