"""Hosts that are built once, and then restored from the lab's cache. All but `keep` replace the whole lab."""

import argparse
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lab import hosts, lifecycle, snapshots
from lab.settings import STATE
from lab.util import LabError, say, write

from harness.fleet import GATEWAY_UNIT, PROJECT, SCENARIO_VARS, Run, playbook, succeeds, wait_for, wait_for_gateway

HostVars = dict[str, dict[str, Any]]
_PRODUCT = ("plugins", "roles", "playbooks", "meta", "galaxy.yml", "site.yml", "ansible.cfg", "inventories/lab")
_LIBRARIES = ("ansible-core", "jinja2", "netaddr")
_FLEET, _FIRST_INSTALL = "fleet", "first-install"
# The fleet's key when `bare` made the hosts.
_BEGUN = STATE / "first-install.key"


def hosts_from(name: str, build: Callable[[], object], *inputs: str | Path) -> None:
    """The hosts that `build` makes of bare ones. `inputs` are all that it depends on, apart from the lab."""
    with lifecycle.locked():
        lifecycle.renew()
        _provide(name, lambda: _from_bare(build), lambda: _key(*inputs))


def fleet(name: str = _FLEET, host_vars: HostVars | None = None) -> None:
    """The hosts that site.yml makes of bare ones. A fleet with other variables wants a name of its own."""

    def key() -> str:
        return fleet_key(host_vars)

    def build() -> None:
        if snapshots.exists(_FIRST_INSTALL, key()):
            snapshots.restore(_FIRST_INSTALL)
            _wait_until_ready()
            _site(host_vars=host_vars)
        else:
            _from_bare(lambda: _site(host_vars=host_vars))

    with lifecycle.locked():
        lifecycle.renew()
        _provide(name, build, key)
        if name == _FLEET:
            snapshots.remove(_FIRST_INSTALL)


def bare() -> None:
    with lifecycle.locked():
        lifecycle.reset()
        write(_BEGUN, fleet_key())


def keep() -> None:
    """Spare `fleet` the install that site.yml has just made on the hosts from `bare`. They are not restarted."""
    with lifecycle.locked():
        begun = _BEGUN.read_text() if _BEGUN.exists() else None
        _BEGUN.unlink(missing_ok=True)
        key = fleet_key()
        cached = any(snapshots.exists(name, key) for name in (_FLEET, _FIRST_INSTALL))
        # The check finds an install that was given other variables.
        if begun == key and not cached and _site("--check").idle:
            snapshots.save(_FIRST_INSTALL, key)


def fleet_key(host_vars: HostVars | None = None) -> str:
    return _key(json.dumps(host_vars or {}), *(PROJECT / path for path in _PRODUCT))


def _key(*inputs: str | Path) -> str:
    harness = (PROJECT / "tests/harness" / name for name in ("built.py", "fleet.py"))
    return snapshots.key(*harness, *map(version, _LIBRARIES), json.dumps(SCENARIO_VARS), *inputs)


def _site(*options: str, host_vars: HostVars | None = None) -> Run:
    # An installed copy of the collection would come before the files that are in the key.
    env = {"ANSIBLE_COLLECTIONS_PATH": str(PROJECT / "collections")}
    return playbook("site.yml", *options, host_vars=host_vars, env=env)


def _from_bare(build: Callable[[], object]) -> None:
    hosts.start()
    build()


def _provide(name: str, build: Callable[[], object], key: Callable[[], str]) -> None:
    wanted = key()
    if snapshots.exists(name, wanted):
        snapshots.restore(name)
    else:
        say(f"{name}: building")
        build()
        if key() != wanted:
            raise LabError(f"the files that {name} is built from changed during the build")
        names = hosts.existing()
        hosts.stop(*names)
        snapshots.save(name, wanted)
        hosts.start(*names)
    _wait_until_ready()
    say(f"{name}: ready")


def _wait_until_ready() -> None:
    for host in hosts.existing():
        if succeeds(host, "systemctl is-enabled tailscaled"):
            wait_for(host, "tailscale status >/dev/null")
        if succeeds(host, f"systemctl is-enabled {GATEWAY_UNIT}"):
            wait_for_gateway(host)


if __name__ == "__main__":
    commands: dict[str, Callable[[], None]] = {"fleet": fleet, "bare": bare, "keep": keep}
    parser = argparse.ArgumentParser(prog="harness.built", description=__doc__)
    parser.add_argument("command", choices=commands, nargs="?", default="fleet")
    lifecycle.run_command(commands[parser.parse_args().command])
