"""A fleet of one gateway, for the scenarios that need no other host."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lab import lifecycle
from lab.settings import EVERY_HOST, SOLO, STATE

from harness import built, fleet

GATEWAY = SOLO
# A test may put more here, such as a folder for an agent's `files`. It goes with the lab.
INVENTORY = STATE / "inventories" / GATEWAY


def describe(variables: Mapping[str, Any]) -> Path:
    """Write the inventory: the lab's group variables, and these for the gateway."""
    host = EVERY_HOST[GATEWAY]
    login = {"ansible_host": host.address, "ansible_user": host.user, "ansible_port": host.port}
    shutil.copytree(fleet.PROJECT / "inventories/lab/group_vars", INVENTORY / "group_vars", dirs_exist_ok=True)
    hosts = {GATEWAY: {**login, "ansible_python_interpreter": "/usr/bin/python3"}}
    (INVENTORY / "hosts.yml").write_text(json.dumps({"openclaw_gateways": {"hosts": hosts}}))
    (INVENTORY / "host_vars").mkdir(exist_ok=True)
    (INVENTORY / "host_vars" / f"{GATEWAY}.yml").write_text(json.dumps(variables, ensure_ascii=False))
    return INVENTORY


def playbook(name: str, variables: Mapping[str, Any], *options: str, fails: bool = False) -> fleet.Run:
    return fleet.playbook(name, *options, inventory=describe(variables), fails=fails)


def site(variables: Mapping[str, Any], *options: str, fails: bool = False) -> fleet.Run:
    return playbook("site.yml", variables, *options, fails=fails)


def assert_nothing_is_left(variables: Mapping[str, Any]) -> None:
    fleet.assert_nothing_is_left(inventory=describe(variables))


def _provide() -> None:
    inputs = (Path(__file__), *(fleet.PROJECT / path for path in built.PRODUCT))
    built.hosts_from("solo", lambda: site({"openclaw_agents": {"assistant": {}}}), *inputs)


if __name__ == "__main__":
    lifecycle.run_command(_provide)
