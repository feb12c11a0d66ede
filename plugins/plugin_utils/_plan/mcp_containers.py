"""The containers of the MCP servers that are commands, as the sandbox_mcp module takes them."""

from __future__ import annotations

from .._inventory.model import Agent, Data, Member
from .._inventory.problems import Findings, Place
from .derived_config import proxy_environment
from .features.sandbox_env import split_variables
from .mcp_names import server_name
from .types import McpServer, Sandbox, Secret

USUAL_SESSIONS = 4
# An agent's network has 13 addresses, and its sandbox and verify's probe need theirs.
ON_ITS_NETWORK = 10


def _commands(agent: Agent) -> dict[str, Data]:
    return {key: server for key, server in agent.mcp.items() if "command" in server}


def sessions_of(agent: Agent) -> dict[str, int]:
    """Only with egress do its servers join its network. Those that name no number then share what is left."""
    asked = {key: server["sessions"] for key, server in _commands(agent).items()}
    left, sharing = ON_ITS_NETWORK - sum(filter(None, asked.values())), list(asked.values()).count(None)
    share = max(1, left // sharing) if sharing and agent.sandbox["egress"] else USUAL_SESSIONS
    return {key: count or min(USUAL_SESSIONS, share) for key, count in asked.items()}


def check_commands(gateway: Member, agent: Agent) -> None:
    place = agent.place.at("mcp")
    for key, server in _commands(agent).items():
        split_variables(server["env"], place.at(key, "env"), gateway.settings)
        if not agent.has_own_sandbox:
            place.at(key, "command").refuse(
                "runs in the image of its agent's own sandbox, and this agent has none",
                "Give the agent a sandbox that it does not share, or give the server as a url.",
            )
        elif agent.gateway_bridge and agent.sandbox["egress"]:
            place.at(key).warn("can reach the gateway's port, as its agent can", "Remove gateway_bridge.")
    if agent.sandbox["egress"] and (total := sum(sessions_of(agent).values())) > ON_ITS_NETWORK:
        place.refuse(
            f"allows {total} sessions in all, and its network has room for {ON_ITS_NETWORK}", "Lower their sessions."
        )


def mcp_containers(gateway: Member, agent: Agent, sandbox: Sandbox) -> list[McpServer]:
    egress, sessions = agent.sandbox["egress"], sessions_of(agent)

    def variables(server: Data) -> dict[str, str | Secret]:
        texts, secrets = split_variables(server["env"], Place(Findings(), ""), gateway.settings)
        proxy = proxy_environment(gateway.settings["fleet_egress_port"]) if egress else {}
        return {**proxy, **texts, **{name: Secret(secret=secret) for name, secret in secrets.items()}}

    return [
        {
            "name": server_name(agent, key),
            "agent": agent.id,
            "command": server["command"],
            "args": server["args"],
            "env": variables(server),
            "image": sandbox["image"],
            "network": sandbox["network"] if egress else "none",
            "memory": sandbox["memory"] or agent.sandbox["memory"] * 2**20,
            "cpus": sandbox["cpus"],
            "pids": sandbox["pids"],
            "sessions": sessions[key],
        }
        for key, server in _commands(agent).items()
    ]
