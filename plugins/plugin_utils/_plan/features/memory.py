"""Searching an agent's own memory, by its words unless the inventory names an embedding model."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.agent_entries import merge_patch
from ....module_utils._core.config_keys import dig, given
from ....module_utils._core.names import PLUGIN_ID
from ..._inventory.model import Agent, Data, Member
from ..._inventory.plugin_needs import is_off
from ..feature import Feature
from ..tool_guards import whole_set
from ..tool_set import tool_set

TOOL = "memory_search"
_PLUGIN = "memory-core"
# What OpenClaw embeds with when no provider is named.
_IMPLIED = "openai"
_ASK_FOR_EMBEDDING = {"provider", "model", "remote", "fallback", "multimodal", "outputDimensionality"}


def _search(level: Data) -> Data:
    return dig(level, "memory", "search")


def _settings(config: Data, agent: Agent) -> Data:
    general, own = _search(config), _search(dig(config, "agents", "entries", agent.id))
    # OpenClaw adds these up.
    paths = [path for level in (general, own) if isinstance(found := level.get("extraPaths"), list) for path in found]
    return {**general, **own, "extraPaths": paths}


def _is_built_in(config: Data) -> bool:
    return dig(config, "plugins", "slots").get("memory") in (None, _PLUGIN)


def _keys(gateway: Member) -> Data:
    if not (named := gateway.settings["openclaw_embeddings"]):
        return {}
    provider, _slash, model = named.partition("/")
    return {"memory": {"search": {"provider": "gemini" if provider == "google" else provider, "model": model}}}


def _suggested(gateway: Member) -> Data:
    raw = gateway.settings["openclaw_config"]
    if not _is_built_in(raw):
        return {}
    keeps_home = not gateway.settings["openclaw_embeddings"] and _ASK_FOR_EMBEDDING.isdisjoint(_search(raw))
    entries = {}
    for agent in gateway.agents:
        asks = keeps_home and not _ASK_FOR_EMBEDDING.isdisjoint(_search(agent.config))
        # OpenClaw would index its conversations too, for a recall that it refuses a sandbox anyway.
        forgets = agent.sandbox["mode"] == "all" and "rememberAcrossConversations" not in _search(raw)
        if search := given(provider=_IMPLIED if asks else None, rememberAcrossConversations=False if forgets else None):
            entries[agent.id] = {"memory": {"search": search}}
    return given(memory={"search": {"provider": "none"}} if keeps_home else None, agents=given(entries=entries))


def _beyond_own_files(settings: Data) -> list[str]:
    sources = settings.get("sources")
    return [
        *(str(dig(path).get("path", path)) for path in settings["extraPaths"]),
        *(["its conversations"] if isinstance(sources, list) and "sessions" in sources else []),
    ]


def _policies(value: object, *, is_about_tools: bool) -> Iterator[Data]:
    for key, inner in dig(value).items():
        within = is_about_tools or key in ("tools", "toolsBySender")
        if within and not dig(inner).keys().isdisjoint(("allow", "deny")):
            yield inner
        yield from _policies(inner, is_about_tools=within)


def _leaves_only_search(level: Data) -> bool:
    """Whether a policy for some sender, room or provider takes `read` away, and would leave the search."""
    left = (tool_set({}, policy, sandboxed=False).known for policy in _policies(level, is_about_tools=False))
    return any(TOOL in tools and "read" not in tools for tools in left)


def _gets_the_tool(config: Data, agent: Agent) -> bool:
    """Only where the search shows nothing that `read` does not, so that whoever steers the agent gains nothing."""
    entry, settings = dig(config, "agents", "entries", agent.id), _settings(config, agent)
    return (
        dig(entry, "sandbox").get("workspaceAccess") in ("ro", "rw")
        and not any("allow" in dig(level, "tools", "sandbox", "tools") for level in (config, entry))
        and settings.get("enabled") is not False
        and not _beyond_own_files(settings)
        and "read" in whole_set(config, agent).known
        and not _leaves_only_search({"tools": entry.get("tools")})
    )


def _settled(gateway: Member, config: Data) -> Data:
    """In the sandbox's list alone, where it gives way to each profile, allow and deny."""
    # Our plugin keeps the indexer from following an agent's links.
    if not _is_built_in(config) or any(is_off(name, dig(config, "plugins")) for name in (PLUGIN_ID, _PLUGIN)):
        return config
    if _leaves_only_search({key: config.get(key) for key in ("tools", "channels")}):
        return config
    entries = {}
    for agent in (agent for agent in gateway.agents if _gets_the_tool(config, agent)):
        own = dig(config, "agents", "entries", agent.id, "tools", "sandbox", "tools").get("alsoAllow")
        entries[agent.id] = {"tools": {"sandbox": {"tools": {"alsoAllow": [*(own or []), TOOL]}}}}
    return dict(merge_patch(config, {"agents": {"entries": entries}})) if entries else config


def _briefing(_gateway: Member, agent: Agent, config: Data) -> list[str]:
    tools = whole_set(config, agent).known
    if not agent.has_sandbox or TOOL not in tools or "memory_get" in tools:
        return []
    by_words = " It matches words, not meaning." if _settings(config, agent).get("provider") == "none" else ""
    return [f"The tool `{TOOL}` searches `MEMORY.md`, `USER.md` and `memory/`.{by_words} Open a hit with `read`."]


def _facts(_gateway: Member, agent: Agent, config: Data) -> dict[str, list[str]]:
    settings = _settings(config, agent)
    if settings.get("enabled") is False or not _is_built_in(config):
        return {}
    provider = settings.get("provider") or _IMPLIED
    named = [] if provider == "none" else [_IMPLIED if provider == "auto" else provider, settings.get("fallback")]
    remote = dict.fromkeys(str(name) for name in named if name not in (None, "none", "local"))
    what = "its memory" if settings.get("rememberAcrossConversations") is False else "its memory, with conversations,"
    return {
        "ways out": [f"{what} goes to {name} for embedding" for name in remote],
        "memory search also covers": _beyond_own_files(settings) if TOOL in whole_set(config, agent).known else [],
    }


FEATURE = Feature(keys=_keys, suggested=_suggested, settled=_settled, briefing=_briefing, facts=_facts)
