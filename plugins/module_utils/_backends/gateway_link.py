"""Link a gateway to others, for their agents' messages."""

from __future__ import annotations

import os

from .._core.names import DEFAULT_LINK_PORT, TAILNET_ADDRESS, require, require_port
from .._gateway import link_keys as keys
from .._gateway import link_proxy as proxy
from .._system import systemd
from .._system.files import ensure_file, file_holds, remove, staged, write_record
from .._system.host import Host
from .._system.module import FLEET, STATE, Params

ARGUMENT_SPEC: Params = {
    "peers": {
        "type": "list",
        "elements": "dict",
        "options": {
            "name": {"type": "str", "required": True},
            "calls": {"type": "bool", "default": False},
            "address": {"type": "str"},
            "public_key": {"type": "str", "no_log": False},
        },
    },
    "address": {"type": "str"},
    "port": {"type": "int", "default": DEFAULT_LINK_PORT},
    "gateway_port": {"type": "int", "default": 18789},
    "fenced": {"type": "bool", "default": False},
    **STATE,
    **FLEET,
}


def merged_peers(given: list[Params]) -> Params:
    known, peers = keys.known_peers(), {}
    for peer in given:
        name = peer["name"]
        found = {key: peer[key] or known.get(name, {}).get(key) for key in ("address", "public_key")}
        if all(found.values()):
            require(TAILNET_ADDRESS, found["address"], f"address of {name}")
            require(keys.LINK_KEY, found["public_key"], f"public_key of {name}")
            # Only a rotation ends a rotation, unless the peer has a key that is no part of it.
            held = keys.keys_of(known.get(name, {}))
            peers[name] = keys.with_keys(found, [found["public_key"], *(held if found["public_key"] in held else [])])
    return peers


def stop_proxy(host: Host) -> None:
    systemd.remove_units(host, [proxy.SOCKET, proxy.SERVICE])
    remove(host, proxy.CONFIG_PATH)


def run_proxy(host: Host, params: Params, callers: list[str]) -> None:
    fleet, port = params["fleet"], params["gateway_port"]
    config = proxy.config(fleet, callers, port)
    if not host.has_program("haproxy") or not params["address"]:
        host.lacks("haproxy, or the option address,", "Supply both, or use the gateway_link role.")
        return
    if not file_holds(proxy.CONFIG_PATH, config):
        with staged("/run/link", proxy.config(fleet, callers, port, "127.0.0.1:1")) as candidate:
            host.run("haproxy", "-c", "-f", candidate)
    edited = ensure_file(host, proxy.CONFIG_PATH, config)
    socket_path, service_path = map(systemd.unit_path, (proxy.SOCKET, proxy.SERVICE))
    units = {
        socket_path: proxy.socket_unit(fleet, params["address"], params["port"]),
        service_path: proxy.service_unit(fleet, fenced=params["fenced"]),
    }
    changed = systemd.write_units(host, units)
    socket, service = systemd.show_units(host, [proxy.SOCKET, proxy.SERVICE])
    moved = socket_path in changed or socket.predates(socket_path)
    if (moved or not socket.active) and service.active and not host.check_mode:
        # systemd starts no socket for a service that is already running.
        host.run("systemctl", "stop", proxy.SERVICE)
    systemd.ensure_running(host, socket, "its address changed" if moved else None)
    service = systemd.show_unit(host, proxy.SERVICE)
    stale = edited or changed or service.predates(proxy.CONFIG_PATH, service_path)
    systemd.ensure_running(host, service, "its config changed" if stale else None)
    for unit in (socket, service):
        systemd.warn_of_overrides(host, unit)


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent" or params["peers"] == []:
        stop_proxy(host)
        write_record(host, keys.RECORD, {})
        for path in (keys.NEXT_PATH, keys.PREVIOUS_PATH, keys.KEY_PATH):
            remove(host, path)
        if params["state"] == "absent":
            # It goes with its last key, unless someone else removed that.
            remove(host, os.path.dirname(keys.KEY_PATH))
        return {"public_key": None}
    for option in ("port", "gateway_port"):
        require_port(params[option], option, lowest=1024)
    if params["address"]:
        require(TAILNET_ADDRESS, params["address"], "address")
    peers = merged_peers(params["peers"] or [])
    if not host.has_program("openssl"):
        host.lacks("openssl", "Install it, or use the gateway_link role.")
    public_key = keys.ensure_key(host)
    if params["peers"]:
        write_record(host, keys.RECORD, {"peers": peers} if peers else {})
        if callers := [peer["name"] for peer in params["peers"] if peer["calls"]]:
            run_proxy(host, params, [peers[name]["address"] for name in callers if name in peers])
        else:
            stop_proxy(host)
    return {"public_key": public_key}
