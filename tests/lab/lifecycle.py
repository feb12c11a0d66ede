"""Bringing the whole lab up and down."""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from lab import (
    cgroups,
    engine,
    golang,
    hosts,
    network,
    prerequisites,
    rootfs,
    services,
    ssh,
)
from lab.mirror import node, npm, tailscale
from lab.settings import CACHE, EVERY_HOST, HOSTS, NAME, STATE, SUITES
from lab.util import LabError, in_parallel, remove_tree, say, wait_for, write


def run_command(command: Callable[[], None]) -> None:
    """For a command line: a failure that is understood ends in its message."""
    try:
        if os.geteuid():
            raise LabError("the lab needs root")
        command()
    except (LabError, subprocess.SubprocessError) as error:
        sys.exit("\n".join([f"lab: {error}", *getattr(error, "__notes__", [])]))


@contextmanager
def locked() -> Iterator[None]:
    """For whoever changes the lab or its cache."""
    umask = os.umask(0o022)  # packages and root file systems are built with it
    try:
        with open(f"/run/{NAME}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    finally:
        os.umask(umask)


def up() -> None:
    _start_all_but_hosts()
    hosts.start()
    say(f"up: ssh -F {ssh.CONFIG} {'|'.join(HOSTS)}")


def reset() -> None:
    """A new lab: three bare hosts, no spares or decoys, and services that remember nothing."""
    down()
    up()


def renew() -> None:
    """A new lab that has no hosts yet."""
    down()
    _start_all_but_hosts()


def _start_all_but_hosts() -> None:
    prerequisites.install()
    _fill_cache()
    if not (network.exists() and engine.DAEMON.running()):
        down()  # whatever a killed lab left behind
        say("starting the engine")
        STATE.mkdir(mode=0o700)
        network.create()
        engine.start()
    write(STATE / "node.sha256", node.sha256())
    write(STATE / "tailscale.fingerprint", tailscale.fingerprint())
    ssh.configure()
    say("starting services")
    in_parallel(lambda service: service.start(), services.ALL)


def down(*, purge: bool = False) -> None:
    cgroups.thaw()
    for host in EVERY_HOST.values():
        ssh.disconnect(host)
    wait_for("the lab's processes to end", _kill)
    wait_for("the lab's cgroups to go", cgroups.remove)
    network.remove()
    remove_tree(STATE)
    if purge:
        remove_tree(CACHE)


def _kill() -> bool:
    """Kill all that is in the lab's namespace or cgroups, and say whether nothing was."""
    pids = network.pids() | cgroups.pids()
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return not pids


def _fill_cache() -> None:
    def run_in_order(steps: list[Callable[[], None]]) -> None:
        for step in steps:
            step()

    CACHE.mkdir(parents=True, exist_ok=True)
    for leftover in CACHE.glob("scratch-*"):
        remove_tree(leftover)
    chains: list[list[Callable[[], None]]] = [[golang.build, tailscale.fill], [node.fill, npm.fill]]
    chains += [[partial(rootfs.build, suite)] for suite in SUITES]
    in_parallel(run_in_order, chains)
