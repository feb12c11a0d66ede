"""The connection to the Docker engine, through its SDK."""

from __future__ import annotations

import os
from typing import Any

from .._core.errors import HostError
from .._core.names import CONTAINER_PREFIX
from .host import Host

SOCKET = "/var/run/docker.sock"
# The SDK's low-level client, whose methods take and return the engine's own JSON.
Engine = Any


def connect(host: Host, *, needed: bool = True) -> Engine | None:
    """None if the engine is not there: under --check, or when there is nothing to make and so nothing to remove."""
    if not needed and not host.has_program("dockerd"):
        return None
    try:
        import docker  # noqa: PLC0415 - on a bare host an earlier task installs it
    except ImportError:
        host.lacks("The docker library for Python", "Install python3-docker, or run the docker role first.")
        return None
    # Asking would start a stopped engine through its socket unit, and --check changes nothing.
    if host.check_mode and not (os.path.exists(SOCKET) and os.path.exists("/run/docker.pid")):
        host.lacks("A running Docker engine", "")
        return None
    try:
        return docker.APIClient(base_url=f"unix://{SOCKET}", version="auto", timeout=300)
    except docker.errors.DockerException as error:
        raise HostError(f"Docker does not answer on {SOCKET}: {error}. See `systemctl status docker`.") from error


def our_containers(engine: Engine) -> list[dict[str, Any]]:
    listed = engine.containers(all=True, filters={"label": "openclaw.sandbox=1", "name": f"^/{CONTAINER_PREFIX}"})
    return [engine.inspect_container(container["Id"]) for container in listed]


def remove_containers_on(host: Host, engine: Engine, network: str) -> None:
    """OpenClaw's sandboxes are made again on demand. Anything else is only disconnected."""
    for container in engine.containers(all=True, filters={"network": network}):
        name = container["Names"][0].lstrip("/")
        if (container.get("Labels") or {}).get("openclaw.sandbox") == "1":
            if host.change(f"container {name}", f"on {network}", "absent"):
                engine.remove_container(container["Id"], force=True)
        elif host.change(f"container {name}", f"on {network}", "disconnected"):
            engine.disconnect_container_from_network(container["Id"], network, force=True)


def find_image(engine: Engine, reference: str) -> dict[str, Any] | None:
    from docker.errors import NotFound  # noqa: PLC0415

    try:
        image: dict[str, Any] = engine.inspect_image(reference)
    except NotFound:
        return None
    return image
