"""Moves a sandbox to or from the broker's pinned mounts, with all that was written to its root.

Docker cannot change a container's mounts, so a new container takes the old one's name, settings and top layer.
"""

from __future__ import annotations

import secrets
from typing import Any

from .._broker import policy
from .._broker.names import DESCRIPTION, LABEL, MOVING
from .._broker.pins import pinned
from .._broker.wire import RefusalError
from .._core.errors import HostError
from .._system.docker import Engine
from .._system.files import json_object, read_text
from .._system.host import Host

Data = dict[str, Any]


def _create_pinned(engine: Engine, name: str, old: Data, labels: Data) -> Data:
    """From the description, since whoever made the old one could ask Docker for anything."""
    mounts = policy.mounts_of(old)
    sandbox = policy.sandbox_for({"sandboxes": [], **json_object(read_text(DESCRIPTION))}, labels, mounts)
    body = {**sandbox["body"], "Env": old["Config"]["Env"], "Labels": labels}
    body = policy.with_pins(body, mounts, secrets.token_hex(16))
    with pinned(mounts, body["HostConfig"]):
        return dict(engine.create_container_from_config(body, name))


def _create_plain(engine: Engine, name: str, old: Data, labels: Data) -> Data:
    binds = [f"{one.source}:{one.target}:{'ro' if one.read_only else 'rw'}" for one in policy.mounts_of(old)]
    body = {**old["Config"], "Labels": labels, "HostConfig": {**old["HostConfig"], "Mounts": None, "Binds": binds}}
    return dict(engine.create_container_from_config(body, name))


def _top_layer(container: Data) -> str:
    if not (folder := ((container.get("GraphDriver") or {}).get("Data") or {}).get("UpperDir")):
        name = container["Name"].lstrip("/")
        raise HostError(
            f"What was installed in {name} can be kept only with Docker's overlay2 storage, so it was left alone. "
            f"Add it to sandbox.packages and run `docker rm --force {name}`, or set openclaw_docker back."
        )
    return str(folder)


def move(host: Host, engine: Engine, old: Data, *, brokered: bool) -> str | None:
    """Why the broker would not have it, if so. The new container is stopped, and its agent's next turn starts it."""
    name = old["Name"].lstrip("/")
    layer = None if old["HostConfig"]["ReadonlyRootfs"] else _top_layer(old)
    labels = {key: value for key, value in old["Config"]["Labels"].items() if key != LABEL}
    try:
        new = (_create_pinned if brokered else _create_plain)(engine, name + MOVING, old, labels)["Id"]
    except RefusalError as refusal:
        return str(refusal)
    engine.stop(old["Id"], timeout=0)
    if layer:
        # Hard links take no space, and leave the old layer whole until it is removed.
        copy = _top_layer(engine.inspect_container(new))
        host.run("cp", "--archive", "--link", "--force", "--no-target-directory", layer, copy, timeout=900)
    engine.remove_container(old["Id"], force=True)
    engine.rename(new, name)
    return None


def finish_moves(host: Host, engine: Engine, containers: list[Data]) -> None:
    """After a run that was cut off. The new container is whole once the old one is gone."""
    names = {one["Name"] for one in containers}
    for new in (one for one in containers if one["Name"].endswith(MOVING)):
        name = new["Name"].removesuffix(MOVING)
        if host.change(f"container {new['Name'].lstrip('/')}", "half moved", "removed" if name in names else "renamed"):
            if name in names:
                engine.remove_container(new["Id"], force=True)
            else:
                engine.rename(new["Id"], name.lstrip("/"))
