"""From one host's variables to a member of the fleet."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._channels.registry import CHANNELS
from .alert_schema import SECRET_TESTS
from .backup_schema import signers_path
from .files_schema import read_folder
from .gather import SecretPaths, gather
from .locks import read_release
from .model import Agent, Data, HostInput, Member, agent_id, default_workspace
from .plugin_needs import pinned_plugins
from .problems import Findings, Place, nearest
from .raw_types import with_typed_raw_config
from .readers import Fields, read
from .sandbox_settings import full_sandbox, full_tools
from .settings import ALL, CONNECTION, EVERY_HOST, GATEWAY, OPENCLAW, VPS
from .web_schema import with_page_reader

_PREFIXES = tuple({name[:4] for name in ALL})
_TOKENS: SecretPaths = SECRET_TESTS | {
    ("openclaw_agents", None, name, key): token.bot_id
    for name, channel in CHANNELS.items()
    for key, token in channel.tokens.items()
}


def read_settings(fields: Fields, given: HostInput, place: Place) -> Data:
    settings, named = {}, given.variables.get("openclaw_secrets")
    for name, (reader, default) in fields.items():
        value = gather(given.variables.get(name), place.at(name), given.render, _TOKENS, named)
        settings[name] = read(reader, value, place.at(name), default)
    if "openclaw_home" in fields:
        settings["openclaw_home"] = settings["openclaw_home"] or f"/home/{settings['openclaw_user']}"
    return settings


def _refuse_misspelt_variables(variables: Mapping[str, Any], place: Place) -> None:
    """People keep variables of their own beside ours, so only a near miss counts."""
    for name in variables:
        if name.startswith(_PREFIXES) and name not in ALL:
            # In a short name, two swapped letters are too much for the cutoff.
            swapped = (known for known in ALL if sorted(known) == sorted(name))
            close = nearest(name, ALL, cutoff=0.92) or next(swapped, None)
            if close and close not in variables and not name.startswith(f"{close}_"):
                place.at(name).refuse("is not a known variable", f"Did you mean {close}? If it is your own, rename it.")


def _agent(name: str, entry: Data, settings: Data, given: HostInput, place: Place) -> Agent:
    sandbox = full_sandbox(entry["sandbox"], settings, place.at("sandbox"))
    filled = {
        "workspace": entry["workspace"] or default_workspace(settings, agent_id(name)),
        "sandbox": with_page_reader(sandbox) if entry["web"] else sandbox,
        "files": read_folder(entry["files"], given.variables, place.at("files")),
        "tools": full_tools(entry["tools"], settings["openclaw_tools"]),
    }
    own = {key: value for key, value in entry.items() if key not in CHANNELS}
    bots = {channel: entry[channel] for channel in CHANNELS if entry[channel]}
    return Agent(name=name, id=agent_id(name), place=place, bots=bots, **{**own, **filled})


def read_lone_gateway(name: str, variables: Mapping[str, Any], findings: Findings) -> Member:
    """For the openclaw role used alone."""
    place = Place(findings, name)
    settings = read_settings(OPENCLAW, HostInput(variables, is_gateway=True, is_vps=False), place)
    release = read_release(settings, variables.get("inventory_dir"), place)
    settings = with_typed_raw_config(settings, release, place)
    return Member(name, place, True, False, settings, [], release, pinned_plugins(settings, [], release, place))


def read_member(name: str, given: HostInput, findings: Findings) -> Member:
    place, earlier = Place(findings, name), len(findings.problems)
    fields = {
        **EVERY_HOST,
        **(GATEWAY if given.is_gateway else {}),
        **(VPS if given.is_vps else {}),
    }
    _refuse_misspelt_variables(given.variables, place)
    settings = read_settings(fields, given, place)
    # Another tool may supply these at run time, so a failure to render them is no mistake.
    settings |= read_settings(CONNECTION, given, Place(Findings(), name))
    settings["signers"] = signers_path(settings["fleet_backups"], given.variables.get("inventory_dir"))
    if not given.is_gateway:
        return Member(name, place, given.is_gateway, given.is_vps, settings, [])
    release = read_release(settings, given.variables.get("inventory_dir"), place)
    settings = with_typed_raw_config(settings, release, place)
    entries = settings.pop("openclaw_agents")
    if entries is None and not any(found.variable == "openclaw_agents" for found in findings.problems[earlier:]):
        place.at("openclaw_agents").refuse(
            "is not defined, or is empty",
            f"Define it in host_vars/{name}.yml. To remove every agent, write `openclaw_agents: {{}}`.",
        )
    agents = [
        _agent(key, entry, settings, given, place.at("openclaw_agents", key)) for key, entry in (entries or {}).items()
    ]
    agents.sort(key=lambda agent: agent.id)
    plugins = pinned_plugins(settings, agents, release, place)
    return Member(name, place, given.is_gateway, given.is_vps, settings, agents, release, plugins)
