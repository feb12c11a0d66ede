"""The doors that are no channels: webhooks, the gateway's own API, and plugins that start turns."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.config_diff import leaves
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import PLUGIN_ID
from .._inventory.model import Data
from .doors import WILDCARD, Door, Who, texts
from .routing import agents_named_in, default_agents, normal_id

# A door, and the agents that it leads to.
Doors = Iterator[tuple[Door, list[str]]]


def _hooks(config: Data, everyone: list[str]) -> Doors:
    hooks = dig(config, "hooks")
    if not hooks.get("enabled"):
        return
    listed = texts(hooks.get("allowedAgentIds", [WILDCARD]))
    allowed = everyone if WILDCARD in listed else [normal_id(agent) for agent in listed]
    yield Door("webhook", str(hooks.get("path") or "/hooks"), Who.TOKEN), allowed
    mappings = [dig(found) for found in hooks["mappings"]] if isinstance(hooks.get("mappings"), list) else []
    mappings += [{"match": {"path": "gmail"}}] if "gmail" in texts(hooks.get("presets")) else []
    if not (dig(hooks, "gmail") or any(_path(mapping) == "gmail" for mapping in mappings)):
        return
    store = dig(config, "agents", "defaults", "sessionStore")
    owners = [*default_agents(config), normal_id(store.get("agentId", ""))]
    for mapping in (mapping for mapping in mappings if _path(mapping) in ("gmail", "")):
        named = normal_id(mapping.get("agentId", ""))
        # A transform is a program, and chooses for itself.
        agents = everyone if "transform" in mapping else [named] if named in everyone else owners
        yield Door("webhook", "mail to Gmail", Who.ANYONE), [agent for agent in agents if agent in allowed]
        if "source" not in dig(mapping, "match"):
            return


def _path(mapping: Data) -> str:
    return str(dig(mapping, "match").get("path") or "").strip("/ ")


def _gateway(config: Data) -> Iterator[Door]:
    """The operator's own way, with the gateway's token, is on every gateway and so is left out."""
    gateway = dig(config, "gateway")
    auth, serves = dig(gateway, "auth"), dig(gateway, "tailscale").get("mode", "off")
    for name, endpoint in dig(gateway, "http", "endpoints").items():
        if dig(endpoint).get("enabled"):
            yield Door("gateway", f"the HTTP endpoint {name}", Who.TOKEN)
    if auth.get("mode") == "none":
        local = gateway.get("bind") == "loopback" and serves == "off"
        yield Door("gateway", "its port, from the host" if local else "its port", Who.ANYONE)
    elif auth.get("mode") not in ("token", "password"):
        yield Door("gateway", "its port, through a proxy", Who.UNKNOWN)
    if serves == "serve" and auth.get("allowTailscale") is not False:
        yield Door("gateway", "the tailnet, without a token", Who.MEMBERS)


def _mailboxes(settings: Data) -> Doors:
    for name, account in dig(settings, "accounts").items():
        senders, agents = texts(dig(account).get("allowedSenders")), [normal_id(dig(account).get("agentId"))]
        forgeable = dig(account, "senderAuth").get("min") in ("unverified", "mutable")
        if people := tuple(sender for sender in senders if not sender.startswith("@")):
            yield Door("imap", "mail", Who.ANYONE if forgeable else Who.LISTED, people, name), agents
        for domain in (sender for sender in senders if sender.startswith("@")):
            yield Door("imap", f"mail from {domain}", Who.ANYONE if forgeable else Who.MEMBERS, account=name), agents


def _plugins(config: Data) -> Doors:
    for name, entry in dig(config, "plugins", "entries").items():
        settings = dig(entry, "config")
        if name == PLUGIN_ID or dig(entry).get("enabled") is False:
            continue
        named = list(agents_named_in(settings))
        if name == "imap":
            yield from _mailboxes(settings)
        elif name == "voice-call":
            # Even with a list, since a caller's number can be forged.
            if settings.get("inboundPolicy", "disabled") != "disabled":
                yield Door(name, "calls", Who.ANYONE), named + ([] if "agentId" in settings else default_agents(config))
        elif named:
            yield Door(name, "the plugin", Who.UNKNOWN), named


def endpoint_doors(config: Data) -> Doors:
    everyone = list(dig(config, "agents", "entries"))
    yield from _hooks(config, everyone)
    yield from ((door, everyone) for door in _gateway(config))
    yield from _plugins(config)
    # A file that is included here can hold a channel or a binding, and only the host has it.
    places = [(), ("hooks",), ("bindings",), ("broadcast",), ("gateway",), ("plugins",)]
    included = any("$include" in dig(config, *keys) for keys in places)
    if included or any("$include" in path for path, _value in leaves(dig(config, "channels"))):
        yield Door("config", "an included file", Who.UNKNOWN), everyone
