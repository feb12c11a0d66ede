#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: agent_revocation
short_description: Cut an agent off on this host, at once
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - For this collection's playbooks. It needs no secret, and deletes none of the agent's files.
  - >-
    It leaves a mark, then ends the agent's VPS sessions, bridges, proxy and sandboxes, and takes its entry, bot and
    paths out of the running gateway by hot reload. A step that fails does not keep the others from being done.
  - For an agent that is not sandboxed the gateway is killed and started again, which ends that agent's commands.
  - With O(state=absent) only the marks go. The next run of C(site.yml) builds the agent again.
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  marks: {description: "The agents to mark, as C(ID@GATEWAY).", type: list, elements: str, required: true}
  accounts: {description: The agent's accounts on this host., type: list, elements: str, default: []}
  address: {description: "What this gateway's agents call it, if this host is a gateway.", type: str}
  entries:
    description: Its id and its front agent's, if it runs on this host.
    type: list
    elements: str
    default: []
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Revoke scout on its gateway
  clawfleet.sandbox.agent_revocation:
    marks: [scout@gateway-a]
    address: scout
    entries: [scout]
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

import json
import time
from collections.abc import Callable
from functools import partial

from ..module_utils import _accounts, _bridge, _egress_proxy, _revocations, _systemd
from ..module_utils._agent_sshd import GROUP, KEYS_FOLDER
from ..module_utils._config_diff import describe
from ..module_utils._docker import connect, our_containers, remove_containers_on
from ..module_utils._files import json_text, read_text, remove, write_file
from ..module_utils._gateway_service import took_new_config
from ..module_utils._gateway_unit import UNIT, config_path
from ..module_utils._host import Host, HostError, find_account
from ..module_utils._module import FLEET, STATE, Params, run_module
from ..module_utils._names import AGENT_ID, SSH_DIR, USER_NAME, network_name, require
from ..module_utils._revoked_config import without_agent
from ..module_utils._sandbox_state import SHARED, agent_of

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
    if (account := find_account(name)) and name in _accounts.members(GROUP):
        _accounts.end_processes(host, account)


def close_ways_out(host: Host, agent: str) -> None:
    units = [*(_bridge.unit_name(f"{agent}-{to}") for to in ("vps", "gateway")), _egress_proxy.unit_name(agent)]
    _systemd.remove_units(host, units)
    remove(host, f"{SSH_DIR}/{agent}/id_ed25519")


def end_sandboxes(host: Host, agents: list[str]) -> None:
    """The network goes too, or a turn in progress would make a new sandbox."""
    if not (engine := connect(host, needed=False)):
        return
    for container in our_containers(engine):
        if (agent := agent_of(container)) in agents and host.change(f"sandbox of {agent}", "present", "removed"):
            engine.remove_container(container["Id"], force=True)
    for network in engine.networks():
        if network["Name"] in map(network_name, agents) and host.change(
            f"network {network['Name']}", "present", "absent"
        ):
            remove_containers_on(host, engine, network["Name"])
            engine.remove_network(network["Id"])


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
    if config == live or not host.change(path, *describe(live, config)):
        return
    write_file(path, json_text(config), 0o600, user)
    entries = live.get("agents", {}).get("entries", {})
    sandboxes = [entries[name].get("sandbox", {}) for name in params["entries"] if name in entries]
    on_host = any(sandbox.get("mode") != "all" for sandbox in sandboxes)
    if _systemd.show_unit(host, UNIT).active and (on_host or not took_new_config(host, written_at)):
        host.run("systemctl", "kill", "--signal=KILL", UNIT, check=False)
        _systemd.restart(host, UNIT)
    if any(sandbox.get("scope") == "shared" for sandbox in sandboxes):
        end_sandboxes(host, [SHARED])


def apply(host: Host, params: Params) -> Params:
    fleet, marked = params["fleet"], set(_revocations.all_marks().get(params["fleet"], []))
    if params["state"] == "absent":
        _revocations.set_marks(host, fleet, marked - set(params["marks"]))
        return {}
    entries = [require(AGENT_ID, name, "Each of entries") for name in params["entries"]]
    steps: list[Callable[[], None]] = [
        partial(_revocations.set_marks, host, fleet, marked | set(params["marks"])),
        *(partial(close_account, host, require(USER_NAME, name, "Each of accounts")) for name in params["accounts"]),
        *(partial(close_ways_out, host, name) for name in entries),
        *([partial(end_sandboxes, host, entries)] if entries else []),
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


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
