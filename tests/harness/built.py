"""Hosts that are built once, and then restored from the lab's cache. Each call replaces the whole lab."""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lab import hosts, lifecycle, snapshots
from lab.util import LabError, say

from harness.fleet import GATEWAY_UNIT, PROJECT, SCENARIO_VARS, Run, playbook, succeeds, wait_for, wait_for_gateway

HostVars = dict[str, dict[str, Any]]
PRODUCT = ("plugins", "roles", "playbooks", "meta", "galaxy.yml", "site.yml", "ansible.cfg", "inventories/lab")
_LIBRARIES = ("ansible-core", "jinja2", "netaddr")


def hosts_from(name: str, build: Callable[[], object], *inputs: str | Path) -> None:
    """The hosts that `build` makes of bare ones. `inputs` are all that it depends on, apart from the lab."""
    _provide(name, build, lambda: _key(*inputs))


def fleet(name: str = "fleet", host_vars: HostVars | None = None) -> None:
    """The hosts that site.yml makes of bare ones. A fleet with other variables wants a name of its own."""
    _provide(name, lambda: _site(host_vars), lambda: fleet_key(host_vars))


def fleet_key(host_vars: HostVars | None = None) -> str:
    return _key(json.dumps(host_vars or {}), *(PROJECT / path for path in PRODUCT))


def _key(*inputs: str | Path) -> str:
    harness = (PROJECT / "tests/harness" / name for name in ("built.py", "fleet.py"))
    return snapshots.key(*harness, *map(version, _LIBRARIES), json.dumps(SCENARIO_VARS), *inputs)


def _site(host_vars: HostVars | None) -> Run:
    # An installed copy of the collection would come before the files that are in the key.
    env = {"ANSIBLE_COLLECTIONS_PATH": str(PROJECT / "collections")}
    return playbook("site.yml", host_vars=host_vars, env=env)


def _provide(name: str, build: Callable[[], object], key: Callable[[], str]) -> None:
    with lifecycle.locked():
        lifecycle.renew()
        wanted = key()
        if snapshots.exists(name, wanted):
            snapshots.restore(name)
        else:
            say(f"{name}: building")
            hosts.start()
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
    lifecycle.run_command(fleet)
