"""Each agent's model, identity and tool policy."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from .._inventory.agent_schema import model
from .._inventory.model import Data
from .._inventory.readers import text
from .._inventory.tool_schema import POLICY
from .._plan.tool_set import ToolSet, tool_set
from .draft import AGENTS, DEFAULTS, Draft, Kind, as_list, as_read

_TOOL_KEYS = {"profile": "profile", "allow": "allow", "alsoAllow": "also_allow", "deny": "deny"}


def _model(draft: Draft, level: tuple[str, ...], variable: str) -> Data | str | None:
    found: Data | None = draft.move((*level, "model"), model, variable)
    return str(found["primary"]) if found and not found["fallbacks"] else found


def _tidy_denials(draft: Draft, path: tuple[str, ...]) -> None:
    """A list that our key cannot hold would stay raw config, and replace our own denials."""
    if (listed := draft.take(*path)) is None:
        return
    names = [as_read(POLICY["deny"][0], [str(name).strip()]) if name else None for name in as_list(listed)]
    for index in (index for index, name in enumerate(names) if not name):
        draft.note(Kind.NOT_CARRIED, (*path, str(index)), "is no tool's name")
    draft.put(path, [name[0] for name in names if name])


def _tools(draft: Draft, agent: str) -> Data:
    tools = {}
    _tidy_denials(draft, (*AGENTS, agent, "tools", "deny"))
    for key, ours in _TOOL_KEYS.items():
        if found := draft.move((*AGENTS, agent, "tools", key), POLICY[ours][0], f"openclaw_agents.ID.tools.{ours}"):
            tools[ours] = found
    if "allow" in tools and "also_allow" in tools:
        tools["allow"] += tools.pop("also_allow")
        draft.note(Kind.TRANSLATED, (*AGENTS, agent, "tools", "alsoAllow"), "is joined to allow: OpenClaw takes one")
    return tools


def translate_agents(draft: Draft) -> None:
    if general := _model(draft, DEFAULTS, "openclaw_model"):
        draft.variables["openclaw_model"] = general
    for agent, entry in draft.agents.items():
        identity = {
            key: found
            for key in ("name", "emoji", "theme", "avatar")
            if (found := draft.move((*AGENTS, agent, "identity", key), text, f"openclaw_agents.ID.identity.{key}"))
        }
        own = _model(draft, (*AGENTS, agent), "openclaw_agents.ID.model")
        keys = {"model": own, "identity": identity, "tools": _tools(draft, agent)}
        entry.update({key: value for key, value in keys.items() if value})


def old_tools(draft: Draft, agent: str) -> ToolSet:
    """The most that one of its turns had."""
    own = dig(draft.old, *AGENTS, agent, "tools")
    return tool_set(dig(draft.old, "tools"), own, sandboxed=draft.is_sandboxed(agent))
