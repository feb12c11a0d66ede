"""Cut an agent off on this host, at once."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from functools import partial

from .._broker.names import DESCRIPTION
from .._core.browser_names import browser_of
from .._core.config_diff import describe
from .._core.config_keys import PLUGIN_SETTINGS, dig
from .._core.errors import HostError
from .._core.names import AGENT_ID, SSH_DIR, USER_NAME, network_name, require
from .._gateway import credential_proxy, revocations
from .._gateway.config import stored_secrets
from .._gateway.inline_secrets import spellings
from .._gateway.revoked_config import without_agent
from .._gateway.service import has_a_browser, took_new_config
from .._gateway.unit import UNIT, config_path
from .._sandbox import bridge, egress_proxy, mcp_server
from .._sandbox.state import SHARED, agent_of
from .._system import accounts, systemd
from .._system.docker import connect, our_containers, remove_containers_on
from .._system.files import ensure_file, json_object, json_text, read_text, remove, write_file
from .._system.host import Host, find_account
from .._system.module import FLEET, STATE, Params
from .._vps.agent_sshd import GROUP, KEYS_FOLDER

ARGUMENT_SPEC: Params = {
    "marks": {"type": "list", "elements": "str", "required": True},
    "accounts": {"type": "list", "elements": "str", "default": []},
    "address": {"type": "str"},
    "entries": {"type": "list", "elements": "str", "default": []},
    "user": {"type": "str", "default": "openclaw"},
    **STATE,
    **FLEET,
}


def close_account(host: Host, name: str) -> None:
    remove(host, f"{KEYS_FOLDER}/{name}", keep_parent=True)
    if (account := find_account(name)) and name in accounts.members(GROUP):
        accounts.end_processes(host, account)


def close_ways_out(host: Host, agent: str) -> None:
    units = [*(bridge.unit_name(f"{agent}-{to}") for to in ("vps", "gateway")), egress_proxy.unit_name(agent)]
    systemd.remove_units(host, units)
    credential_proxy.remove_proxies(host, [agent])
    remove(host, f"{SSH_DIR}/{agent}/id_ed25519")
    mcp_server.remove_servers(host, mcp_server.servers_of(agent))


def undescribe(host: Host, agents: list[str]) -> None:
    """The broker then makes no sandbox for them, and runs no command in one."""
    described = json_object(read_text(DESCRIPTION)).get("sandboxes", [])
    if (kept := [one for one in described if one["agent"] not in agents]) != described:
        ensure_file(host, DESCRIPTION, json_text({"sandboxes": kept}), 0o600)


def end_sandboxes(host: Host, agents: list[str]) -> None:
    """The network goes too, or a turn in progress would make a new sandbox."""
    if not (engine := connect(host, needed=False)):
        return
    for container in our_containers(engine):
        if (agent := agent_of(container)) in agents and host.change(f"sandbox of {agent}", "present", "removed"):
            engine.remove_container(container["Id"], force=True)
    names = {network_name(name) for agent in agents for name in (agent, browser_of(agent))}
    for network in engine.networks():
        if network["Name"] in names and host.change(f"network {network['Name']}", "present", "absent"):
            remove_containers_on(host, engine, network["Name"])
            engine.remove_network(network["Id"])


def drop_mcp_servers(config: Params, agents: list[str]) -> None:
    """OpenClaw then closes their connections, which those that are URLs have no other reason to."""
    for agent in agents:
        for name in dig(config, *PLUGIN_SETTINGS, "guards", agent).get("mcp", []):
            dig(config, "mcp", "servers").pop(name, None)


def edit_config(host: Host, params: Params) -> None:
    if not (user := find_account(params["user"])) or (text := read_text(path := config_path(user.home))) is None:
        return
    try:
        live = json.loads(text)
    except ValueError as error:
        raise HostError(
            f"{path} is not the JSON that we wrote. Run site.yml, which mends it and obeys the mark."
        ) from error
    config, written_at = without_agent(live, params["address"], params["entries"]), time.time()
    drop_mcp_servers(config, params["entries"])
    if config == live or not host.change(path, *describe(live, config, spellings(stored_secrets(user)))):
        return
    write_file(path, json_text(config), 0o600, user)
    entries = live.get("agents", {}).get("entries", {})
    sandboxes = [entries[name].get("sandbox", {}) for name in params["entries"] if name in entries]
    on_host = any(sandbox.get("mode") != "all" for sandbox in sandboxes)
    running = systemd.show_unit(host, UNIT).active
    reloaded = running and not on_host and took_new_config(host, written_at)
    if running and not reloaded:
        host.run("systemctl", "kill", "--signal=KILL", UNIT, check=False)
        systemd.restart(host, UNIT)
    if any(sandbox.get("scope") == "shared" for sandbox in sandboxes):
        end_sandboxes(host, [SHARED])
    # Last, because it waits for other agents' turns.
    if reloaded and has_a_browser(config):
        systemd.restart(host, UNIT)


def apply(host: Host, params: Params) -> Params:
    fleet, marked = params["fleet"], set(revocations.all_marks().get(params["fleet"], []))
    if params["state"] == "absent":
        revocations.set_marks(host, fleet, marked - set(params["marks"]))
        return {}
    entries = [require(AGENT_ID, name, "Each of entries") for name in params["entries"]]
    steps: list[Callable[[], None]] = [
        partial(revocations.set_marks, host, fleet, marked | set(params["marks"])),
        *(partial(close_account, host, require(USER_NAME, name, "Each of accounts")) for name in params["accounts"]),
        *(partial(close_ways_out, host, name) for name in entries),
        *(partial(step, host, entries) for step in (undescribe, end_sandboxes) if entries),
        *([partial(edit_config, host, params)] if params["address"] else []),
    ]
    failures = []
    for step in steps:
        try:
            step()
        except (HostError, OSError) as error:
            failures.append(str(error))
    if failures:
        raise HostError("\n".join(["The rest was done, but not this:", *failures]))
    return {}
