"""From an OpenClaw config to one gateway's variables, its secrets, and a note for everything that changed."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...module_utils._core.config_diff import KeyPath
from .._channels.registry import CHANNELS
from .._inventory.model import Data
from .._plan.credentials import PROVIDER
from .agents import translate_agents
from .audit import audit
from .channels import translate_channel
from .draft import Draft, ImportRefusedError, Kind, Note, UnfitError
from .elevated import translate_elevated
from .gateway import note_retired_models, shorten_providers, translate_gateway
from .grants import keep_tools
from .host import LiveHost, describe_host, take_environment
from .mcp import SERVERS, translate_mcp
from .paths import translate_paths
from .plugins import finish_plugins, translate_plugins
from .release import choose_release
from .routing import translate_routing
from .sandbox import translate_sandboxes
from .secrets import extract_secrets, variables_in
from .settle import PlanRefusedError, settle, variables_of
from .source import ReadFile, load
from .spellings import respell
from .web import SEARCH, search_provider, translate_embeddings, translate_search, translate_serve
from .workspaces import guess_home, set_home, translate_workspaces


@dataclass(frozen=True)
class Imported:
    variables: Data
    vault: dict[str, str | None] = field(repr=False)
    notes: list[Note]


def _parts(draft: Draft) -> Iterator[tuple[KeyPath, Callable[[Draft], None]]]:
    """Those that stay raw config if our keys cannot say the same."""
    for name in (name for name in CHANNELS if draft.get("channels", name)):
        yield ("channels", name), partial(translate_channel, channel=CHANNELS[name])
    if search_provider(draft):
        yield SEARCH, translate_search
    if draft.get(*SERVERS):
        yield SERVERS, translate_mcp


def _finish(draft: Draft) -> Imported:
    translate_routing(draft)
    keep_tools(draft)
    planned = settle(draft)
    shorten_providers(draft)
    finish_plugins(draft, planned)
    note_retired_models(draft, planned)
    audit(draft, draft.old, planned)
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
    draft.old = copy.deepcopy(draft.config)
    draft.old_variables |= {*draft.variables.get("openclaw_environment", {}), *variables_in(draft.config)}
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
    translate_embeddings(draft)
    translate_serve(draft)
    imported = None
    for part, translate in list(_parts(draft)):
        try:
            translate(trial := copy.deepcopy(draft))
            imported, draft = _finish(copy.deepcopy(trial)), trial
        except UnfitError as reason:
            imported = None
            draft.keep_raw(part, reason)
        except PlanRefusedError as refusal:
            imported = None
            draft.keep_raw(part, refusal.reason)
    return imported or _finish(draft)
