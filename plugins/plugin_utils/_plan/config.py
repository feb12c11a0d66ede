"""A gateway's whole openclaw.json: what is derived, with raw config over it."""

from __future__ import annotations

import json
from collections.abc import Callable

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_diff import is_secret_key
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import FINGERPRINT_VARIABLE, digest
from .._inventory.model import Agent, Data, Member
from .._inventory.problems import Place
from .._inventory.secret_marker import is_secret_marker
from . import bot_config, messaging_config
from . import derived_config as derived
from .config_checks import check_bindings, check_sandbox
from .features.registry import FEATURES
from .plugin_config import switched_on, with_pinned_plugins, without_ungranted_tools
from .raw_config import RawReader, layered, refuse_literal_secret, secret_name
from .release_fit import fitted_defaults, refuse_lost_guards
from .scratch_space import sized_tmpfs
from .tool_guards import guarded
from .tool_policy import granting
from .types import Secret
from .wiring import Wiring


def _gateway_keys(settings: Data, host: Place) -> Data:
    """A provider's models are in OpenClaw's own keys, so they are read as raw config is."""
    keys = derived.gateway_keys(settings)
    for name, provider in dig(keys, "models", "providers").items():
        if "models" in provider:
            place, path = host.at("openclaw_providers", name, "models"), ("models", "providers", name, "models")
            provider["models"] = RawReader(settings).clean(provider["models"], place, path)
    return keys


def _suggested(gateway: Member, *more: Data) -> Data:
    defaults = layered(derived.suggested(gateway.agents), bot_config.suggested(gateway), *more)
    # OpenClaw warns of settings for a memory plugin that is not the chosen one.
    if dig(gateway.settings["openclaw_config"], "plugins", "slots").get("memory") not in (None, "memory-core"):
        defaults = merge_patch(defaults, {"plugins": {"entries": {"memory-core": None}}})
    guards = (derived.suggested_guards(gateway.agents), bot_config.suggested_guards(gateway))
    return layered(fitted_defaults(defaults, gateway.release), *guards, switched_on(gateway.plugins))


def lone_gateway_config(gateway: Member) -> Data:
    """For the openclaw role used alone, where any agents come from raw config."""
    settings, place = gateway.settings, gateway.place
    keys = _gateway_keys(settings, place)
    raw = RawReader(settings).read(settings["openclaw_config"], keys, place.at("openclaw_config"))
    config = with_pinned_plugins(layered(_suggested(gateway), keys, raw), gateway.plugins, place)
    refuse_lost_guards(config, gateway)
    return without_ungranted_tools(gateway, config)


def effective_sandbox(config: Data, agent: Agent) -> Data:
    """An agent's sandbox settings as OpenClaw resolves them."""
    general, own = dig(config, "agents", "defaults", "sandbox"), dig(config, "agents", "entries", agent.id, "sandbox")
    if own.get("scope") == "shared":
        own = {**own, "docker": {}}
    sandbox: Data = merge_patch(general, own)
    lists = [dig(level, "docker").get("binds") for level in (general, own)]
    sandbox["docker"] = {
        **dig(sandbox, "docker"),
        "binds": [b for found in lists if isinstance(found, list) for b in found],
    }
    # OpenClaw adds these up too.
    inherited, own_binds = (dig(level, "browser").get("binds") for level in (general, own))
    if isinstance(inherited, list) and isinstance(own_binds, list):
        sandbox["browser"] = {**sandbox["browser"], "binds": inherited + own_binds}
    return sandbox


def _check_final(gateway: Member, config: Data) -> None:
    for agent in gateway.agents:
        if agent.has_sandbox:
            check_sandbox(gateway, agent, effective_sandbox(config, agent))
        if agent.gateway_bridge and dig(config, "gateway", "auth").get("mode") not in ("token", "password"):
            agent.place.at("gateway_bridge").refuse("needs the gateway's auth", "Leave gateway.auth.mode at token.")


