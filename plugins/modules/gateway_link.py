#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: gateway_link
short_description: Link a gateway to others, for their agents' messages
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Keeps an X25519 key that never leaves the gateway, and remembers each peer's address and public key. From these
    M(clawfleet.sandbox.openclaw_gateway) works out the same tokens on both sides.
  - >-
    If any peer calls this gateway, HAProxy listens on the tailnet address. It passes C(POST /a2a/v1) from those peers
    to the gateway, and refuses all else.
requirements:
  - openssl
  - haproxy, if any peer calls this gateway
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  peers:
    description: Every linked gateway. If omitted, only the key is made. If empty, everything is removed.
    type: list
    elements: dict
    suboptions:
      name: {description: The name under which the peer is remembered., type: str, required: true}
      calls: {description: Whether its agents message this gateway's., type: bool, default: false}
      address: {description: "Its tailnet address. If omitted, the last known one.", type: str}
      public_key: {description: "What this module returned there. If omitted, the last known one.", type: str}
  address: {description: This gateway's tailnet address., type: str}
  port: {description: The proxy's port., type: int, default: 18790}
  gateway_port: {description: The gateway's port on loopback., type: int, default: 18789}
  fenced:
    description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Make each gateway's key
  clawfleet.sandbox.gateway_link:
  register: link

- name: Let gateway-b call this gateway
  clawfleet.sandbox.gateway_link:
    address: 100.64.0.1
    peers:
      - name: gateway-b
        calls: true
        address: 100.64.0.2
        public_key: "{{ hostvars['gateway-b']['link']['public_key'] }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
public_key:
  description: This gateway's public key; null if it has none, as in check mode before the first run.
  returned: success
  type: str
"""

from ..module_utils import _link_keys as keys
from ..module_utils import _link_proxy as proxy
from ..module_utils import _systemd
from ..module_utils._files import ensure_file, file_holds, remove, staged, write_record
from ..module_utils._host import Host
from ..module_utils._module import FLEET, STATE, Params, run_module
from ..module_utils._names import DEFAULT_LINK_PORT, TAILNET_ADDRESS, require, require_port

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
            peers[name] = found
    return peers


def stop_proxy(host: Host) -> None:
    _systemd.remove_units(host, [proxy.SOCKET, proxy.SERVICE])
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
    socket_path, service_path = map(_systemd.unit_path, (proxy.SOCKET, proxy.SERVICE))
    units = {
        socket_path: proxy.socket_unit(fleet, params["address"], params["port"]),
        service_path: proxy.service_unit(fleet, fenced=params["fenced"]),
    }
    changed = _systemd.write_units(host, units)
    socket, service = _systemd.show_units(host, [proxy.SOCKET, proxy.SERVICE])
    moved = socket_path in changed or socket.predates(socket_path)
    if (moved or not socket.active) and service.active and not host.check_mode:
        # systemd starts no socket for a service that is already running.
        host.run("systemctl", "stop", proxy.SERVICE)
    _systemd.ensure_running(host, socket, "its address changed" if moved else None)
    service = _systemd.show_unit(host, proxy.SERVICE)
    stale = edited or changed or service.predates(proxy.CONFIG_PATH, service_path)
    _systemd.ensure_running(host, service, "its config changed" if stale else None)
    for unit in (socket, service):
        _systemd.warn_of_overrides(host, unit)


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent" or params["peers"] == []:
        stop_proxy(host)
        write_record(host, keys.RECORD, {})
        remove(host, keys.KEY_PATH)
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


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
