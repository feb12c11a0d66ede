"""The gateway's MCP servers, as the `mcp` of each agent that had their tools."""

from __future__ import annotations

import re

from ...module_utils._core.config_diff import leaves
from ...module_utils._core.config_keys import dig, given
from .._inventory.mcp_schema import mcp
from .._inventory.model import Data
from .._plan.mcp_names import tool_prefix
from .agents import old_tools
from .draft import Draft, Kind, UnfitError, as_read
from .secrets import as_literal

SERVERS = ("mcp", "servers")
_OF_BOTH = {"enabled", "toolFilter", "requestTimeoutMs", "transport"}
_ON_THE_HOST = re.compile(r"(^|=)(~|\.{0,2}/)|\$\{|localhost|127\.0\.0\.1")


def _command(draft: Draft, server: Data, agents: list[str]) -> Data:
    if not all(
        draft.is_sandboxed(agent) and draft.agents[agent]["sandbox"].get("scope") != "shared" for agent in agents
    ):
        raise UnfitError("a command runs in the image of its agent's own sandbox, and one of its agents has none")
    variables = {name: as_literal(draft, value) for name, value in dig(server, "env").items()}
    if None in variables.values():
        raise UnfitError("its env needs a variable whose value the import did not find")
    words = [value for _path, value in leaves([server["command"], server.get("args"), variables])]
    if any(_ON_THE_HOST.search(word) for word in words if isinstance(word, str)):
        raise UnfitError("it needs a path, an address or a variable of the host")
    return given(command=server["command"], args=server.get("args"), env=variables)


def _address(server: Data) -> Data:
    # OpenClaw's default is not ours.
    transport = server.get("transport", "sse")
    return given(url=server.get("url"), headers=server.get("headers")) | (
        {} if transport == "streamable-http" else {"transport": transport}
    )


def _entry(draft: Draft, name: str, server: Data, agents: list[str]) -> Data:
    is_command, timeout = "command" in server, server.get("requestTimeoutMs")
    known = _OF_BOTH | ({"command", "args", "env"} if is_command else {"url", "headers"})
    if others := sorted(server.keys() - known | dig(server, "toolFilter").keys() - {"include"}):
        raise UnfitError(f"it sets {others[0]}")
    if not agents:
        raise UnfitError("no agent has its tools")
    if any(draft.agents[agent]["sandbox"] and not draft.is_sandboxed(agent) for agent in agents):
        raise UnfitError("an agent has it only outside its sandbox")
    lists = (str(value).lower() for path, value in leaves(draft.old) if {"tools", "toolsBySender"} & set(path))
    if any(entry.startswith(f"{tool_prefix(name)}_") for entry in lists):
        raise UnfitError("a list of tools names it, and its tools would get other names")
    entry = (_command(draft, server, agents) if is_command else _address(server)) | given(
        tools=dig(server, "toolFilter").get("include"),
        timeout=-(-timeout // 1000) if isinstance(timeout, int) else None,
    )
    if not all(as_read(mcp, {**draft.agents[agent].get("mcp", {}), name: entry}) for agent in agents):
        raise UnfitError("our key cannot hold its name or its values, or its agent has too many servers")
    return entry


def translate_mcp(draft: Draft) -> None:
    had = {agent: old_tools(draft, agent).mcp_servers(draft.old) for agent in draft.agents}
    for name, server in list(dig(draft.config, *SERVERS).items()):
        path, agents = (*SERVERS, name), [agent for agent in draft.agents if name in had[agent]]
        try:
            entry = _entry(draft, name, dig(server), agents)
        except UnfitError as reason:
            draft.keep_raw(path, reason)
            continue
        draft.take(*path)
        for agent in agents:
            draft.agents[agent].setdefault("mcp", {})[name] = entry
        text = f"is now mcp.{name} of {', '.join(agents)}. Its tools' names now start with the agent's"
        draft.note(Kind.TRANSLATED, path, text)
        if "command" in entry:
            text = "ran on the host, and now runs in its agent's image. Add its program to sandbox.packages"
            draft.note(Kind.TO_DO, path, f"{text}, and the domains that it calls to sandbox.egress")
