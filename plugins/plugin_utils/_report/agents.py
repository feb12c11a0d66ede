"""What a report says of each agent: who can steer it, and what they then have."""

from __future__ import annotations

from dataclasses import dataclass

from .._controller.text import first_few, plain
from .._plan.doors import describe
from .._plan.types import Reach
from .overview import Report

MOST_WAYS = 12
MOST_NAMES = 100
NAMES_A_LINE = 40


@dataclass(frozen=True)
class Profile:
    subject: str
    flags: list[str]
    # Each label with its lines. What the agent does not have is left out.
    facts: dict[str, list[str]]


def _names(names: list[str]) -> list[str]:
    shown = first_few(names, MOST_NAMES)
    return [plain(", ".join(shown[start : start + NAMES_A_LINE])) for start in range(0, len(shown), NAMES_A_LINE)]


def _host_access(agent: Reach) -> list[str]:
    reasons = [*agent["host_access"], *(["it has elevated exec"] if agent["elevated"] else [])]
    reasons += ["an ACP binding runs a harness there"] if any(way["on_host"] for way in agent["ways_in"]) else []
    return reasons or ([] if agent["sandboxed"] else ["its commands are not kept in a sandbox"])


def _flags(agent: Reach) -> list[str]:
    flags = [f"Can run code on the host: {'; '.join(reasons)}"] if (reasons := _host_access(agent)) else []
    if strangers := agent["strangers"]:
        chain = " -> ".join(strangers["through"])
        flags.append(f"Strangers can steer it{f' through {chain}' if chain else ''}")
    return [plain(flag) for flag in flags]


def _profile(agent: Reach) -> Profile:
    ways = [plain(describe(way)) for way in agent["ways_in"]]
    inside, outside = ([tool for tool, at in agent["tools"].items() if at == place] for place in ("sandbox", "gateway"))
    senders = [
        f"{'anyone' if user == '*' else user} on {channel}"
        for channel, users in agent["commands"].items()
        for user in users
    ]
    facts = {
        "steered by": first_few(ways, MOST_WAYS) or ["only the operator"],
        "chat commands": _names(senders),
        "tools in its sandbox": _names(inside),
        "tools in the gateway": _names(outside),
        "tools": [] if inside or outside or not agent["tools_exact"] else ["none"],
        "other tools": [] if agent["tools_exact"] else ["any that plugins add"],
        "MCP servers": _names(agent["mcp"]),
        **{key: _names(agent[key]) for key in ("reads", "spawns", "mounts")},
        **{label: list(map(plain, first_few(lines, MOST_WAYS))) for label, lines in agent["facts"].items()},
    }
    subject = plain(f"{agent['id']}@{agent['gateway']}", 140)
    return Profile(subject, _flags(agent), {label: lines for label, lines in facts.items() if lines})


def profiles(data: Report, limit: int) -> tuple[list[Profile], int]:
    """At most `limit`, those with the most to worry about first, and how many are left out."""
    agents = sorted(data["agents"], key=lambda agent: -(2 * bool(_host_access(agent)) + bool(agent["strangers"])))
    return [_profile(agent) for agent in agents[:limit]], max(len(agents) - limit, 0)
