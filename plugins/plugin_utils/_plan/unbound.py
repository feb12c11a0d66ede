"""A warning for each account of a channel that no binding names, since OpenClaw then picks its agent."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from .._inventory.model import Data, Member
from .._inventory.problems import nearest
from .doors import WILDCARD
from .routing import default_agents, normal_id
from .ways_in import Way


def _bound(config: Data, channel: str) -> set[str]:
    bindings = config.get("bindings")
    matches = [dig(binding, "match") for binding in (bindings if isinstance(bindings, list) else [])]
    given = (match.get("accountId") for match in matches if str(match.get("channel")).strip().lower() == channel)
    return {name if name == WILDCARD else normal_id(name) for name in (str(one or "default").strip() for one in given)}


def warn_of_unbound_accounts(gateway: Member, config: Data, ways: list[Way]) -> None:
    agents = [agent.id for agent in gateway.agents if not agent.front_of]
    heard = {(way.door.channel, way.door.account) for way in ways if way.chat}
    bound = {channel: _bound(config, channel) for channel in {channel for channel, _account in heard}}
    # A lone agent is the one that was meant.
    for channel, account in sorted(heard) if len(agents) > 1 else ():
        if bound[channel] & {account, WILDCARD}:
            continue
        known = {normal_id(name): name for name in dig(config, "channels", channel, "accounts")}
        stray = {name for name in bound[channel] - known.keys() if (channel, name) not in heard}
        match = f"{{channel: {channel}, accountId: {account}}}"
        fix = f"Add {{agentId: {nearest(account, agents) or 'NAME'}, match: {match}}} to openclaw_config.bindings."
        if close := nearest(account, stray):
            fix = f"A binding names the account {close}, which is not there. Did you mean {account}?"
        fate = next((f"go to {agent}" for agent in default_agents(config)), "are dropped")
        keys = ("accounts", known[account]) if account in known else ()
        gateway.place.at("openclaw_config", "channels", channel, *keys).warn(
            f"has no binding, so its messages {fate}", fix
        )
