"""The planned config against the old one: what is still open, what it needs, and any change that no step reported."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...module_utils._core.agent_entries import exact_ids
from ...module_utils._core.config_diff import KeyPath, leaves
from ...module_utils._core.config_keys import dig
from .._channels.channel import Channel
from .._channels.registry import CHANNELS
from .._inventory.model import Data
from .._plan.chat_commands import OPERATOR
from .._plan.messaging_config import POSTING_TOOLS
from .draft import AGENTS, DEFAULTS, Draft, Kind, as_list
from .secret_signs import VARIABLE
from .secrets import variables_in

_OPEN_SWITCH = re.compile(r"dangerous.*|allow(Insecure|Unsafe|Private).*|allowBots|noSandbox|autoApprove")
_OPEN_WORDS = (("dmPolicy", "open"), ("groupPolicy", "open"), ("security", "full"), ("ask", "off"), ("mode", "full"))
_COMMANDS = ("commands", "allowFrom")
_WEB_TOOLS = ("web_fetch", "web_search", "x_search")
_GRANTS = ("allow", "alsoAllow")
_QUIET = {
    (*DEFAULTS, "heartbeat", "every"): "heartbeats",
    ("plugins", "entries", "memory-core", "config", "dreaming", "enabled"): "memory dreaming",
    ("skills", "workshop", "autonomous", "mode"): "automatic skill reviews",
    ("update", "checkOnStart"): "update checks",
    ("models", "catalogRefresh", "enabled"): "the model catalogue's refresh",
    ("discovery", "mdns", "mode"): "mDNS",
    ("plugins", "entries", "codex", "enabled"): "the codex plugin",
    ("tools", "codeMode"): "Code Mode",
    ("cron", "triggers", "enabled"): "automations that run a command or a script",
    ("tools", "elevated", "enabled"): "elevated exec",
    (*DEFAULTS, "elevatedDefault"): "elevated exec, until a user or the agent asks for it",
    ("memory", "search", "provider"): "the embedding of memory. To have it, set openclaw_embeddings",
}


def _hashable(value: object) -> frozenset[tuple[KeyPath, object]]:
    return frozenset((path, repr(leaf) if isinstance(leaf, dict | list) else leaf) for path, leaf in leaves(value))


def _changed(old: Any, new: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    if isinstance(old, dict) and (old or isinstance(new, dict)):
        for key, inner in old.items():
            yield from _changed(inner, dig(new).get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        # The planner adds items of its own to some lists.
        kept = set(map(_hashable, new))
        yield from ((*path, str(index)) for index, item in enumerate(old) if _hashable(item) not in kept)
    elif old != new or old is None:
        yield path


def _unreported(draft: Draft, old: Data, planned: Data) -> None:
    reported = {note.path for note in draft.notes if note.path and note.kind is not Kind.OPEN}
    # The planner spells these lists out, tool by tool.
    reported |= {(*AGENTS, agent, "tools", "sandbox", "tools", key) for agent in draft.agents for key in _GRANTS}
    around = {path[:depth] for path in reported for depth in range(1, len(path))}
    for path in _changed(exact_ids(old), planned):
        if path not in around and not any(path[:depth] in reported for depth in range(1, len(path) + 1)):
            draft.note(Kind.NOT_CARRIED, path, "is empty, or is not the same in the plan")


def _open_rooms(draft: Draft, planned: Data, channel: Channel) -> None:
    root, shape = ("channels", channel.name), channel.shape
    for level in (root, *((*root, "accounts", name) for name in dig(planned, *root, "accounts"))):
        inherited = [dig(planned, *place).get(key) for place in (root, level) for key in shape.fallback]
        for name, room in dig(planned, *level, channel.rooms_key).items():
            if not any((*inherited, dig(room).get(shape.users), dig(room).get("roles"))):
                draft.note(Kind.OPEN, (*level, channel.rooms_key, name), "lists no users")


def _still_open(draft: Draft, planned: Data) -> None:
    for path, value in leaves(planned):
        if path[:3] == (*_COMMANDS, OPERATOR) or (path, value) == ((*_COMMANDS, "*"), []):
            continue
        if value == "*" and path[-1].isdecimal() and "deny" not in path:
            draft.note(Kind.OPEN, path[:-1], "has a wildcard")
        elif "*" in path:
            draft.note(Kind.OPEN, path[: path.index("*") + 1], "is a wildcard")
        if (path[-1], value) in _OPEN_WORDS or (value is True and _OPEN_SWITCH.fullmatch(path[-1])):
            draft.note(Kind.OPEN, path, f"is {str(value).lower()}")
    for channel in CHANNELS.values():
        if channel.shape.open_if_named and not any(channel.name in entry for entry in draft.agents.values()):
            _open_rooms(draft, planned, channel)


def _needed_variables(draft: Draft, planned: Data) -> None:
    names = variables_in(planned)
    for path, _value in leaves(planned):
        for depth in (depth for depth, key in enumerate(path, 1) if VARIABLE.search(key)):
            draft.note(Kind.TO_DO, path[:depth], "is kept, but OpenClaw fills in no variable in a key. Write it out")
    environment = draft.variables.get("openclaw_environment", {})
    known = {"HOME", "PATH", *environment, *dig(planned, "env"), *dig(planned, "env", "vars")}
    if needed := sorted(name for name in names - known if not name.startswith("CLAWFLEET_PAIR_")):
        draft.note(Kind.TO_DO, ("openclaw_environment",), f"add those that ~/.openclaw/.env lacks: {', '.join(needed)}")
    if any(name.startswith("IMPORTED_") for name in environment):
        text = "has secrets that share their text with a variable. An agent with no sandbox sees them in its commands"
        draft.note(Kind.OPEN, ("openclaw_environment",), text)


def _agents(draft: Draft, old: Data, planned: Data) -> None:
    for agent, entry in dig(planned, *AGENTS).items():
        path = (*AGENTS, agent)
        if agent not in draft.agents:
            text = "is new, and takes what sandboxed agents send to one that is not. Set trusts to pass it by"
            draft.note(Kind.TIGHTENED, path, text)
            continue
        before = as_list(dig(old, *path, "tools").get("deny"))
        added = [tool for tool in as_list(dig(entry, "tools").get("deny")) if tool not in before]
        if posting := [tool for tool in added if tool in POSTING_TOOLS]:
            text = f"now has {' and '.join(posting)}, which could post anywhere, or as another agent's bot"
            draft.note(Kind.TIGHTENED, (*path, "tools", "deny"), f"{text}. Its replies are still posted")
        if fetching := [tool for tool in added if tool in _WEB_TOOLS]:
            text = (
                f"now has {', '.join(fetching)}, which run outside the sandbox's limits. Use web and sandbox.egress, "
                "or add agents.entries.ID.tools.TOOL to openclaw_acknowledge"
            )
            draft.note(Kind.TIGHTENED, (*path, "tools", "deny"), text)
        if dig(entry, "tools", "elevated").get("enabled"):
            draft.note(Kind.OPEN, (*path, "tools", "elevated"), "lets its users' turns run commands on the host")
        if not entry.get("model") and not dig(planned, *DEFAULTS).get("model"):
            draft.note(Kind.TO_DO, (*path, "model"), "is not set, and site.yml needs one. Set it, or openclaw_model")


def audit(draft: Draft, old: Data, planned: Data) -> None:
    _unreported(draft, old, planned)
    _still_open(draft, planned)
    _needed_variables(draft, planned)
    _agents(draft, old, planned)
    if dig(planned, "session").get("dmScope") != dig(old, "session").get("dmScope"):
        draft.note(Kind.TIGHTENED, ("session", "dmScope"), "now gives each person's direct messages a new conversation")
    if dig(old, "channels") and dig(planned, *_COMMANDS).get("*") == [] and "*" not in dig(old, *_COMMANDS):
        text = "now keeps chat commands to owners, and to the listed users of agents that have the host anyway"
        draft.note(Kind.TIGHTENED, _COMMANDS, text)
    of_channels = {
        ("channels", name, *keys): f"this on {channel.title}"
        for name, channel in CHANNELS.items()
        for keys, value in leaves(channel.suggested)
        if value in (False, "off")
    }
    for path, what in (_QUIET | of_channels).items():
        if dig(planned, *path[:-1]).get(path[-1]) not in (None, True) and path[-1] not in dig(old, *path[:-1]):
            draft.note(Kind.TIGHTENED, path, f"was not set, and our default turns off {what}")
