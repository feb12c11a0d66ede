"""A gateway's live config without one agent. Pure."""

from __future__ import annotations

import copy
from typing import Any

from .._core.config_keys import A2A_PEERS, PLUGIN_SETTINGS, dig

Data = dict[str, Any]


def _own_bots(config: Data, channel: str) -> set[str]:
    """The channel's accounts that the inventory gave to the agents of those names."""
    grants, accounts = dig(config, *PLUGIN_SETTINGS, "agents"), dig(config, "channels", channel, "accounts")
    return {name for name in accounts if channel in dig(grants, name).get("bots", ())}


def _drop_bots(config: Data, gone: set[str]) -> None:
    for channel, block in dig(config, "channels").items():
        for name in gone & _own_bots(config, channel):
            del block["accounts"][name]
            # OpenClaw would make up an account, and offer strangers to pair with it.
            block.update({} if block["accounts"] else {"enabled": False})


def _drop_entries(config: Data, gone: set[str]) -> None:
    agents = dig(config, "agents")
    # Its users had commands only because they had the host.
    on_host = {name for name in gone if dig(agents, "entries", name, "sandbox").get("mode") == "off"}
    lists = dig(config, "commands", "allowFrom")
    for channel in lists.keys() & dig(config, "channels").keys():
        own = _own_bots(config, channel)
        if on_host & own if own and own == dig(config, "channels", channel, "accounts").keys() else on_host:
            lists[channel] = []
    _drop_bots(config, gone)
    for name in gone:
        agents.get("entries", {}).pop(name, None)
    left = agents.get("entries", {})
    for entry in left.values():
        if "allowAgents" in entry.get("subagents", {}):
            entry["subagents"]["allowAgents"] = [n for n in entry["subagents"]["allowAgents"] if n not in gone]
    for key in ("heartbeat", "systemAgent"):
        if (owner := dig(agents, "defaults", key)).get("agentId") in gone:
            del owner["agentId"]
            owner.update({"agentId": next(iter(left))} if left else {})
    if not left:
        for key in ("entries", "ownership"):
            agents.pop(key, None)
        # OpenClaw then has an unsandboxed agent of its own, which would run the jobs of one named main.
        config.setdefault("cron", {})["enabled"] = False


def silence(config: Data, binding: Data) -> None:
    """OpenClaw would hand what this binding matched to its system agent, which may not be sandboxed."""
    match = binding.get("match", {})
    if channel := dig(config, "channels").get(str(match.get("channel"))):
        channel.get("accounts", {}).get(match.get("accountId"), channel)["enabled"] = False


def without_agent(live: Data, address: str, entries: list[str]) -> Data:
    """`address` is what this gateway's agents call it. `entries` are its own and its front's, if it runs here."""
    config, gone = copy.deepcopy(live), set(entries)
    plugin = dig(config, *PLUGIN_SETTINGS)
    peers = {peer for peer, sender in plugin.get("senders", {}).items() if sender == address}
    kept = []
    for binding in config.get("bindings", []):
        peer = dig(binding, "match", "peer").get("id") if binding["match"].get("channel") == "a2a" else None
        if binding["agentId"] in gone or peer in peers:
            peers |= {peer} - {None}
            if peer not in plugin.get("senders", {}):
                silence(config, binding)
        else:
            kept.append(binding)
    if "bindings" in config:
        config["bindings"] = kept
    for peer in peers:
        dig(config, *A2A_PEERS).pop(peer, None)
    # The plugin's settings stay: changing them reloads every plugin, which a connected bot may not survive.
    if gone & dig(config, "agents", "entries").keys():
        _drop_entries(config, gone)
    return config
