"""Revoked agents: which one is meant, what each host must cut, and the fleet without them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from ...module_utils._core.config_keys import dig
from ...module_utils._gateway.revoked_config import silence
from .._inventory.model import Agent, Data, Fleet, Member, account_name, agent_id, split_address
from .._inventory.problems import Place, suggestion
from .paths import End, front_id
from .sandbox_credentials import STILL_WITHHELD, withheld_names
from .types import RevocationPlan


def marks_of(gateway: Member, agent: Agent) -> list[str]:
    """Both of a renamed agent's ids, so that a rename lifts nothing."""
    return sorted({f"{name}@{gateway.name}" for name in (agent.id, agent.first_id)})


def find_agent(fleet: Fleet, address: str, place: Place) -> End | None:
    name, host = split_address(address)
    everyone = [End(gateway, agent) for gateway in fleet.values() for agent in gateway.agents]
    found = [
        end
        for end in everyone
        if agent_id(name) in (end.agent.id, end.agent.first_id) and host in ("", end.gateway.name)
    ]
    if len(found) != 1:
        known = [f"{end.agent.name}@{end.gateway.name}" for end in found or everyone]
        what = "is on several gateways" if found else "is no agent of the inventory"
        place.refuse(f"{address!r} {what}", suggestion("" if found else address, known))
    return found[0] if len(found) == 1 else None


def _left(member: Member, target: End) -> str:
    if member is target.gateway:
        return "The agent's entry, sandbox, bot and paths on this gateway may still work."
    if member.name == target.agent.vps:
        return "The agent's account and processes on this VPS may remain."
    return "This host has no mark yet, and any half of the agent's paths that it has remains."


def cut(member: Member, target: End) -> RevocationPlan:
    """The options of agent_revocation on this host."""
    gateway, agent = target.gateway, target.agent
    ids = sorted({agent.id, agent.first_id})
    fronts = {front_id(gateway, agent, agent.id)} - gateway.agents_by_id.keys()
    accounts = [account_name(member.settings["fleet_name"], gateway.name, name) for name in ids]
    return {
        "marks": marks_of(gateway, agent),
        "accounts": accounts if member.is_vps else [],
        "address": target.address_from(member) if member.is_gateway else None,
        "entries": [*ids, *fronts] if member is gateway else [],
        "user": member.settings.get("openclaw_user"),
        "fleet": member.settings["fleet_name"],
        "left": _left(member, target),
    }


def _raw_without(given: Data, stays: Callable[[str], bool], bots: set[tuple[str, str]]) -> Data:
    """`bots` are the channels and names of the accounts that go with their agents, so that they need no silencing."""
    raw = copy.deepcopy(given)
    for channel, name in bots:
        dig(raw, "channels", channel, "accounts").pop(name, None)
    if isinstance(bindings := raw.get("bindings"), list):
        raw["bindings"] = []
        for binding in bindings:
            match = dig(binding, "match")
            if stays(str(dig(binding).get("agentId"))):
                raw["bindings"].append(binding)
            elif (str(match.get("channel")), str(match.get("accountId"))) not in bots:
                silence(raw, binding)
    return raw


def without(fleet: Fleet, marks: Collection[str]) -> tuple[Fleet, list[str]]:
    """The fleet as if the inventory had never named those agents, and all the marks that it should bear."""
    gone = [(member, agent) for member in fleet.values() for agent in member.agents]
    gone = [(member, agent) for member, agent in gone if any(mark in marks for mark in marks_of(member, agent))]
    all_marks = {*marks, *(mark for pair in gone for mark in marks_of(*pair))}

    def stays(gateway: Member, address: str) -> bool:
        name, host = split_address(address)
        return f"{agent_id(name)}@{host or gateway.name}" not in all_marks

    def trimmed(member: Member) -> Member:
        if not member.is_gateway:
            return member
        lists = ("talks_to", "trusts", "reads", "spawns")
        agents = [
            replace(agent, **{key: [to for to in getattr(agent, key) if stays(member, to)] for key in lists})  # type: ignore[arg-type]
            for agent in member.agents
            if stays(member, agent.id)
        ]
        bots = {(name, agent.id) for agent in member.agents if not stays(member, agent.id) for name in agent.bots}
        raw = _raw_without(member.settings["openclaw_config"], partial(stays, member), bots)
        # With settings and no account, OpenClaw would make up one, and offer strangers to pair with it.
        for name in {name for name, _agent in bots} - {name for agent in agents for name in agent.bots}:
            if (block := dig(raw, "channels", name)) and not block.get("accounts"):
                block["enabled"] = False
        # The gateway would otherwise get a named secret that only a revoked agent's credential used.
        withheld = {STILL_WITHHELD: names} if (names := withheld_names(member)) else {}
        return replace(member, agents=agents, settings={**member.settings, "openclaw_config": raw, **withheld})

    return {name: trimmed(member) for name, member in fleet.items()} if gone else fleet, sorted(all_marks)
