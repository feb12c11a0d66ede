"""The lab's own Docker engine, which runs the hosts."""

import json
import uuid
from pathlib import Path

from lab import network, rootfs
from lab.daemon import Daemon
from lab.settings import NAME, STATE
from lab.util import call, succeeds, write

_SOCKET = f"unix://{STATE}/docker.sock"
_CONFIG = STATE / "daemon.json"
CLIENT = ("docker", "--host", _SOCKET)
# In a mount namespace its mounts end with it. The empty /run hides any other engine's containerd and plugins.
_LAUNCH = f"mount -t tmpfs tmpfs /run && exec dockerd --config-file {_CONFIG}"
DAEMON = Daemon("engine", ("unshare", "--mount", "sh", "-c", _LAUNCH), lambda: succeeds(*CLIENT, "version"))


def start() -> None:
    config = {
        "hosts": [_SOCKET],
        "data-root": str(STATE / "docker"),
        "storage-driver": "overlay2",  # see folders()
        "cgroup-parent": f"/{NAME}",
        "exec-opts": ["native.cgroupdriver=cgroupfs"],
        # The lab wires up the hosts itself: Docker's networks would put a resolver and NAT rules inside them.
        "bridge": "none",
        "iptables": False,
    }
    write(_CONFIG, json.dumps(config))
    DAEMON.start()


def docker(*arguments: str | Path, stdin: str = "") -> str:
    return call(*CLIENT, *arguments, stdin=stdin)


def image(suite: str) -> str:
    """The name of the suite's host image, which is imported if need be."""
    archive = rootfs.archive(suite)
    name = f"{suite}:{archive.stat().st_mtime_ns}"
    if not succeeds(*CLIENT, "image", "inspect", name):
        docker("import", archive, name)
    return name


def state_of(container: str) -> str:
    """Docker's word for it, such as "running" or "exited"; empty if there is no such container."""
    return docker("ps", "--all", f"--filter=name=^{container}$", "--format={{.State}}").strip()


def folders(container: str) -> dict[str, Path]:
    """All that it holds beyond its image."""
    (found,) = json.loads(docker("container", "inspect", container))
    (volume,) = (mount["Source"] for mount in found["Mounts"] if mount["Type"] == "volume")
    return {"root": Path(found["GraphDriver"]["Data"]["UpperDir"]), "volume": Path(volume)}


def discard(container: str) -> None:
    """Kill it and free its name. Its files go in the background: a provisioned host has very many."""
    if state_of(container) == "running":
        docker("kill", container)
    retired = f"retired-{uuid.uuid4().hex}"
    docker("rename", container, retired)
    remove = (*network.ENTER, *CLIENT, "rm", "--force", "--volumes", retired)
    call("sh", "-c", 'setsid "$@" >/dev/null 2>&1 &', "sh", *remove)
