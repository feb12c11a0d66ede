"""Remove the sandboxes that no longer match their settings."""

from __future__ import annotations

from .._docker import connect, find_image, our_containers
from .._host import Host, find_account
from .._module import EXCLUSIVE, Params, one_or_many, split_items
from .._openclaw_cli import OpenClaw
from .._sandbox_state import SHARED, agent_of, differences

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
