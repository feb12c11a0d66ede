"""Agents in an OpenClaw config that someone else wrote, under agents.entries or the older agents.list. Pure."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from .errors import HostError

Config = dict[str, Any]
# JavaScript rounds whole numbers past this, and Discord's IDs are past it.
_LARGEST_EXACT_NUMBER = 2**53 - 1


def exact_ids(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): exact_ids(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [exact_ids(inner) for inner in value]
    return str(value) if isinstance(value, int) and abs(value) > _LARGEST_EXACT_NUMBER else value


def merge_patch(target: Any, patch: Any) -> Any:
    """RFC 7396: mappings merge, null removes a key, and anything else replaces."""
    if not isinstance(patch, dict):
        return copy.deepcopy(patch) if isinstance(patch, list) else patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def _channel(binding: Config) -> object:
    return binding["match"].get("channel") if isinstance(binding.get("match"), dict) else None


def bindings_to(config: Mapping[str, Any], agents: Sequence[str]) -> list[str]:
    bindings = config.get("bindings")
    return [
        f"bindings[{index}] (channel {_channel(binding)}) names {binding['agentId']}"
        for index, binding in enumerate(bindings if isinstance(bindings, list) else [])
        if isinstance(binding, dict) and str(binding.get("agentId")).lower() in agents
    ]


def _roster(config: Config) -> tuple[Config, dict[str, Config]]:
    section = config.setdefault("agents", {})
    if not isinstance(section, dict):
        raise HostError("its agents key is not an object")
    listed, entries = section.get("list", []), section.get("entries", {})
    elsewhere = "$include" in config and not section.keys() & {"list", "entries"}
    if elsewhere or any(isinstance(part, dict) and "$include" in part for part in (section, listed, entries)):
        raise HostError("its agents may come from another file through $include. Move them into this file")
    if "list" in section and "entries" in section:
        raise HostError("it has both agents.list and agents.entries. Keep one")
    if not isinstance(listed, list) or not all(isinstance(entry, dict) and "id" in entry for entry in listed):
        raise HostError("agents.list must be a list of objects that each have an id")
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise HostError("agents.entries must be an object of objects")
    roster = {str(entry["id"]): entry for entry in listed} or entries
    if len({name.lower() for name in roster}) < len(listed or entries):
        raise HostError("two of its agents have the same id. Rename one")
    return section, roster


def with_agents(config: Config, present: Mapping[str, Config], absent: Sequence[str], *, replace: bool) -> Config:
    if blocking := bindings_to(config, absent):
        raise HostError(f"{'; '.join(blocking)}. Remove the binding, or point it at another agent, first")
    result = copy.deepcopy(config)
    section, roster = _roster(result)
    spelling = {name.lower(): name for name in roster}
    wanted = {name: entry for name, entry in roster.items() if name.lower() not in absent}
    if not roster and present and "main" not in [*present, *absent]:
        # With no roster OpenClaw runs one agent, main. The first entry would otherwise displace it.
        wanted["main"] = {}
    claimed = any(settings.get("default") for settings in present.values())
    for agent, settings in present.items():
        name = spelling.get(agent, agent)
        entry = wanted.get(name, {})
        # Being the default is the roster's business. Dropping it would undo what an earlier call had to add.
        kept = {"default": True} if entry.get("default") and not claimed else {}
        wanted[name] = merge_patch(kept if replace else entry, settings)
    if "list" in section:
        wanted = {name: {"id": name, **entry} for name, entry in wanted.items()}
    if wanted == roster:
        return config

    chosen = section.get("ownership") or any(entry.get("default") for entry in wanted.values())
    if len(wanted) > 1 and len(roster) <= 1 and not chosen:
        # OpenClaw wants to be told who gets unbound messages. This keeps them going where they went before.
        first = "main" if not roster and "main" in wanted else next(iter(wanted))
        wanted[first] = {**wanted[first], "default": True}
    if "list" in section:
        section["list"] = list(wanted.values())
    else:
        section["entries"] = wanted
    return result