def _with_docker_keys(gateway: Member, config: Data, keys_for: Callable[[Agent, Data], Data]) -> Data:
    """`keys_for` is given each agent that has a sandbox, with the settings that this ends up with."""
    patch: Data = {"entries": {}}
    for agent in gateway.agents:
        if agent.has_sandbox:
            keys = {"sandbox": {"docker": keys_for(agent, effective_sandbox(config, agent))}}
            if agent.has_own_sandbox:
                patch["entries"][agent.id] = keys
            else:
                patch["defaults"] = keys
    return dict(merge_patch(config, {"agents": {key: keys for key, keys in patch.items() if keys}}))


def _scratch_keys(_agent: Agent, sandbox: Data) -> Data:
    return {"tmpfs": sized} if (sized := sized_tmpfs(sandbox["docker"])) else {}


def _stamp(agent: Agent, sandbox: Data) -> Data:
    """A digest of the sandbox's settings for its environment, where a running container shows it."""
    workspace = None if sandbox.get("workspaceAccess") == "none" else agent.workspace
    settings = json.dumps([{**sandbox, "mode": None}, workspace], sort_keys=True)
    return {"env": {FINGERPRINT_VARIABLE: digest(settings, 16)}}


def _with_features(gateway: Member, config: Data) -> Data:
    entries = {}
    for agent in (agent for agent in gateway.agents if not agent.front_of):
        granted = [tool for feature in FEATURES for tool in feature.grants(gateway, agent)]
        if tools := granting(dig(config, "tools"), dig(config, "agents", "entries", agent.id, "tools"), agent, granted):
            entries[agent.id] = {"tools": tools}
    config = merge_patch(config, {"agents": {"entries": entries}}) if entries else config
    for feature in FEATURES:
        config = feature.settled(gateway, config)
    return config


def gateway_config(gateway: Member, wiring: Wiring) -> Data:
    reader, place = RawReader(gateway.settings, bot_config.guarded(gateway)), gateway.place.at("openclaw_config")
    keys = layered(
        _gateway_keys(gateway.settings, gateway.place),
        derived.agent_keys(gateway, wiring),
        messaging_config.keys(gateway, wiring),
        bot_config.keys(gateway, wiring.company),
        *(feature.keys(gateway) for feature in FEATURES),
    )
    general = gateway.settings["openclaw_config"]
    for roster in dig(general, "agents").keys() & {"entries", "list"}:
        place.at("agents", roster).refuse("would make agents that nothing contains", "Use openclaw_agents.NAME.config.")
        general = merge_patch(general, {"agents": {roster: None}})
    entries = {
        agent.id: reader.read(
            agent.config, keys["agents"]["entries"][agent.id], agent.place.at("config"), ("agents", "entries", agent.id)
        )
        for agent in gateway.agents
    }
    raw = reader.read(general, keys, place)
    suggested = _suggested(gateway, *(feature.suggested(gateway) for feature in FEATURES))
    config = layered(suggested, keys, raw, {"agents": {"entries": entries}} if entries else {})
    config = _with_features(gateway, config)
    check_bindings(gateway, raw.get("bindings"), keys, reader)
    _check_final(gateway, config)
    config = without_ungranted_tools(gateway, with_pinned_plugins(config, gateway.plugins, gateway.place))
    sized = _with_docker_keys(gateway, guarded(gateway, config), _scratch_keys)
    return _with_docker_keys(gateway, sized, _stamp)


def environment(settings: Data, host: Place) -> dict[str, str | Secret]:
    """Text, or {"secret": name} for the module to fill in."""
    found: dict[str, str | Secret] = {}
    place = host.at("openclaw_environment")
    for name, value in settings["openclaw_environment"].items():
        if is_secret_marker(value):
            found[name] = {"secret": secret_name(value, place.at(name), settings)}
        elif isinstance(value, dict | list):
            place.at(name).refuse("must be text", "Put it in quotes.")
        elif is_secret_key(name):
            refuse_literal_secret(place.at(name))
        else:
            found[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return found
