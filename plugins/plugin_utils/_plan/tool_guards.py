"""What holds each agent to its set of tools: an exact list for OpenClaw, and the same one for our plugin."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import PLUGIN_DIR, PLUGIN_ID
from .._inventory.model import Agent, Data, Member
from .._inventory.plugin_needs import is_off
from .._inventory.tool_catalogue import IN_SANDBOX, MCP
from . import host_access, runtimes
from .mcp_names import server_names
from .tool_policy import with_gateway_grants
from .tool_set import ToolSet, tool_set
from .types import ToolReach


def _entry(config: Data, agent: Agent) -> Data:
    return dig(config, "agents", "entries", agent.id)


def _tools(config: Data, agent: Agent, *, sandboxed: bool) -> ToolSet:
    general = dig(config, "tools")
    own = with_gateway_grants(general, dig(_entry(config, agent), "tools"), agent)
    return tool_set(general, own, sandboxed=sandboxed)


def _always_in_sandbox(config: Data, agent: Agent) -> bool:
    return dig(_entry(config, agent), "sandbox").get("mode") == "all"


def whole_set(config: Data, agent: Agent) -> ToolSet:
    """Outside a sandbox no list is the rule, so what else may come is left for verify to note."""
    if _always_in_sandbox(config, agent):
        return _tools(config, agent, sandboxed=True)
    found = _tools(config, agent, sandboxed=False)
    return replace(found, others=frozenset(MCP if entry == "*" else entry for entry in found.others))


def _sandbox_list(config: Data, agent: Agent) -> Data:
    tools = _tools(config, agent, sandboxed=True)
    if tools.open_ended and agent.has_sandbox:
        agent.place.at("tools").warn(
            f"has {', '.join(tools.open_ended)} in its sandbox's list, so a plugin or a release can give it more tools",
            "Name the tools that it needs.",
        )
    # An empty list admits everything, and with one that names no callable tool OpenClaw fails each turn.
    lists: Data = {"allow": tools.listed} if tools.listed else {"allow": [], "deny": ["*"]}
    if tools.open_ended:
        # A pattern in allow lifts what a sandbox is denied by default.
        lists["deny"] = sorted(tools.denied)
    # The gateway's list would apply in place of none.
    inherits = "alsoAllow" in dig(config, "tools", "sandbox", "tools")
    return {"tools": {"sandbox": {"tools": {**lists, "alsoAllow": [] if inherits else None}}}}


def _front_keys(config: Data, entry: Data) -> Data:
    """A front agent has its agent's model, and none of what may come with that."""
    models = runtimes.main_models(config, entry)
    if not any(host_access.of_model(config, entry, model) for model in models):
        return {"tools": {"codeMode": False}}
    parts = (model.partition("/") for model in models)
    primary, *fallbacks = (f"{runtimes.PROGRAMS.get(name.lower(), name)}{slash}{rest}" for name, slash, rest in parts)
    return {
        "tools": {"codeMode": False},
        "model": {"primary": primary, "fallbacks": fallbacks},
        "models": {model: {"agentRuntime": {"id": runtimes.OWN_RUNTIME}} for model in (primary, *fallbacks)},
    }


def _with_exact_lists(gateway: Member, config: Data) -> Data:
    entries = {}
    for agent in gateway.agents:
        entry = _entry(config, agent)
        if agent.front_of:
            entry = merge_patch(entry, _front_keys(config, entry))
        listed = dig(entry, "sandbox").get("mode") != "off" or dig(entry, "tools", "sandbox")
        entries[agent.id] = merge_patch(entry, _sandbox_list(config, agent) if listed else {})
    return {**config, "agents": {**config["agents"], "entries": entries}}


def _guard(gateway: Member, agent: Agent, config: Data, known_models: dict[str, str]) -> Data:
    entry = _entry(config, agent)
    tools = whole_set(config, agent)
    own = runtimes.models_of(config, entry)
    guard: Data = {"tools": tools.listed, "contained": gateway.contains(agent)}
    if agent.mcp:
        guard["mcp"] = server_names(agent)
    if any(runtimes.code_mode(config, entry, model) for model in own or [""]):
        guard["codeMode"] = True
    if guard["contained"] and tools.listed:
        choices = {**known_models, **{model: model for model in own}}
        guard["models"] = sorted(
            name for name, model in choices.items() if not host_access.of_model(config, entry, model)
        )
    return guard


def _needed_plugins(gateway: Member, config: Data) -> list[str]:
    needed = {
        PLUGIN_ID: True,
        "a2a": dig(config, "channels", "a2a", "peers"),
        "browser": any(agent.sandbox["browser"] for agent in gateway.agents),
    }
    return [name for name, is_needed in needed.items() if is_needed]


def _with_plugin(gateway: Member, config: Data) -> Data:
    plugins = dig(config, "plugins")
    if is_off(PLUGIN_ID, plugins):
        gateway.place.at("openclaw_config", "plugins").warn(
            f"turns off the {PLUGIN_ID} plugin, so no call of a tool is checked and verify.yml sees no tools",
            "Turn off other plugins by name instead.",
        )
        return config
    known_models = runtimes.named_models(config)
    guards = {agent.id: _guard(gateway, agent, config, known_models) for agent in gateway.agents}
    paths, allowed = dig(plugins, "load").get("paths"), plugins.get("allow")
    patch: Data = {
        "load": {
            "paths": [PLUGIN_DIR, *(path for path in (paths if isinstance(paths, list) else []) if path != PLUGIN_DIR)]
        },
        # Without that access OpenClaw leaves out the hook that stops a turn.
        "entries": {
            PLUGIN_ID: {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": {"guards": guards}}
        },
    }
    if allowed and isinstance(allowed, list):
        patch["allow"] = [*allowed, *(name for name in _needed_plugins(gateway, config) if name not in allowed)]
    return dict(merge_patch(config, {"plugins": patch}))


def _without_triggers(gateway: Member, config: Data) -> Data:
    """A trigger is a command or a script that the gateway runs."""
    sandboxed = (agent for agent in gateway.agents if agent.has_sandbox)
    if not any("automations" in _tools(config, agent, sandboxed=True).known for agent in sandboxed):
        return config
    return dict(merge_patch({"cron": {"triggers": {"enabled": False}}}, config))


def guarded(gateway: Member, config: Data) -> Data:
    """Done last, on a config that has all its raw parts."""
    if not gateway.agents:
        return config
    return _with_plugin(gateway, _without_triggers(gateway, _with_exact_lists(gateway, config)))


def tool_reach(gateway: Member, agent: Agent, config: Data) -> ToolReach:
    """For the report: each tool with where it runs."""
    always, tools = _always_in_sandbox(config, agent), whole_set(config, agent)
    inside = IN_SANDBOX | ({"browser"} if agent.sandbox["browser"] else set()) if always else set()
    if not gateway.sandboxed(agent):
        inside = inside - {"exec", "process"}
    return {
        "tools": {tool: "sandbox" if tool in inside else "gateway" for tool in tools.listed if tool != MCP},
        "tools_exact": gateway.contains(agent) and not tools.open_ended,
        "mcp": sorted(tools.mcp_servers(config)),
        "host_access": list(agent.host_access),
    }
