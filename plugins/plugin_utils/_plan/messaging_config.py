"""The part of openclaw.json that opens the declared paths: A2A peers to receive, and our plugin to send."""

from __future__ import annotations

from ...module_utils._core.names import PLUGIN_DIR, PLUGIN_ID
from .._channels.registry import bots_of
from .._inventory.model import Agent, Data, Member
from .paths import Path, host_label
from .wiring import Wiring

# With these a turn can choose the bot that it posts as, and only our plugin, which may be broken, would stop it.
POSTING_TOOLS = ("automations", "message")


def token_name(path: Path) -> str:
    return f"CLAWFLEET_PAIR_{path.key.upper()}"


def _token(path: Path) -> str:
    """A2A takes no file reference, so the gateway puts the token itself here."""
    return f"${{{token_name(path)}}}"


def pair_tokens(gateway: Member, wiring: Wiring) -> dict[str, str | None]:
    """Each token's name, and the other gateway that must arrive at the same one."""
    ends = [(path, path.receiver) for path in wiring.outgoing] + [(path, path.sender) for path in wiring.incoming]
    return {token_name(path): None if end.gateway.name == gateway.name else end.gateway.name for path, end in ends}


def granted_tools(gateway: Member, agent: Agent, wiring: Wiring) -> list[str]:
    grants = {
        "ask_agent": wiring.paths_from(agent),
        "read_agent_history": gateway.ids_of(agent.reads),
    }
    of_bots = [tool for bot in bots_of(gateway, agent) for tool in bot.channel.tools(bot)]
    return [*(tool for tool, granted in grants.items() if granted), *of_bots]


def denied_tools(gateway: Member, agent: Agent) -> list[str]:
    others_have_bots = any(other.bots for other in gateway.agents if other is not agent)
    return list(POSTING_TOOLS) if others_have_bots and agent.has_sandbox else []


def _grants(gateway: Member, agent: Agent, wiring: Wiring) -> Data:
    talks_to = {
        path.receiver.address_from(path.sender.gateway): {"token": _token(path)}
        | ({"gateway": host_label(path.receiver.gateway.name)} if path.remote else {})
        for path in wiring.paths_from(agent)
    }
    grants = {"talksTo": talks_to, "reads": gateway.ids_of(agent.reads), "bots": list(agent.bots)}
    return {key: value for key, value in grants.items() if value}


def _plugin(gateway: Member, wiring: Wiring) -> Data:
    agents = {agent.id: grants for agent in gateway.agents if (grants := _grants(gateway, agent, wiring))}
    if not (agents or wiring.incoming or any(agent.sandbox["browser"] for agent in gateway.agents)):
        return {}
    config = {
        "agents": agents,
        "fronts": sorted({path.answerer for path in wiring.incoming if path.fronted}),
        "senders": {path.peer: path.sender.address_from(path.receiver.gateway) for path in wiring.incoming},
        "gateways": {host_label(name): {"port": gateway.settings["fleet_link_port"]} for name in wiring.callees},
        "replySeconds": gateway.settings["fleet_reply_timeout"],
    }
    return {"plugins": {"load": {"paths": [PLUGIN_DIR]}, "entries": {PLUGIN_ID: {"enabled": True, "config": config}}}}


def keys(gateway: Member, wiring: Wiring) -> Data:
    if not wiring.incoming:
        return _plugin(gateway, wiring)
    channel = {
        "enabled": True,
        "replyTimeoutMs": gateway.settings["fleet_reply_timeout"] * 1000,
        "peers": {path.peer: {"token": _token(path)} for path in wiring.incoming},
    }
    bindings = [
        {"agentId": path.answerer, "match": {"channel": "a2a", "peer": {"kind": "direct", "id": path.peer}}}
        for path in wiring.incoming
    ]
    return {**_plugin(gateway, wiring), "channels": {"a2a": channel}, "bindings": bindings}
