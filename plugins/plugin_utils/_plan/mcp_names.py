"""OpenClaw has one list of MCP servers for the whole gateway, so each agent's are named after it."""

from __future__ import annotations

import re

from ...module_utils._core.names import digest
from ...module_utils._sandbox.mcp_server import NAME
from .._inventory.model import Agent


def server_name(agent: Agent, server: str) -> str:
    """No two are alike, and OpenClaw changes none. The plain form has one underscore, and the other has none."""
    if NAME.matches(plain := f"{agent.id}_{server}"):
        return plain
    # The server's name comes first, since that is what tells a model what the tools are for.
    stem = re.sub(r"[^a-z0-9]+", "-", tool_prefix(f"{server}-{agent.id}"))[:21].rstrip("-")
    return f"{stem}-{digest(f'{agent.id} {server}', 8)}"


def server_names(agent: Agent) -> list[str]:
    return [server_name(agent, server) for server in agent.mcp]


def tool_prefix(name: str) -> str:
    """What OpenClaw makes of any server's name in its tools' names, as its lists of tools compare them."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "-", name.strip()).lower() or "mcp"
    return (safe if safe[0].isalpha() else f"mcp-{safe}")[:30]


def all_tools(name: str) -> str:
    return f"{tool_prefix(name)}__*"
