"""The tools that a config leaves an agent, worked out as OpenClaw's policies do.

Policies by provider, sender or group only take tools away, so they are left out: the set is the most that a turn has.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from ...module_utils._core.config_keys import dig
from .._inventory import tool_catalogue as catalogue
from .._inventory.model import Data
from .._inventory.tool_catalogue import KNOWN, MCP, PLUGINS, entries, names
from .mcp_names import all_tools, tool_prefix


@dataclass(frozen=True)
class _Policy:
    """An empty `allow` admits everything."""

    allow: frozenset[str] = frozenset()
    deny: frozenset[str] = frozenset()

    def admits(self, tool: str) -> bool:
        if names(tool, self.deny) or (tool not in KNOWN and PLUGINS in self.deny):
            return False
        # Which plugin brings which tool is not known here, so any entry for a plugin may stand for this one.
        may_be_meant = tool not in KNOWN and not self.allow <= KNOWN
        implied = tool == "apply_patch" and "write" in self.allow
        return not self.allow or may_be_meant or implied or names(tool, self.allow)


@dataclass(frozen=True)
class ToolSet:
    known: frozenset[str]
    # Entries for what plugins and MCP servers bring: a tool's name, a plugin's id or a pattern.
    others: frozenset[str]
    denied: frozenset[str]

    @property
    def listed(self) -> list[str]:
        return sorted(self.known | self.others)

    @property
    def open_ended(self) -> list[str]:
        """Entries under which a plugin or a release can add tools that nobody named."""
        return sorted(entry for entry in self.others if entry == PLUGINS or ("*" in entry and "__" not in entry))

    def mcp_servers(self, config: Data) -> dict[str, Data]:
        def covers(listed: frozenset[str], server: str) -> bool:
            return bool(listed & {MCP, PLUGINS}) or all_tools(server) in listed or names(all_tools(server), listed)

        return {
            name: dig(server)
            for name, server in dig(config, "mcp", "servers").items()
            if dig(server).get("enabled") is not False
            and not covers(self.denied, name)
            and (covers(self.others, name) or any(entry.startswith(f"{tool_prefix(name)}__") for entry in self.others))
        }


def _nearest(key: str, *levels: Data) -> object:
    return next((level[key] for level in levels if level.get(key) is not None), None)


def _policy(tools: Data) -> _Policy:
    allow = entries(tools.get("allow"))
    return _Policy(allow and allow | entries(tools.get("alsoAllow")), entries(tools.get("deny")))


def _profile(own: Data, general: Data) -> _Policy:
    allow = catalogue.PROFILES.get(str(_nearest("profile", own, general)), frozenset())
    return _Policy(allow and allow | entries(_nearest("alsoAllow", own, general)))


def _sandbox(own: Data, general: Data) -> _Policy:
    levels = dig(own, "sandbox", "tools"), dig(general, "sandbox", "tools")
    allow, also, deny = (_nearest(key, *levels) for key in ("allow", "alsoAllow", "deny"))
    named = entries(allow) | entries(also)
    usual = frozenset(tool for tool in catalogue.SANDBOX_DENIED if not names(tool, named))
    if allow is None:
        named |= catalogue.SANDBOX_DEFAULT
    # OpenClaw adds view_image to any list.
    admitted = frozenset() if allow == [] else named | {"view_image"}
    return _Policy(admitted, (usual if deny is None else entries(deny)) | catalogue.NOT_FOR_A_SANDBOX)


@lru_cache(maxsize=256)
def _left_by(policies: tuple[_Policy, ...], candidates: frozenset[str]) -> ToolSet:
    left = frozenset(tool for tool in KNOWN | candidates if all(policy.admits(tool) for policy in policies))
    return ToolSet(left & KNOWN, left - KNOWN, frozenset().union(*(policy.deny for policy in policies)))


def tool_set(general: Data, own: Data, *, sandboxed: bool) -> ToolSet:
    """From the gateway's `tools` and the agent's."""
    policies = (
        _profile(own, general),
        _policy(general),
        _policy(own),
        _sandbox(own, general) if sandboxed else _Policy(),
    )
    last_list = next((policy.allow for policy in reversed(policies) if policy.allow), frozenset({"*"}))
    found = _left_by(policies, last_list)
    # Our own tools are optional: only a list that names one has it.
    asked = entries(own.get("allow")) | entries(own.get("alsoAllow"))
    return ToolSet(found.known - (catalogue.OURS - asked), found.others, found.denied)
