#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: vps_sshd
short_description: Run the VPS's sshd for agents, and its shared folder
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Runs a second sshd, with a host key of its own, on the tailnet address alone. It reads keys only from root's
    files, forwards nothing, and ends a session's processes with its connection. In a session no setuid program
    works, so neither do cron, at or sudo.
  - The public sshd is told to refuse agents' accounts, and is asked whether it took that in.
  - Several fleets can share one VPS. With O(state=absent) the sshd goes only with the last of them.
requirements:
  - openssh-server
  - acl
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  address:
    description: The VPS's tailnet address. If omitted, that of C(tailscale0).
    type: str
  port: {description: The port for this fleet's agents., type: int, default: 22022}
  workspace:
    description:
      - The folder in which all agents can edit each other's files.
      - One that already holds files is refused, unless it belongs to the group C(clawfleet-agents).
    type: str
    default: /workspace
  egress:
    description:
      - What agents reach from the VPS. V(public) leaves out private ranges, the tailnet and the VPS itself.
      - Where fleets share the VPS, the strictest value of this and of each limit holds for all.
    type: str
    choices: [none, public]
    default: none
  memory_mb: {description: Memory for each connection., type: int, default: 1024}
  processes: {description: Processes and threads for each account., type: int, default: 256}
  disk_mb:
    description: An account with more than this in files is locked out. It is measured twice a minute.
    type: int
    default: 5120
  delete_data:
    description: With O(state=absent), when the last fleet leaves, also delete the shared folder and the agents' homes.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Serve agents
  clawfleet.sandbox.vps_sshd:
  register: sshd
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
address:
  description: The address that it listens on; null in check mode if there is none yet.
  returned: when O(state=present)
  type: str
port:
  description: The port.
  returned: when O(state=present)
  type: int
other_fleets:
  description: The other fleets that use this VPS.
  returned: success
  type: list
  elements: str
host_key:
  description: Its public host key; null in check mode if there is none yet.
  returned: when O(state=present)
  type: str
"""

import os

from ..module_utils import _accounts, _public_sshd, _shared_folder, _systemd
from ..module_utils import _agent_sshd as sshd
from ..module_utils import _vps_limits as limits
from ..module_utils._files import ensure_file, ensure_folder, read_record, remove, write_record
from ..module_utils._host import ROOT, Host, HostError
from ..module_utils._module import FLEET, STATE, Params, run_module
from ..module_utils._names import PATH, TAILNET_ADDRESS, require, require_port
from ..module_utils._network import TAILNET_INTERFACE, TAILNET_RANGE, first_ipv4, interface_addresses, listeners
from ..module_utils._ssh_keys import ensure_private_key

RECORD = "agent-sshd"
ARGUMENT_SPEC: Params = {
    "address": {"type": "str"},
    "port": {"type": "int", "default": 22022},
    "workspace": {"type": "str", "default": "/workspace"},
    "egress": {"type": "str", "choices": ["none", "public"], "default": "none"},
    "memory_mb": {"type": "int", "default": 1024},
    "processes": {"type": "int", "default": 256},
    "disk_mb": {"type": "int", "default": 5120},
    "delete_data": {"type": "bool", "default": False},
    **STATE,
    **FLEET,
}


def tailnet_address(host: Host, given: str | None) -> str | None:
    address = given or first_ipv4(
        interface_addresses(host).get(TAILNET_INTERFACE, []) if host.has_program("ip") else []
    )
    if not address:
        host.lacks("This host's tailnet address", "Join the tailnet first, as the tailscale role does.")
        return None
    if TAILNET_ADDRESS.matches(address):
        return address
    raise HostError(f"address must be a tailnet address, in {TAILNET_RANGE}, not {address!r}.")


def remove_table(host: Host) -> None:
    table = ("table", *limits.TABLE.split())
    loaded = host.has_program("nft") and not host.run("nft", "list", *table, check=False).returncode
    if loaded and host.change(f"nftables table {limits.TABLE}", "present", "absent"):
        host.run("nft", "delete", *table)


def listen(host: Host, address: str, fleets: Params) -> None:
    socket = _systemd.unit_path(sshd.SOCKET)
    text = sshd.socket_unit(address, [fleet["port"] for fleet in fleets.values()])
    chosen = limits.Limits.strictest(fleets.values())
    ensure_file(host, limits.FENCE_PATH, limits.FENCE, 0o755)
    ensure_file(host, limits.DISK_PATH, chosen.disk_script(fleet["workspace"] for fleet in fleets.values()), 0o755)
    units = {
        sshd.SOCKET: text,
        sshd.SERVICE: sshd.service_unit(chosen),
        limits.SLICE: limits.SLICE_UNIT,
        limits.DISK_SERVICE: limits.DISK_UNIT,
        limits.DISK_TIMER: limits.DISK_TIMER_UNIT,
    }
    rewritten = _systemd.write_units(host, {_systemd.unit_path(name): found for name, found in units.items()})
    if _systemd.unit_path(sshd.SERVICE) in rewritten and not host.check_mode:
        # Open connections would keep the old limits.
        host.run("systemctl", "stop", sshd.SERVICE.replace("@", "@*"))
    if chosen.egress == "none":
        remove_table(host)
    unit, timer = _systemd.show_units(host, [sshd.SOCKET, limits.DISK_TIMER])
    _systemd.ensure_running(host, timer)
    _systemd.warn_of_overrides(host, unit)
    _systemd.ensure_running(
        host, unit, "its unit has changed" if socket in rewritten or unit.predates(socket) else None
    )


def serve(host: Host, params: Params, record: Params) -> Params:
    port, workspace = require_port(params["port"], "port"), require(PATH, params["workspace"], "workspace")
    chosen = {key: params[key] for key in ("egress", "memory_mb", "processes", "disk_mb")}
    if min(params["memory_mb"], params["processes"], params["disk_mb"]) < 16:
        raise HostError("memory_mb, processes and disk_mb must each be 16 or more.")
    address = tailnet_address(host, params["address"])
    for found in listeners(host) if host.has_program("ss") else []:
        if (found.protocol, found.port) == ("tcp", port) and (
            found.wildcard or (found.address == address and found.pid != 1)
        ):
            raise HostError(f"Agents' sshd cannot have its port: {found} holds it. Set shared_vps_port to another.")
    fleets = record.get("fleets", {})
    _shared_folder.refuse_foreign(workspace, ours=any(fleet["workspace"] == workspace for fleet in fleets.values()))

    _public_sshd.refuse_agents(host, first_time=not fleets)
    fleets[params["fleet"]] = {"port": port, "workspace": workspace, "limits": chosen}
    write_record(host, RECORD, {"address": address, "fleets": fleets})
    _shared_folder.ensure(host, workspace, _accounts.ensure_group(host, sshd.GROUP))
    for folder in (sshd.FOLDER, sshd.KEYS_FOLDER, sshd.HOMES):
        ensure_folder(host, folder)
    host_key = ensure_private_key(host, sshd.HOST_KEY_PATH, ROOT)
    if not os.path.exists(limits.FULL_PATH):
        ensure_file(host, limits.FULL_PATH, "")
    ensure_file(host, sshd.CONFIG_PATH, sshd.CONFIG)
    listen(host, address or "(tailnet address)", fleets)
    return {
        "address": address,
        "port": port,
        "host_key": host_key,
        "other_fleets": sorted(fleets.keys() - {params["fleet"]}),
    }


def withdraw(host: Host, params: Params, record: Params) -> Params:
    fleets = {name: fleet for name, fleet in record.get("fleets", {}).items() if name != params["fleet"]}
    write_record(host, RECORD, {**record, "fleets": fleets} if fleets else {})
    if fleets:
        listen(host, record["address"], fleets)
        return {"other_fleets": sorted(fleets)}
    if remaining := [] if host.check_mode else _accounts.members(sshd.GROUP):
        raise HostError(f"These agents' accounts remain, so the sshd does too: {', '.join(remaining)}. Remove them.")
    _systemd.remove_units(host, [sshd.SOCKET, limits.DISK_TIMER, limits.DISK_SERVICE])
    for path in (
        *map(_systemd.unit_path, (sshd.SERVICE, limits.SLICE)),
        sshd.FOLDER,
        limits.FENCE_PATH,
        limits.DISK_PATH,
    ):
        remove(host, path)
    remove_table(host)
    _public_sshd.forget_agents(host)
    # Without delete_data the group stays too, so that its gid, and the files, pass to no one else.
    if params["delete_data"] and (group := _accounts.find_group(sshd.GROUP)):
        workspace = require(PATH, params["workspace"], "workspace")
        if os.path.isdir(workspace) and os.lstat(workspace).st_gid == group.gr_gid:
            remove(host, workspace)
        remove(host, sshd.HOMES)
        if host.change(f"group {sshd.GROUP}", "present", "absent"):
            host.run("groupdel", sshd.GROUP)
    return {"other_fleets": []}


def apply(host: Host, params: Params) -> Params:
    return (serve if params["state"] == "present" else withdraw)(host, params, read_record(RECORD))


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
