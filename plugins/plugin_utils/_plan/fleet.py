"""From variables to each host's plan: pure data, with names in it and no secrets or discovered addresses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .._channels.registry import CHANNELS
from .._inventory import host_secrets
from .._inventory.checks import check_fleet
from .._inventory.members import read_member
from .._inventory.model import Data, Fleet, HostInput, account_name
from .._inventory.problems import Findings, Place
from . import revocation
from .chat_commands import limit_commands
from .config import environment, gateway_config
from .features.control_ui import refuse_untagged_servers
from .gateway import gateway_plan
from .heartbeats import warn_of_shared_heartbeats
from .host_access import with_host_access
from .needed_secrets import check_credentials
from .reach import reach_of
from .release_fit import refuse_lost_guards
from .strangers import find_exposures, warn_of_strangers
from .tailnet_policy import tailnet_policy
from .types import Account, HostPlan, RevocationPlan
from .unbound import warn_of_unbound_accounts
from .ways_in import find_ways
from .wiring import wire

_Plan = TypeVar("_Plan", HostPlan, RevocationPlan)
# The plan holds what follows from these, and secrets reach the roles straight from the inventory.
_NOT_PASSED_ON = {
    *("ansible_host", "ansible_port", "openclaw_config", "openclaw_environment"),
    *("openclaw_gateway_token", "openclaw_providers", "openclaw_secrets", "shared_vps_guests", "tailscale_auth_key"),
    *("openclaw_sandbox", "openclaw_tools", "openclaw_plugins", "openclaw_locks", "openclaw_search"),
    *("openclaw_budget", "signers"),
    *(name for channel in CHANNELS.values() for name in channel.variables),
}


def _accounts(fleet: Fleet) -> dict[str, list[Account]]:
    accounts: defaultdict[str, list[Account]] = defaultdict(list)
    for member in fleet.values():
        fleet_name = member.settings["fleet_name"]
        for agent in member.agents:
            if isinstance(agent.vps, str):
                name, first = (account_name(fleet_name, member.name, found) for found in (agent.id, agent.first_id))
                account: Account = {"name": name, "gateway": member.name, "agent": agent.id}
                if first != name:
                    account["renamed_from"] = first
                accounts[agent.vps].append(account)
        for guest, entry in member.settings.get("shared_vps_guests", {}).items():
            name = account_name(fleet_name, "guest", guest)
            accounts[member.name].append(
                {"name": name, "guest": guest, "public_key": entry["public_key"], "source": entry["source"]}
            )
    return accounts


@dataclass(frozen=True)
class FleetPlan(Generic[_Plan]):
    """With any problem there are only findings."""

    findings: Findings
    hosts: dict[str, _Plan] = field(default_factory=dict)
    tailnet_policy: Data = field(default_factory=dict)


def plan_fleet(
    hosts: Iterable[tuple[str, HostInput]],
    *,
    need_secrets: bool,
    with_policy: bool = False,
    revoked: Collection[str] = (),
) -> FleetPlan[HostPlan]:
    findings = Findings()
    fleet = {name: with_host_access(read_member(name, given, findings)) for name, given in hosts}
    check_fleet(fleet)
    refuse_untagged_servers(fleet)
    warn_of_shared_heartbeats(fleet)
    declared = {f"{agent.id}@{name}" for name, member in fleet.items() for agent in member.agents}
    fleet, marks = revocation.without(fleet, revoked) if revoked else (fleet, [])
    fleet, wirings = wire(fleet)
    configs, environments, ways = {}, {}, {}
    for name, member in fleet.items():
        if member.is_gateway:
            config = gateway_config(member, wirings[name])
            ways[name] = find_ways(member, wirings[name], config)
            configs[name] = limit_commands(member, config, ways[name])
            refuse_lost_guards(configs[name], member)
            environments[name] = environment(member.settings, member.place)
        if need_secrets:
            check_credentials(member, configs.get(name, {}))
    if findings.problems:
        return FleetPlan(findings)

    exposures = find_exposures(ways)
    warn_of_strangers(fleet, ways, exposures)
    accounts, plans = _accounts(fleet), {}
    for name, member in fleet.items():
        plan: HostPlan = {
            "settings": {key: value for key, value in member.settings.items() if key not in _NOT_PASSED_ON}
            | {key: host_secrets.without_secrets(member.settings[key]) for key in host_secrets.VARIABLES},
            "revoked": marks,
            "left_out": sorted(declared.intersection(marks)),
            "ssh": [member.ssh_address, member.ssh_port],
            "signers": member.settings["signers"],
        }
        if member.is_gateway:
            warn_of_unbound_accounts(member, configs[name], ways[name])
            reach = reach_of(member, wirings[name], configs[name], ways[name], exposures)
            plan["gateway"] = gateway_plan(fleet, member, wirings[name], configs[name], reach, environments[name])
        if member.is_vps:
            plan["vps"] = {"accounts": accounts[name]}
        plans[name] = plan
    return FleetPlan(findings, plans, tailnet_policy(fleet, wirings) if with_policy else {})


def plan_revocation(hosts: Iterable[tuple[str, HostInput]], address: str) -> FleetPlan[RevocationPlan]:
    """A mistake elsewhere in the inventory must not keep an agent from being cut off."""
    findings, elsewhere = Findings(), Findings()
    fleet = {name: with_host_access(read_member(name, given, elsewhere)) for name, given in hosts}
    if not (target := revocation.find_agent(fleet, address, Place(findings, "-e", ("agent",)))):
        return FleetPlan(Findings(findings.problems + elsewhere.problems))
    return FleetPlan(findings, {name: revocation.cut(member, target) for name, member in fleet.items()})
