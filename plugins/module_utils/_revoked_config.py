"""A gateway's live config without one agent. Pure."""

from __future__ import annotations

import copy
from functools import reduce
from typing import Any

from ._names import PLUGIN_ID

Data = dict[str, Any]


def _at(config: Data, *keys: str) -> Data:
    return reduce(lambda inner, key: inner.get(key, {}), keys, config)


def _drop_entries(config: Data, gone: set[str]) -> None:
    agents = _at(config, "agents")
    # Its users had commands only because they had the host.
    accounts = _at(config, "channels", "discord", "accounts")
    if any(_at(agents, "entries", name, "sandbox").get("mode") == "off" for name in gone & accounts.keys()):
        _at(config, "commands", "allowFrom")["discord"] = []
    for name in gone:
        for table in (agents.get("entries", {}), accounts):
            table.pop(name, None)
    left = agents.get("entries", {})
    for entry in left.values():
        if "allowAgents" in entry.get("subagents", {}):
            entry["subagents"]["allowAgents"] = [n for n in entry["subagents"]["allowAgents"] if n not in gone]
    for key in ("heartbeat", "systemAgent"):
        if (owner := _at(agents, "defaults", key)).get("agentId") in gone:
            del owner["agentId"]
            owner.update({"agentId": next(iter(left))} if left else {})
    if not left:
        for key in ("entries", "ownership"):
            agents.pop(key, None)


def silence(config: Data, binding: Data) -> None:
    """OpenClaw would hand what this binding matched to its system agent, which may not be sandboxed."""
    match = binding.get("match", {})
    if channel := _at(config, "channels").get(str(match.get("channel"))):
        channel.get("accounts", {}).get(match.get("accountId"), channel)["enabled"] = False


def without_agent(live: Data, address: str, entries: list[str]) -> Data:
    """`address` is what this gateway's agents call it. `entries` are its own and its front's, if it runs here."""
    config, gone = copy.deepcopy(live), set(entries)
    plugin = _at(config, "plugins", "entries", PLUGIN_ID, "config")
    peers = {peer for peer, sender in plugin.get("senders", {}).items() if sender == address}
    kept = []
    for binding in config.get("bindings", []):
        peer = _at(binding, "match", "peer").get("id") if binding["match"].get("channel") == "a2a" else None
        if binding["agentId"] in gone or peer in peers:
            peers.add(peer)
            if peer not in plugin.get("senders", {}):
                silence(config, binding)
        else:
            kept.append(binding)
    if "bindings" in config:
        config["bindings"] = kept
    for peer in peers:
        _at(config, "channels", "a2a", "peers").pop(peer, None)
    # The plugin's settings stay: changing them reloads every plugin, which a connected bot may not survive.
    if gone & _at(config, "agents", "entries").keys():
        _drop_entries(config, gone)
    return config
