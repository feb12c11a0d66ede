"""Our keys grant tools, and an agent must keep the others that it had."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig
from .._channels.registry import bots_of
from .._inventory.members import read_member
from .._inventory.model import Member
from .._inventory.problems import Findings
from .._inventory.tool_catalogue import SANDBOX_DEFAULT
from .._inventory.tool_schema import POLICY
from .._plan.features.registry import FEATURES
from .draft import AGENTS, Draft, Kind, as_list, as_read
from .settle import planner_input


def _grants(draft: Draft, gateway: Member) -> dict[str, list[str]]:
    """Those of paths and bots. A feature's are added to whatever lists there are."""
    found = {agent: ["ask_agent"] if entry.get("talks_to") else [] for agent, entry in draft.agents.items()}
    for agent in gateway.agents:
        found[agent.id] += [tool for bot in bots_of(gateway, agent) for tool in bot.channel.tools(bot)]
    return found


def _keep_general_tools(draft: Draft, grants: dict[str, list[str]]) -> None:
    """A grant gives an agent an alsoAllow of its own, which OpenClaw reads instead of the gateway's."""
    general = as_read(POLICY["also_allow"][0], draft.get("tools", "alsoAllow"))
    for agent, entry in draft.agents.items():
        if general and grants[agent] and not entry.get("tools", {}).keys() & {"allow", "also_allow"}:
            entry.setdefault("tools", {})["also_allow"] = general
            draft.note(Kind.TRANSLATED, (*AGENTS, agent, "tools", "alsoAllow"), "now repeats tools.alsoAllow")


def _keep_sandbox_tools(draft: Draft, grants: dict[str, list[str]]) -> None:
    """The planner shows an agent's named tools in its sandbox. One that had a list gains only our grants."""
    for agent, entry in draft.agents.items():
        tools, path = entry.get("tools", {}), (*AGENTS, agent, "tools", "sandbox", "tools")
        named = [tool for tool in tools.get("allow") or tools.get("also_allow") or [] if "*" not in tool]
        granted = grants[agent]
        if not entry["sandbox"] or not (named or granted):
            continue
        own, general = dig(draft.config, *path), dig(draft.config, "tools", "sandbox", "tools")
        if any(policy.get(key) for policy in (own, general) for key in ("allow", "alsoAllow")):
            had = as_list(own.get("alsoAllow", general.get("alsoAllow")))
            draft.put((*path, "alsoAllow"), had + (new := [tool for tool in granted if tool not in had]))
            if new:
                draft.note(Kind.TRANSLATED, (), f"{agent}'s sandbox also allows {' and '.join(new)}")
        elif more := sorted(set(named) - SANDBOX_DEFAULT):
            draft.note(Kind.OPEN, path[:-2], f"names tools that its sandbox hid, and now shows: {', '.join(more)}")


def _note_hidden(draft: Draft, gateway: Member, grants: dict[str, list[str]]) -> None:
    allowed = as_list(draft.get("tools", "allow"))
    for agent in gateway.agents if allowed else ():
        of_features = (tool for feature in FEATURES for tool in feature.grants(gateway, agent))
        for tool in (tool for tool in (*grants[agent.id], *of_features) if tool not in allowed):
            draft.note(Kind.TO_DO, ("tools", "allow"), f"add {tool}, unless a wildcard covers it")


def keep_tools(draft: Draft) -> None:
    gateway = read_member("gateway", planner_input(draft), Findings())
    grants = _grants(draft, gateway)
    _note_hidden(draft, gateway, grants)
    _keep_general_tools(draft, grants)
    _keep_sandbox_tools(draft, grants)
