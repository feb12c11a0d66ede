"""Remove the sandboxes that no longer match their settings, or cannot start a process."""

from __future__ import annotations

from .._broker.names import LABEL, MOVING
from .._core.browser_names import is_browser
from .._core.installed import installed, packages_line
from .._gateway.cli import OpenClaw
from .._gateway.docker_access import DOCKER_ACCESS
from .._gateway.inline_secrets import sandbox_secrets
from .._gateway.unit import config_path, secrets_path
from .._sandbox.room import stuck
from .._sandbox.state import SHARED, agent_of, differences, holds_an_old_secret, name_of
from .._system.cgroups import can_limit_memory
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
ARGUMENT_SPEC: Params = {
    **one_or_many("sandboxes", ITEM),
    "user": {"type": "str", "default": "openclaw"},
    **DOCKER_ACCESS,
    **EXCLUSIVE,
}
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
    """A stop ends a sandbox's processes and empties its scratch space, and keeps what its agent installed.

    OpenClaw starts it again. A start from here would mount whatever its agent has linked in place of a source.
    """
    if container["HostConfig"]["ReadonlyRootfs"]:
        return False
    try:
        if host.change(f"sandbox of {name_of(container)}", f"{container['Name'].lstrip('/')} ({why})", "stopped"):
            engine.stop(container["Id"], timeout=0)
    except OSError:
        return False
    return True


def settled_containers(host: Host, engine: Engine) -> list[Params]:
    containers = our_containers(engine)
    if any(one["Name"].endswith(MOVING) for one in containers):
        from .._sandbox.remounting import finish_moves  # noqa: PLC0415

        finish_moves(host, engine, containers)
        containers = [one for one in our_containers(engine) if not one["Name"].endswith(MOVING)]
    return containers


def remount(host: Host, engine: Engine, container: Params, *, brokered: bool) -> str | None:
    """Why it must go, if it cannot be given the mounts that this way to Docker needs."""
    from .._sandbox.remounting import move  # noqa: PLC0415 - only a switch needs it

    by_name, pinned = "mounted by name", "with pinned mounts"
    before, after = (by_name, pinned) if brokered else (pinned, by_name)
    if host.change(f"sandbox of {name_of(container)}", f"{container['Name'].lstrip('/')}, {before}", after):
        return move(host, engine, container, brokered=brokered)
    return None


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "sandboxes")
    # Docker drops a limit that the kernel cannot keep, so a new sandbox would be as stale as the old one.
    waived = {} if can_limit_memory() else {"memory": None}
    wanted = {item["name"]: item | waived for item in items}
    engine = connect(host, needed=False)
    if not engine:
        return {}
    user = find_account(params["user"])
    network_ids = {network["Name"]: network["Id"] for network in engine.networks()}
    stale, containers = [], settled_containers(host, engine)
    brokered = params["docker"] == "broker"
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
            reason = f"stale: {', '.join(found)}" if found else None
            if not reason and (LABEL in container["Config"]["Labels"]) != brokered:
                reason = remount(host, engine, container, brokered=brokered)
            elif not reason and (why := obstacles.get(container["Id"])) and not revived(host, engine, container, why):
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
