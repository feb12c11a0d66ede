"""An agent's MCP servers."""

from __future__ import annotations

from urllib.parse import urlsplit

from ....module_utils._core.agent_entries import merge_patch
from ....module_utils._core.config_keys import dig, given
from ....module_utils._sandbox.mcp_server import relay
from ..._inventory.model import Agent, Data, Member
from ..feature import Feature
from ..mcp_containers import check_commands, sessions_of
from ..mcp_names import all_tools, server_name, server_names, tool_prefix
from ..raw_config import RawReader
from ..tool_guards import tool_reach

IDLE_MINUTES = 5


def _server(gateway: Member, agent: Agent, key: str) -> Data:
    server, name = agent.mcp[key], server_name(agent, key)
    if "command" in server:
        way = relay(name)
    else:
        remote = given(**{part: server[part] for part in ("url", "headers", "transport")})
        way = RawReader(gateway.settings).clean(remote, agent.place.at("mcp", key), ("mcp", "servers", name))
    return way | given(
        toolFilter=given(include=server["tools"]), requestTimeoutMs=server["timeout"] and server["timeout"] * 1000
    )


def _keys(gateway: Member) -> Data:
    for agent in gateway.agents:
        check_commands(gateway, agent)
    servers = {server_name(agent, key): _server(gateway, agent, key) for agent in gateway.agents for key in agent.mcp}
    return {"mcp": {"servers": servers}} if servers else {}


def _suggested(gateway: Member) -> Data:
    """Left to itself, OpenClaw keeps a server running for each session that there has ever been."""
    return {"mcp": {"sessionIdleTtlMs": IDLE_MINUTES * 60_000}} if any(agent.mcp for agent in gateway.agents) else {}


def _grants(_gateway: Member, agent: Agent) -> list[str]:
    return [all_tools(name) for name in server_names(agent)]


def _refuse_namesakes(gateway: Member, owners: dict[str, Agent]) -> None:
    """OpenClaw would number one of two that are alike, and the lists that name its tools would then miss it."""
    for raw in dig(gateway.settings["openclaw_config"], "mcp", "servers"):
        for name, agent in owners.items():
            if f"{tool_prefix(raw)}__".startswith(f"{name}__"):
                gateway.place.at("openclaw_config", "mcp", "servers", raw).refuse(
                    f"would share its tools' names with a server of {agent.name}",
                    f"Rename it, or change that server in {agent.place.at('mcp').variable}.",
                )


def _denials(agent: Agent, tools: Data, owners: dict[str, Agent]) -> Data:
    """A denial also keeps OpenClaw from starting that server in the agent's turns."""
    listed = found if isinstance(found := tools.get("deny"), list) else []
    more = [all_tools(name) for name, owner in owners.items() if owner is not agent]
    return {"deny": [*listed, *more]} if more and "*" not in listed else {}


def _settled(gateway: Member, config: Data) -> Data:
    """After raw config, so that no list in it undoes these."""
    if not (owners := {name: agent for agent in gateway.agents for name in server_names(agent)}):
        return config
    _refuse_namesakes(gateway, owners)
    entries = {
        agent.id: {"tools": _denials(agent, dig(config, "agents", "entries", agent.id, "tools"), owners)}
        for agent in gateway.agents
    }
    config = merge_patch(config, {"agents": {"entries": entries}})
    for agent in (agent for agent in gateway.agents if agent.mcp):
        usable = tool_reach(gateway, agent, config)["mcp"]
        for key in (key for key in agent.mcp if server_name(agent, key) not in usable):
            agent.place.at("mcp", key).warn(
                "is of no use, because a list of tools keeps it from its agent",
                f"Allow {all_tools(server_name(agent, key))} there, or remove the server.",
            )
    return dict(config)


def _briefing(_gateway: Member, agent: Agent, _config: Data) -> list[str]:
    return [
        f"The tools whose names start with `{server_name(agent, key)}__` are those of your MCP server {key}."
        + (" It runs apart from your sandbox, and cannot see your files." if "command" in server else "")
        for key, server in agent.mcp.items()
    ]


def _way_out(name: str, url: object) -> str:
    """Only the host is shown, since a path can hold a token."""
    try:
        host = urlsplit(url).hostname if isinstance(url, str) else "a secret address"
    except ValueError:
        host = None
    return f"{name}: the gateway sends its calls to {host or 'its URL'}, outside the agent's egress"


def _facts(gateway: Member, agent: Agent, config: Data) -> dict[str, list[str]]:
    if not (servers := dig(config, "mcp", "servers")):
        return {}
    urls = {name: dig(servers, name).get("url") for name in tool_reach(gateway, agent, config)["mcp"]}
    return {
        "MCP ways out": [_way_out(name, url) for name, url in urls.items() if url],
        "MCP containers": [
            f"{server_name(agent, key)}: up to {count} at once" for key, count in sessions_of(agent).items()
        ],
    }


FEATURE = Feature(keys=_keys, suggested=_suggested, settled=_settled, grants=_grants, briefing=_briefing, facts=_facts)
