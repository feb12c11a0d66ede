"""Remove the sandboxes that no longer match their settings, or cannot start a process."""

from __future__ import annotations

from .._core.browser_names import is_browser
from .._core.installed import installed, packages_line
from .._gateway.cli import OpenClaw
from .._gateway.inline_secrets import sandbox_secrets
from .._gateway.unit import config_path, secrets_path
from .._sandbox.room import obstacle, stuck
from .._sandbox.state import SHARED, agent_of, differences, holds_an_old_secret, name_of
from .._system.docker import Engine, connect, find_image, our_containers
from .._system.files import json_object, read_text
from .._system.host import Host, find_account
from .._system.module import EXCLUSIVE, Params, one_or_many, split_items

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
_ADDED = 1


def warn_of_installs(host: Host, engine: Engine, container: Params) -> None:
    agent = name_of(container)
    if container["HostConfig"]["ReadonlyRootfs"] or is_browser(agent):
        return
    if found := installed(one["Path"] for one in engine.diff(container["Id"]) or [] if one["Kind"] == _ADDED):
        host.warnings.append(
            f"What {agent} installed goes with its old sandbox. Its image has whatever sandbox.packages lists, so add "
            f"what you know and want of this, unless you just did: {packages_line(found)}"
        )


def revived(host: Host, engine: Engine, container: Params, why: str) -> bool:
    """A restart ends a sandbox's processes and empties its scratch space, and keeps what its agent installed."""
    if container["HostConfig"]["ReadonlyRootfs"]:
        return False
    if not host.change(f"sandbox of {name_of(container)}", f"{container['Name'].lstrip('/')} ({why})", "restarted"):
        return True
    try:
        engine.restart(container["Id"], timeout=0)
    except OSError:
        return False
    return not obstacle(engine.inspect_container(container["Id"]))


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "sandboxes")
    wanted = {item["name"]: item for item in items}
    engine = connect(host, needed=False)
    if not engine:
        return {}
    user = find_account(params["user"])
    network_ids = {network["Name"]: network["Id"] for network in engine.networks()}
    stale, containers = [], our_containers(engine)
    obstacles = stuck(containers)
    config, secrets = (json_object(read_text(path(user.home))) if user else {} for path in (config_path, secrets_path))
    for container in containers:
        agent = name_of(container)
        if item := wanted.get(agent):
            image = find_image(engine, item["image"]) if item["image"] else {"Id": container["Image"]}
            ids = f"{user.uid}:{user.gid}" if user and item["as_user"] else None
            found = differences(
                container, {**item, "user": ids}, (image or {}).get("Id"), network_ids.get(item["network"])
            )
            if holds_an_old_secret(container, sandbox_secrets(config, secrets, agent_of(container))):
                found.append("a secret")
            reason = found and f"stale: {', '.join(found)}"
            if not reason and (why := obstacles.get(container["Id"])) and not revived(host, engine, container, why):
                reason = why
        else:
            reason = "unwanted" if agent in absent or params["exclusive"] else ""
        if reason and item:
            warn_of_installs(host, engine, container)
        if reason and host.change(f"sandbox of {agent}", f"{container['Name'].lstrip('/')} ({reason})", "removed"):
            stale.append(container)

    if user and host.has_program("openclaw"):
        # OpenClaw looks for a browser's container at each turn, and needs no telling.
        for agent in sorted(name for name in wanted.keys() & map(name_of, stale) if not is_browser(name)):
            scope = ("--session", "shared") if agent == SHARED else ("--agent", agent)
            OpenClaw(host, user).run("sandbox", "recreate", *scope, "--force", check=False)
    # What OpenClaw no longer knows of, or could not remove, must go all the same.
    for container in stale:
        if engine.containers(all=True, filters={"id": container["Id"]}):
            engine.remove_container(container["Id"], force=True)
    return {}
