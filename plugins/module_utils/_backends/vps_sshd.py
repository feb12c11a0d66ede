"""Run the VPS's sshd for agents, and its shared folder."""

from __future__ import annotations

import os

from .._core.errors import HostError
from .._core.names import PATH, TAILNET_ADDRESS, require, require_port
from .._gateway.backup_records import forget_archives
from .._system import accounts, systemd
from .._system.files import ensure_file, ensure_folder, read_record, remove, write_record
from .._system.host import ROOT, Host
from .._system.module import FLEET, STATE, Params
from .._system.network import TAILNET_INTERFACE, TAILNET_RANGE, first_ipv4, interface_addresses, listeners
from .._system.ssh_keys import ensure_private_key
from .._vps import agent_sshd as sshd
from .._vps import limits, public_sshd, shared_folder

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
    socket = systemd.unit_path(sshd.SOCKET)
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
    rewritten = systemd.write_units(host, {systemd.unit_path(name): found for name, found in units.items()})
    if systemd.unit_path(sshd.SERVICE) in rewritten and not host.check_mode:
        # Open connections would keep the old limits.
        host.run("systemctl", "stop", sshd.SERVICE.replace("@", "@*"))
    if chosen.egress == "none":
        remove_table(host)
    unit, timer = systemd.show_units(host, [sshd.SOCKET, limits.DISK_TIMER])
    systemd.ensure_running(host, timer)
    systemd.warn_of_overrides(host, unit)
    systemd.ensure_running(host, unit, "its unit has changed" if socket in rewritten or unit.predates(socket) else None)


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
    shared_folder.refuse_foreign(workspace, ours=any(fleet["workspace"] == workspace for fleet in fleets.values()))

    public_sshd.refuse_agents(host, first_time=not fleets)
    fleets[params["fleet"]] = {"port": port, "workspace": workspace, "limits": chosen}
    write_record(host, RECORD, {"address": address, "fleets": fleets})
    shared_folder.ensure(host, workspace, accounts.ensure_group(host, sshd.GROUP))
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
    # Under --check, the task that removes them has changed nothing.
    if not (fleets or host.check_mode) and (remaining := accounts.members(sshd.GROUP)):
        raise HostError(f"These agents' accounts remain, so the sshd does too: {', '.join(remaining)}. Remove them.")
    write_record(host, RECORD, {**record, "fleets": fleets} if fleets else {})
    if fleets:
        listen(host, record["address"], fleets)
        return {"other_fleets": sorted(fleets)}
    systemd.remove_units(host, [sshd.SOCKET, limits.DISK_TIMER, limits.DISK_SERVICE])
    for path in (
        *map(systemd.unit_path, (sshd.SERVICE, limits.SLICE)),
        sshd.FOLDER,
        limits.FENCE_PATH,
        limits.DISK_PATH,
    ):
        remove(host, path)
    remove_table(host)
    public_sshd.forget_agents(host)
    # Without delete_data the group stays too, so that its gid, and the files, pass to no one else.
    if params["delete_data"] and (group := accounts.find_group(sshd.GROUP)):
        workspace = require(PATH, params["workspace"], "workspace")
        if os.path.isdir(workspace) and os.lstat(workspace).st_gid == group.gr_gid:
            remove(host, workspace)
        remove(host, sshd.HOMES)
        forget_archives(host)
        if host.change(f"group {sshd.GROUP}", "present", "absent"):
            host.run("groupdel", sshd.GROUP)
    return {"other_fleets": []}


def apply(host: Host, params: Params) -> Params:
    return (serve if params["state"] == "present" else withdraw)(host, params, read_record(RECORD))
