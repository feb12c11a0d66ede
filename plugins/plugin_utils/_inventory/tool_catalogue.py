"""The tools that the supported releases of OpenClaw have, and how its lists name them."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

_SECTIONS = {
    "fs": "ls read write edit apply_patch",
    "runtime": "exec process code_execution secrets",
    "web": "web_search web_fetch x_search",
    "memory": "memory_search memory_get",
    "sessions": "sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn sessions_yield "
    "conversations_list conversations_send conversations_turn subagents session_status github_identity_status "
    "github_publish agents_wait suggest_task dismiss_task",
    "ui": "browser canvas show_widget screen dashboard terminal portal theme",
    "messaging": "message",
    "automation": "heartbeat_respond openclaw automations plugins gateway",
    "nodes": "nodes computer mobile_ui",
    "agents": "agents_list get_goal create_goal update_goal progress_card skill_workshop ask_user",
    "media": "view_image image_generate music_generate video_generate tts pdf",
}


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


BUILT_IN = _names(" ".join(_SECTIONS.values()))
# Of plugins that come with OpenClaw and are on by default. They are in no group of the above.
BUNDLED = _names("intent talk_voice node_inference transcripts file_fetch file_write dir_fetch dir_list")
OURS = _names("ask_agent read_agent_history discord_post remind")
KNOWN = BUILT_IN | BUNDLED | OURS
IN_SANDBOX = _names(f"{_SECTIONS['fs']} exec process")
# Each can run or install code outside a sandbox, or change the gateway's config.
ON_HOST = _names("gateway plugins nodes computer mobile_ui file_fetch file_write dir_fetch dir_list")
# They work on the host too, but OpenClaw builds them only for a session that has no sandbox, or a git worktree.
NOT_FOR_A_SANDBOX = _names("terminal portal openclaw skill_workshop github_publish")

PLUGINS, MCP = "group:plugins", "bundle-mcp"
GROUPS = {f"group:{name}": _names(tools) for name, tools in _SECTIONS.items()} | {
    "group:openclaw": BUILT_IN - IN_SANDBOX - {"canvas"},
    PLUGINS: frozenset({PLUGINS}),
}
_IN_NO_PROFILE = _names(
    "browser canvas show_widget heartbeat_respond openclaw nodes computer mobile_ui agents_list tts pdf"
)
PROFILES = {
    "minimal": _names("session_status gateway"),
    "coding": BUILT_IN - _IN_NO_PROFILE - {"message"} | {MCP},
    "messaging": _names(
        "secrets sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn sessions_yield "
        "conversations_list conversations_send conversations_turn subagents session_status theme message gateway "
        f"ask_user {MCP}"
    ),
}
# We write this list into the config, so that it stays as it is when a release adds to its own.
SANDBOX_DEFAULT = IN_SANDBOX | _names(
    "view_image sessions_list sessions_history sessions_search sessions_send sessions_spawn sessions_yield subagents "
    "session_status"
)
# A sandbox gets these only if its list names them.
SANDBOX_DENIED = _names("browser canvas computer mobile_ui nodes automations gateway")
_ALIASES = {"bash": "exec", "apply-patch": "apply_patch", "cron": "automations", "update_plan": "progress_card"}


def entries(given: object) -> frozenset[str]:
    """A list from the config, with its groups and aliases spelt out."""
    names = (str(entry).strip().lower() for entry in (given if isinstance(given, list) else ()))
    return frozenset(tool for name in names if name for tool in GROUPS.get(name, (_ALIASES.get(name, name),)))


def names(tool: str, listed: Iterable[str]) -> bool:
    """Whether one of the entries stands for the tool."""
    return any(
        entry == tool
        or (entry == PLUGINS and tool in BUNDLED | OURS)
        or ("*" in entry and fnmatchcase(tool, entry.replace("[", "[[]").replace("?", "[?]")))
        for entry in listed
    )
