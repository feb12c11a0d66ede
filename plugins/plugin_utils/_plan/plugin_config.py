"""The part of openclaw.json that turns the pinned plugins on, and keeps tools that nobody granted from the agents."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import NO_OWN_INSTALLS, dig
from .._inventory.model import Data, Member
from .._inventory.problems import Place
from .._inventory.tool_catalogue import KNOWN, PLUGINS, entries, names
from .types import Plugin


def switched_on(pins: Sequence[Data]) -> Data:
    return {"plugins": {"entries": {pin["id"]: {"enabled": True} for pin in pins}}}


def with_pinned_plugins(config: Data, pins: Sequence[Data], place: Place) -> Data:
    """Done after raw config, which can have a list of allowed plugins, or an install policy of its own."""
    allowed = dig(config, "plugins").get("allow")
    if allowed and isinstance(allowed, list):
        more = [pin["id"] for pin in pins if pin["id"] not in allowed]
        config = merge_patch(config, {"plugins": {"allow": [*allowed, *more]}})
    if "installPolicy" not in dig(config, "security"):
        return dict(merge_patch(config, NO_OWN_INSTALLS))
    place.at("openclaw_config", "security", "installPolicy").warn(
        "takes the place of ours, which keeps the gateway from installing plugins by itself",
        "Have yours refuse plugins, or remove it.",
    )
    return config


def _asked_for(*policies: Data) -> frozenset[str]:
    levels = [level for tools in policies for level in (tools, dig(tools, "sandbox", "tools"))]
    return frozenset().union(*(entries(level.get(key)) for level in levels for key in ("allow", "alsoAllow")))


def _granted(owners: dict[str, str], asked: frozenset[str]) -> set[str]:
    return {
        tool
        for tool, plugin in owners.items()
        if names(tool.lower(), asked) or (plugin and not asked.isdisjoint((plugin.lower(), PLUGINS)))
    }


def _denying(level: Data, tools: set[str]) -> Data:
    denied = found if isinstance(found := dig(level, "tools").get("deny"), list) else []
    return {"tools": {"deny": [*denied, *sorted(tools - set(map(str, denied)))]}} if tools and "*" not in denied else {}


def without_ungranted_tools(gateway: Member, config: Data) -> Data:
    """A plugin's tool, or one that this release has added, is denied to each agent whose lists do not name it."""
    added = {tool: "" for tool in gateway.release.facts["tools"] if tool not in KNOWN}
    owners = added | {tool: pin["id"] for pin in gateway.plugins for tool in pin.get("tools", []) if tool not in KNOWN}
    if not owners:
        return config
    general, roster = dig(config, "tools"), dig(config, "agents", "entries")
    if not roster:
        # OpenClaw then has one agent of its own.
        return dict(merge_patch(config, _denying(config, owners.keys() - _granted(owners, _asked_for(general)))))
    granted = {name: _granted(owners, _asked_for(general, dig(entry, "tools"))) for name, entry in roster.items()}
    for agent in (agent for agent in gateway.agents if agent.has_sandbox and not agent.front_of):
        for tool in sorted(granted[agent.id].intersection(added)):
            agent.place.at("tools").warn(
                f"grants {tool}, which is new in OpenClaw {gateway.release.version} and may act outside the sandbox",
                "Keep it only if you know what it does.",
            )
    patch = {name: _denying(entry, owners.keys() - granted[name]) for name, entry in roster.items()}
    return dict(merge_patch(config, {"agents": {"entries": patch}}))


def planned_plugins(pins: Sequence[Data]) -> list[Plugin]:
    return [
        Plugin(
            id=pin["id"],
            name=pin["name"],
            version=pin["version"],
            integrity=pin["integrity"],
            tools=pin.get("tools", []),
            packages=pin.get("packages"),
        )
        for pin in pins
    ]
