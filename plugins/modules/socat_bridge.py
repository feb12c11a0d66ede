#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: socat_bridge
short_description: Relay a TCP port on one interface to another address
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - Runs C(socat) in the hardened, unprivileged unit C(socat-bridge-NAME.service).
  - >-
    The unit waits for its interface and binds that interface's own address and device, never a wildcard. So it
    comes up in any boot order, and a neighbour with a route to the address cannot use it.
  - >-
    Removing or changing a bridge ends its open connections. The firewall is left to
    M(clawfleet.sandbox.ufw_firewall).
requirements:
  - socat
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
  - clawfleet.sandbox._common.exclusive
options:
  <<: &item
    name: {description: The bridge's name., type: str}
    interface: {description: The interface to listen on., type: str, default: docker0}
    port: {description: "The port to listen on, from 1024.", type: int}
    target_host: {description: The address or host name to relay to., type: str}
    target_port: {description: The port to relay to., type: int}
  bridges:
    description: A list of bridges, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  fenced:
    description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
    type: bool
    default: false
  adopt:
    description: Back up and replace someone else's unit of the same name. Otherwise it is refused.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let containers on docker0 reach SSH on a tailnet host
  clawfleet.sandbox.socat_bridge:
    name: docker0-vps-ssh
    port: 2222
    target_host: 100.64.0.7
    target_port: 22

- name: Remove every bridge of this fleet
  clawfleet.sandbox.socat_bridge:
    bridges: []
    exclusive: true
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
bridges:
  description: Each bridge's C(name), C(interface), C(port) and C(address), which is null until the interface has one.
  returned: success
  type: list
  elements: dict
"""

import glob

from ..module_utils import _systemd
from ..module_utils._bridge import LAUNCHER, LAUNCHER_PATH, UNIT_PREFIX, Bridge, refuse_clashes, unit, unit_name
from ..module_utils._files import back_up, ensure_file, read_record, read_text, remove, write_record
from ..module_utils._host import Host, HostError, last_lines, wait_until
from ..module_utils._module import EXCLUSIVE, FLEET, Params, one_or_many, run_module, split_items
from ..module_utils._names import MARK, header
from ..module_utils._network import Listener, first_ipv4, interface_addresses, listeners

# A unit that someone rewrote or masked has lost its header, and is still ours to mend.
RECORD = "bridges"
ITEM: Params = {
    "name": {"type": "str"},
    "interface": {"type": "str", "default": "docker0"},
    "port": {"type": "int"},
    "target_host": {"type": "str"},
    "target_port": {"type": "int"},
}
ARGUMENT_SPEC: Params = {
    **one_or_many("bridges", ITEM),
    "fenced": {"type": "bool", "default": False},
    "adopt": {"type": "bool", "default": False},
    **FLEET,
    **EXCLUSIVE,
}


def path_of(name: str) -> str:
    return _systemd.unit_path(unit_name(name))


def unit_files() -> dict[str, str]:
    prefix = _systemd.unit_path(UNIT_PREFIX)
    return {path[len(prefix) : -len(".service")]: read_text(path) or "" for path in glob.glob(path_of("*"))}


def is_listening(bridge: Bridge, address: str | None, live: list[Listener]) -> bool:
    wanted = ("tcp", address, bridge.interface, bridge.port)
    return any((found.protocol, found.address, found.device, found.port) == wanted for found in live)


def refuse_taken_ports(bridges: list[Bridge], addresses: Params, live: list[Listener], replaced: set[str]) -> None:
    for bridge in bridges:
        for found in live:
            in_the_way = found.wildcard or found.address == addresses[bridge.name]
            if (found.protocol, found.port) == ("tcp", bridge.port) and in_the_way and found.unit not in replaced:
                raise HostError(f"Bridge {bridge.name} cannot have its port: {found} holds it. Give it another port.")


def start(host: Host, bridges: list[Bridge], addresses: Params, live: list[Listener], rewritten: set[str]) -> None:
    started = []
    for bridge, state in zip(bridges, _systemd.show_units(host, [unit_name(b.name) for b in bridges]), strict=True):
        files, reason = (path_of(bridge.name), LAUNCHER_PATH), None
        if rewritten.intersection(files) or state.predates(*files):
            reason = "its unit has changed"
        elif addresses[bridge.name] and not is_listening(bridge, addresses[bridge.name], live):
            reason = f"not listening on {bridge.interface}"
        _systemd.warn_of_overrides(host, state)
        if _systemd.ensure_running(host, state, reason) and addresses[bridge.name] and not host.check_mode:
            started.append(bridge)

    def silent() -> list[Bridge]:
        now = listeners(host)
        return [bridge for bridge in started if not is_listening(bridge, addresses[bridge.name], now)]

    if started and not wait_until(lambda: not silent(), 20):
        name = unit_name((silent() or started)[0].name)
        raise HostError(f"{name} does not listen. Its log ends:\n{last_lines(_systemd.journal(host, name))}")


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "bridges")
    bridges = [Bridge(**{key: item[key] for key in ITEM}) for item in items]
    refuse_clashes(bridges)
    fleet: str = params["fleet"]
    names, files = {bridge.name for bridge in bridges}, unit_files()
    owners: dict[str, str] = read_record(RECORD).get("fleets", {})
    foreign = {name for name, text in files.items() if MARK not in text and name not in owners} & {*names, *absent}
    if foreign and not params["adopt"]:
        raise HostError(f"We did not write {path_of(min(foreign))}. To take it over, set adopt (socat_bridges_adopt).")
    marked = {name for name in {*files, *owners} if owners.get(name) == fleet or header(fleet) in files.get(name, "")}
    leaving = {*absent, *(marked - names if params["exclusive"] else [])}

    ready = all(map(host.has_program, ("socat", "ss")))
    if bridges and not ready:
        host.lacks("socat or iproute2", "Install both, or use the socat_bridges role.")
    interfaces, live = (interface_addresses(host), listeners(host)) if ready else ({}, [])
    addresses = {bridge.name: first_ipv4(interfaces.get(bridge.interface, [])) for bridge in bridges}
    refuse_taken_ports(bridges, addresses, live, {unit_name(name) for name in names | leaving})

    for name in sorted(foreign):
        back_up(host, path_of(name))
    _systemd.remove_units(host, [unit_name(name) for name in sorted(leaving & {*files, *owners})])
    owners = {name: owner for name, owner in owners.items() if name not in leaving} | dict.fromkeys(names, fleet)
    write_record(host, RECORD, {"fleets": owners} if owners else {})
    if bridges:
        rewritten = {LAUNCHER_PATH} if ensure_file(host, LAUNCHER_PATH, LAUNCHER, 0o755) else set()
        units = {path_of(bridge.name): unit(bridge, fleet, fenced=params["fenced"]) for bridge in bridges}
        start(host, bridges, addresses, live, rewritten | _systemd.write_units(host, units))
    elif not owners:
        remove(host, LAUNCHER_PATH)
    return {
        "bridges": [
            {"name": bridge.name, "interface": bridge.interface, "port": bridge.port, "address": addresses[bridge.name]}
            for bridge in bridges
        ]
    }


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
