"""What each agent of a gateway reaches, and who reaches it."""

from __future__ import annotations

from .._channels.registry import bots_of
from .._inventory.model import Agent, Data, Member
from .._inventory.sandbox_settings import share_mounts
from .chat_commands import shown_commands
from .config import effective_sandbox
from .derived_config import key_mount, own_mounts
from .features.registry import FEATURES
from .strangers import Exposure
from .tool_guards import tool_reach
from .types import Reach
from .ways_in import Address, Way, shown_ways
from .wiring import Wiring


def _mounts(gateway: Member, agent: Agent, config: Data) -> list[str]:
    """With those from raw config. Its key, its credentials and its shares are shown as what they are."""
    binds = effective_sandbox(config, agent)["docker"]["binds"] if agent.has_sandbox else []
    shares = share_mounts(gateway.settings, agent.sandbox["shares"])
    return [bind for bind in map(str, binds) if bind not in (key_mount(agent), *own_mounts(agent), *shares)]


def _facts(gateway: Member, agent: Agent, config: Data) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for feature in FEATURES:
        for label, lines in feature.facts(gateway, agent, config).items():
            found[label] = [*found.get(label, []), *lines]
    return {label: lines for label, lines in found.items() if lines}


def reach_of(
    gateway: Member, wiring: Wiring, config: Data, ways: list[Way], exposures: dict[Address, Exposure]
) -> list[Reach]:
    shown, commands = shown_ways(ways), shown_commands(config, ways)

    def of(agent: Agent) -> Reach:
        exposure = exposures.get((agent.id, gateway.name))
        return {
            "name": agent.name,
            "id": agent.id,
            "gateway": gateway.name,
            "sandboxed": gateway.contains(agent),
            "egress": list(agent.sandbox["egress"]),
            "credential_hosts": sorted(agent.credential_hosts),
            "vps": agent.vps["address"] if isinstance(agent.vps, dict) else agent.vps,
            "gateway_bridge": agent.gateway_bridge,
            "installs": agent.sandbox["installs"],
            "browser": agent.sandbox["browser"],
            "packages": agent.sandbox["packages"],
            "permissions": agent.sandbox["permissions"],
            "shares": agent.sandbox["shares"],
            "elevated": agent.tools.get("elevated") or {},
            **tool_reach(gateway, agent, config),
            "reads": gateway.ids_of(agent.reads),
            "spawns": gateway.ids_of(agent.spawns),
            "mounts": _mounts(gateway, agent, config),
            "talks_to": [
                {"id": path.receiver.agent.id, "gateway": path.receiver.gateway.name, "fronted": path.fronted}
                for path in wiring.paths_from(agent)
            ],
            "guilds": [
                {"channel": bot.channel.title, "name": room.name, "shared": room.shared}
                for bot in bots_of(gateway, agent)
                for room in bot.rooms
            ],
            "facts": _facts(gateway, agent, config),
            "ways_in": shown.get(agent.id, []),
            "commands": commands.get(agent.id, {}),
            "strangers": {"through": list(exposure.through)} if exposure else None,
        }

    return [of(agent) for agent in gateway.agents if not agent.front_of]
