"""Relay a TCP port on one interface to another address."""

from __future__ import annotations

import glob

from .._core.errors import HostError
from .._core.names import MARK, header
from .._sandbox.bridge import LAUNCHER, LAUNCHER_PATH, UNIT_PREFIX, Bridge, refuse_clashes, unit, unit_name
from .._system import systemd
from .._system.files import back_up, ensure_file, read_record, read_text, remove, write_record
from .._system.host import Host, last_lines, wait_until
from .._system.module import EXCLUSIVE, FLEET, Params, one_or_many, split_items
from .._system.network import Listener, first_ipv4, interface_addresses, listeners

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
    return systemd.unit_path(unit_name(name))


def unit_files() -> dict[str, str]:
    prefix = systemd.unit_path(UNIT_PREFIX)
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
    for bridge, state in zip(bridges, systemd.show_units(host, [unit_name(b.name) for b in bridges]), strict=True):
        files, reason = (path_of(bridge.name), LAUNCHER_PATH), None
        if rewritten.intersection(files) or state.predates(*files):
            reason = "its unit has changed"
        elif addresses[bridge.name] and not is_listening(bridge, addresses[bridge.name], live):
            reason = f"not listening on {bridge.interface}"
        systemd.warn_of_overrides(host, state)
        if systemd.ensure_running(host, state, reason) and addresses[bridge.name] and not host.check_mode:
            started.append(bridge)

    def silent() -> list[Bridge]:
        now = listeners(host)
        return [bridge for bridge in started if not is_listening(bridge, addresses[bridge.name], now)]

    if started and not wait_until(lambda: not silent(), 20):
        name = unit_name((silent() or started)[0].name)
        raise HostError(f"{name} does not listen. Its log ends:\n{last_lines(systemd.journal(host, name))}")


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
    systemd.remove_units(host, [unit_name(name) for name in sorted(leaving & {*files, *owners})])
    owners = {name: owner for name, owner in owners.items() if name not in leaving} | dict.fromkeys(names, fleet)
    write_record(host, RECORD, {"fleets": owners} if owners else {})
    if bridges:
        rewritten = {LAUNCHER_PATH} if ensure_file(host, LAUNCHER_PATH, LAUNCHER, 0o755) else set()
        units = {path_of(bridge.name): unit(bridge, fleet, fenced=params["fenced"]) for bridge in bridges}
        start(host, bridges, addresses, live, rewritten | systemd.write_units(host, units))
    elif not owners:
        remove(host, LAUNCHER_PATH)
    return {
        "bridges": [
            {"name": bridge.name, "interface": bridge.interface, "port": bridge.port, "address": addresses[bridge.name]}
            for bridge in bridges
        ]
    }
