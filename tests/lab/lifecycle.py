"""Bringing the whole lab up and down."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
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
from lab.settings import CACHE, EVERY_HOST, HOSTS, STATE, SUITES
from lab.util import in_parallel, remove_tree, say, wait_for, write


def up() -> None:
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
    say("starting services and hosts")
    in_parallel(lambda service: service.start(), services.ALL)
    hosts.start()
    say(f"up: ssh -F {ssh.CONFIG} {'|'.join(HOSTS)}")


def down(*, purge: bool = False) -> None:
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
