"""An agent's `tools` in openclaw.json, as far as they follow from the inventory."""

from __future__ import annotations

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import dig
from ...module_utils._core.egress_rules import PUBLIC
from .._inventory import permissions as profiles
from .._inventory.model import Agent, Data, Member
from .messaging_config import denied_tools


def _unconfined(agent: Agent) -> list[str]:
    """These run in the gateway, where no fence is, and take addresses from the agent."""
    if not agent.has_sandbox:
        return []
    searches = [] if agent.sandbox["egress"] == [PUBLIC] else ["web_search", "x_search"]
    return ["web_fetch", "message", *(tool for tool in searches if not (agent.web and tool == "web_search"))]


def _acknowledgement(agent: Agent, tool: str) -> str:
    return f"agents.entries.{agent.id}.tools.{tool}"


def _withheld(gateway: Member, agent: Agent) -> list[str]:
    insisted = gateway.settings["openclaw_acknowledge"]
    return [tool for tool in _unconfined(agent) if _acknowledgement(agent, tool) not in insisted]


def _beyond_permissions(agent: Agent) -> list[str]:
    if agent.sandbox["permissions"] is None:
        return []
    profile = profiles.tightest(agent.sandbox["permissions"])
    return [
        *([] if profile.shell else ["group:runtime"]),
        *([] if profile.reads else ["read", "ls", "edit", "view_image", "pdf", "group:memory"]),
        *([] if profile.writes else ["write", "edit", "apply_patch"]),
    ]


def _asked_for(agent: Agent) -> list[str]:
    return agent.tools.get("allow") or agent.tools.get("also_allow") or []


def warn_of_grants(gateway: Member, agent: Agent) -> None:
    place, withheld, posting = agent.place.at("tools"), _withheld(gateway, agent), denied_tools(gateway, agent)
    for tool in sorted(set(_asked_for(agent)).intersection(withheld)):
        place.warn(
            f"grants {tool}, which runs outside the sandbox's limits, so it stays off",
            f"Use sandbox.egress, or add {_acknowledgement(agent, tool)} to openclaw_acknowledge.",
        )
    for tool in (tool for tool in _unconfined(agent) if tool not in withheld + posting):
        place.warn(
            f"may grant {tool}, which runs outside the sandbox's limits",
            f"{_acknowledgement(agent, tool)} is in openclaw_acknowledge, so it is not denied.",
        )
    for tool in sorted(set(_asked_for(agent)).intersection(posting) - set(withheld)):
        place.warn(
            f"grants {tool}, which could post as another agent's bot, so it stays denied", "discord_post is there."
        )


def tool_policy(gateway: Member, agent: Agent, granted: list[str]) -> Data:
    """`granted` are the tools that its paths and its bots bring."""
    tools, listed = agent.tools, [*_asked_for(agent), *granted]
    listed += ["browser"] if agent.sandbox["browser"] and "browser" not in listed else []
    denied = tools.get("deny") or []
    refused = [*denied, *denied_tools(gateway, agent), *_withheld(gateway, agent), *_beyond_permissions(agent)]
    # A sandbox has a list of its own, which would otherwise still hide a tool that the policy grants by name.
    by_name = [tool for tool in listed if "*" not in tool and "*" not in denied]
    keys = {
        "profile": tools.get("profile"),
        "allow" if tools.get("allow") else "alsoAllow": listed,
        "deny": ["*"] if agent.front_of else list(dict.fromkeys(refused)),
        "sandbox": {"tools": {"alsoAllow": by_name}} if by_name and agent.has_sandbox else None,
    }
    return {key: value for key, value in keys.items() if value}


def _listed(level: Data, key: str) -> list[str] | None:
    return found if isinstance(found := level.get(key), list) else None


def granting(general: Data, own: Data, agent: Agent, granted: list[str]) -> Data:
    """What adds these tools to an agent's `tools`, whichever lists raw config has given it or the gateway."""
    if not granted or "*" in (_listed(own, "deny") or []):
        return {}
    # OpenClaw takes only one of the two lists, and an agent's alsoAllow replaces the gateway's.
    key = "allow" if _listed(own, "allow") else "alsoAllow"
    given = _listed(own, key) if key in own else _listed(general, key)
    patch: Data = {key: list(dict.fromkeys([*(given or []), *granted]))}
    if agent.has_sandbox:
        patch["sandbox"] = {
            "tools": {"alsoAllow": [*(_listed(dig(own, "sandbox", "tools"), "alsoAllow") or []), *granted]}
        }
    return patch


def with_gateway_grants(general: Data, own: Data, agent: Agent) -> Data:
    """An agent's alsoAllow replaces the gateway's, which is not meant when it is only there for our grants."""
    lists = [dig(tools, "sandbox", "tools").get("alsoAllow") for tools in (general, own)]
    if "alsoAllow" in dig(agent.config, "tools", "sandbox", "tools") or not all(isinstance(one, list) for one in lists):
        return own
    joined = [tool for one in lists for tool in one or []]
    return dict(merge_patch(own, {"sandbox": {"tools": {"alsoAllow": joined}}}))
