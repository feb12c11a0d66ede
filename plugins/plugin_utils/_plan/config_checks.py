"""Checks of the sandboxes and bindings that a config ends up with, whatever raw config went into it."""

from __future__ import annotations

import re

from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import SSH_MOUNT
from ...module_utils._sandbox.credential_names import TRUST_MOUNT
from .._inventory.agent_schema import INSTALL_ADVICE, normal_path
from .._inventory.model import Agent, Data, Member
from .._inventory.problems import suggestion
from . import derived_config as derived
from .raw_config import RawReader


def _why_forbidden(gateway: Member, agent: Agent, bind: str) -> str | None:
    source, _sep, rest = bind.partition(":")
    target = normal_path(rest.partition(":")[0])
    if "$" in bind:
        return "OpenClaw would fill in the variable, so the folder cannot be checked"
    ours = ("/", SSH_MOUNT, *([TRUST_MOUNT] if agent.sandbox["credentials"] else []))
    if target in ours or target.split("/")[1] in ("workspace", "agent"):
        return f"the sandbox needs {target} for itself"
    return gateway.exposure(agent, normal_path(source))


def check_sandbox(gateway: Member, agent: Agent, sandbox: Data) -> None:
    docker = sandbox["docker"]
    if re.fullmatch(r"\s*(\+?0+|root)\s*(:.*)?", str(docker.get("user"))) and sandbox.get("workspaceAccess") == "rw":
        agent.place.at("config", "sandbox", "docker", "user").refuse(
            "is root, whose files in the workspace the gateway could not read", INSTALL_ADVICE
        )
    for bind in map(str, docker["binds"]):
        if bind not in (derived.key_mount(agent), *derived.own_mounts(agent)) and (
            reason := _why_forbidden(gateway, agent, bind)
        ):
            keys = (
                ("sandbox", "mounts") if bind in agent.sandbox["mounts"] else ("config", "sandbox", "docker", "binds")
            )
            agent.place.at(*keys).refuse(
                f"{bind} is forbidden: {reason}", "Mount a folder that holds only what it needs."
            )
    browser_binds = dig(sandbox, "browser").get("binds")
    for bind in map(str, browser_binds if isinstance(browser_binds, list) else []):
        if reason := _why_forbidden(gateway, agent, bind):
            place = agent.place.at("config", "sandbox", "browser", "binds")
            place.refuse(f"{bind} is forbidden: {reason}", "Mount a folder that holds only what it needs.")
    bridged = agent.vps or agent.gateway_bridge or agent.has_proxy or agent.sandbox["browser"]
    if bridged and sandbox.get("backend", "docker") != "docker":
        agent.place.at("config", "sandbox", "backend").refuse(
            "has no bridges", "Remove it, or vps, egress, credentials, browser and gateway_bridge."
        )


def _reroutes(match: Data, ours: Data) -> bool:
    """Whether a hand-made binding could take messages that one of ours routes."""
    channel = str(match.get("channel")).strip().lower()
    if channel == "a2a":
        return str(dig(match, "peer").get("id")).lower().partition(":")[0] in dig(ours, "channels", "a2a", "peers")
    accounts = dig(ours, "channels", channel, "accounts")
    return bool(accounts) and str(match.get("accountId") or "*").strip().lower() in {"*", *accounts}


def check_bindings(gateway: Member, bindings: object, ours: Data, reader: RawReader) -> None:
    ids = [agent.id for agent in gateway.agents]
    for index, binding in enumerate(bindings if isinstance(bindings, list) else []):
        place = gateway.place.at("openclaw_config", "bindings", index)
        if (target := str(dig(binding).get("agentId"))).lower() not in ids:
            place.refuse(
                f"names the agent {target!r}, which this gateway does not have",
                f"Remove the binding, or name another agent. {suggestion(target, ids, '')}".strip(),
            )
        elif _reroutes(dig(binding, "match"), ours):
            reader.refuse_unless_acknowledged(
                place, ("bindings",), "could take messages that are meant for another agent"
            )
