"""From an OpenClaw config to one gateway's variables, its secrets, and a note for everything that changed."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from pathlib import Path

from .._inventory.model import Data
from .._plan.credentials import PROVIDER
from .agents import keep_general_tools, keep_sandbox_tools, translate_agents
from .audit import audit
from .discord import DISCORD, DiscordUnfitError, translate_discord
from .draft import Draft, ImportRefusedError, Kind, Note
from .elevated import translate_elevated
from .gateway import note_retired_models, translate_gateway
from .host import LiveHost, describe_host, take_environment
from .paths import translate_paths
from .plugins import finish_plugins, translate_plugins
from .release import choose_release
from .routing import translate_routing
from .sandbox import translate_sandboxes
from .secrets import extract_secrets
from .settle import settle, variables_of
from .source import ReadFile, load
from .spellings import respell
from .workspaces import guess_home, set_home, translate_workspaces


@dataclass(frozen=True)
class Imported:
    variables: Data
    vault: dict[str, str | None] = field(repr=False)
    notes: list[Note]


def _finish(draft: Draft, old: Data) -> Imported:
    translate_routing(draft)
    keep_general_tools(draft)
    keep_sandbox_tools(draft)
    planned = settle(draft)
    finish_plugins(draft, planned)
    note_retired_models(draft, planned)
    audit(draft, old, planned)
    fleet = "set fleet_name, which only a teardown can change, and tailscale_auth_key unless the host is on a tailnet"
    draft.note(Kind.TO_DO, ("group_vars/all",), fleet)
    return Imported(variables_of(draft), draft.vault, list(dict.fromkeys(draft.notes)))


def import_config(path: str, read: ReadFile, host: LiveHost | None = None, locks: Path | None = None) -> Imported:
    draft = load(path, read)
    if draft.get("secrets", "providers", PROVIDER):
        raise ImportRefusedError(f"{path} was written by clawfleet.sandbox. Use the inventory that it came from.")
    choose_release(draft, host.found["version"] if host else None, locks)
    respell(draft)
    extract_secrets(draft, take_environment(draft, host) if host else ())
    old = copy.deepcopy(draft.config)
    if host:
        set_home(draft, host.found["user"], host.found["home"])
        describe_host(draft, host)
    else:
        guess_home(draft)
    translate_workspaces(draft, host.found["workspaces"] if host else None)
    translate_sandboxes(draft)
    translate_paths(draft)
    translate_agents(draft)
    translate_elevated(draft)
    translate_gateway(draft)
    translate_plugins(draft, host.found["plugins"] if host else [])
    if draft.get(*DISCORD):
        try:
            translate_discord(with_bots := copy.deepcopy(draft))
            return _finish(with_bots, old)
        except DiscordUnfitError as reason:
            draft.note(Kind.OPEN, DISCORD, f"stays raw config, without our guards and preflight, because {reason}")
    return _finish(draft, old)
