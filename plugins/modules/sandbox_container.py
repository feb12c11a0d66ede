#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_container
short_description: Remove the sandboxes that no longer match their settings
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    OpenClaw makes a sandbox at an agent's first turn, and keeps one that is in use even after its settings or image
    change. This module removes the stale ones, through OpenClaw's own command, so that the next turn makes them
    anew. It never makes a container.
  - It looks only at containers that have OpenClaw's label and a name that starts with C(clawfleet-).
requirements:
  - python3-docker
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  <<: &item
    name: {description: "The agent's id, or V(_shared) for the sandbox that agents share.", type: str}
    fingerprint: {description: The value that C(CLAWFLEET_SANDBOX) must have in the container., type: str}
    image: {description: The tag of the image that it must run., type: str}
    network: {description: The one network that it must be on., type: str, default: none}
    memory: {description: "Its memory limit, in bytes.", type: int}
    cpus: {description: Its CPU limit., type: float}
    pids: {description: Its process limit., type: int}
    as_user: {description: Whether it must run as O(user)., type: bool, default: true}
  sandboxes:
    description: A list of agents' sandboxes, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  user:
    description: The gateway's user.
    type: str
    default: openclaw
  exclusive:
    description: Also remove the sandboxes of agents that are not listed.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Have scout's sandbox made anew at its next turn
  clawfleet.sandbox.sandbox_container:
    name: scout
    state: absent
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._docker import connect, find_image, our_containers
from ..module_utils._host import Host, find_account
from ..module_utils._module import EXCLUSIVE, Params, one_or_many, run_module, split_items
from ..module_utils._openclaw_cli import OpenClaw
from ..module_utils._sandbox_state import SHARED, agent_of, differences

ITEM: Params = {
    "name": {"type": "str"},
    "fingerprint": {"type": "str"},
    "image": {"type": "str"},
    "network": {"type": "str", "default": "none"},
    "memory": {"type": "int"},
    "cpus": {"type": "float"},
    "pids": {"type": "int"},
    "as_user": {"type": "bool", "default": True},
}
ARGUMENT_SPEC: Params = {**one_or_many("sandboxes", ITEM), "user": {"type": "str", "default": "openclaw"}, **EXCLUSIVE}


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "sandboxes")
    wanted = {item["name"]: item for item in items}
    engine = connect(host, needed=False)
    if not engine:
        return {}
    user = find_account(params["user"])
    network_ids = {network["Name"]: network["Id"] for network in engine.networks()}
    stale = []
    for container in our_containers(engine):
        agent = agent_of(container)
        if item := wanted.get(agent):
            image = find_image(engine, item["image"]) if item["image"] else {"Id": container["Image"]}
            ids = f"{user.uid}:{user.gid}" if user and item["as_user"] else None
            found = differences(
                container, {**item, "user": ids}, (image or {}).get("Id"), network_ids.get(item["network"])
            )
            reason = found and f"stale: {', '.join(found)}"
        else:
            reason = "unwanted" if agent in absent or params["exclusive"] else ""
        if reason and host.change(f"sandbox of {agent}", f"{container['Name'].lstrip('/')} ({reason})", "removed"):
            stale.append(container)

    if user and host.has_program("openclaw"):
        for agent in sorted({agent_of(container) for container in stale} & wanted.keys()):
            scope = ("--session", "shared") if agent == SHARED else ("--agent", agent)
            OpenClaw(host, user).run("sandbox", "recreate", *scope, "--force", check=False)
    # What OpenClaw no longer knows of, or could not remove, must go all the same.
    for container in stale:
        if engine.containers(all=True, filters={"id": container["Id"]}):
            engine.remove_container(container["Id"], force=True)
    return {}


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
