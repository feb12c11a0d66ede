"""Ways in which an agent with a sandbox can still run code on its host."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import dig
from .._inventory.model import Agent, Data, Member
from .._inventory.tool_catalogue import ON_HOST
from . import runtimes
from .plugin_config import switched_on
from .tool_policy import tool_policy, with_gateway_grants
from .tool_set import ToolSet, tool_set


def of_model(config: Data, entry: Data, model: str) -> list[str]:
    runtime, executor = runtimes.other_runtime(config, entry, model), runtimes.code_mode(config, entry, model)
    return [
        *([f"the {runtime} runtime runs its own tools on the host"] if runtime else []),
        # QuickJS runs in WebAssembly, and has nothing but the agent's tools.
        *(["Code Mode runs its JavaScript in the gateway"] if executor not in (None, "quickjs") else []),
    ]


def _searches_by_code(config: Data) -> bool:
    given = dig(config, "tools").get("toolSearch")
    keys = {"enabled": True} if given is True else dig(given)
    return bool(keys.get("enabled", keys)) and keys.get("mode", "code") == "code"


def _of_tools(config: Data, entry: Data, tools: ToolSet) -> list[str]:
    browser = merge_patch(dig(config, "agents", "defaults", "sandbox", "browser"), dig(entry, "sandbox", "browser"))
    programs = [name for name, server in tools.mcp_servers(config).items() if server.get("command")]
    found = {
        **{f"the tool {tool} acts on the host": True for tool in sorted(tools.known & ON_HOST)},
        **{f"the MCP server {name} is a program on the host": True for name in programs},
        "its automations can run commands and scripts, since cron.triggers is enabled": "automations" in tools.known
        and dig(config, "cron", "triggers").get("enabled"),
        "it can drive the host's browser": "browser" in tools.known and browser.get("allowHostControl"),
        "Tool Search runs its JavaScript on the host": tools.listed
        and "tool_search_code" not in tools.denied
        and _searches_by_code(config),
    }
    return [reason for reason, holds in found.items() if holds]


def _reasons(gateway: Member, agent: Agent, config: Data) -> tuple[str, ...]:
    derived = {"model": agent.model, "tools": tool_policy(gateway, agent, [])}
    entry = merge_patch(derived, agent.config)
    general = dig(config, "tools")
    tools = tool_set(general, with_gateway_grants(general, dig(entry, "tools"), agent), sandboxed=True)
    by_model = [
        reason for model in runtimes.models_of(config, entry) or [""] for reason in of_model(config, entry, model)
    ]
    return tuple(dict.fromkeys([*by_model, *_of_tools(config, entry, tools)]))


def with_host_access(gateway: Member) -> Member:
    """Paths and front agents follow from this, so it reads the inventory and not the final config."""
    if not gateway.agents:
        return gateway
    providers = {name: {"models": found["models"]} for name, found in gateway.settings["openclaw_providers"].items()}
    derived = {
        "models": {"providers": providers},
        "agents": {"defaults": {"model": gateway.settings["openclaw_model"]}},
    }
    config = merge_patch(derived | switched_on(gateway.plugins), gateway.settings["openclaw_config"])
    agents = []
    for agent in gateway.agents:
        reasons = _reasons(gateway, agent, config) if agent.has_sandbox else ()
        if reasons:
            agent.place.warn(
                f"counts as unsandboxed: {'; '.join(reasons)}",
                "Other agents reach it through a front agent. To contain it, remove what gives it that.",
            )
        agents.append(replace(agent, host_access=reasons))
    return replace(gateway, agents=agents)
