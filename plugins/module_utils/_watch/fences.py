"""Puts our nftables tables back when something flushes or changes them."""

# systemd runs this, not Ansible, and what it prints goes to the journal.
# pylint: disable=ansible-bad-function
from __future__ import annotations

import contextlib
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path

from .._sandbox import fence
from .._system import systemd
from .._system.files import read_text, write_file
from .._system.host import Host
from .._vps import agent_sshd, limits
from .faults import Faults
from .memory import scratch_folder

_NETLINK_NETFILTER, _NFTABLES_EVENTS = 12, 1 << 6
_SSHD_PATH = systemd.unit_path(agent_sshd.SERVICE)
_RUN_SECONDS = 3


def _gateways_is_whole(host: Host) -> bool:
    """Teardown removes the file before the table."""
    live, rules = fence.live_table(host), read_text(fence.RULES_PATH)
    return rules is None or bool(live and rules.endswith(live))


def _vpss_is_whole(host: Host) -> bool:
    """Each connection loads this table anew, so only those that are open need it."""
    if limits.FENCE_PATH not in (read_text(_SSHD_PATH) or ""):
        return True
    live = fence.live_table(host, limits.TABLE)
    if "jump public_only" in live and fence.PUBLIC_ONLY_RULES in live:
        return True
    sessions = agent_sshd.SERVICE.replace("@", "@*")
    return not host.run("systemctl", "list-units", "--quiet", "--state=running", sessions).stdout.strip()


# Each with its test, the command that loads it, and the file that a run changes just before it does so too.
_TABLES: dict[str, tuple[Callable[[Host], bool], str, str]] = {
    fence.TABLE: (_gateways_is_whole, fence.LOAD, fence.RULES_PATH),
    limits.TABLE: (_vpss_is_whole, limits.FENCE_PATH, _SSHD_PATH),
}


def _mark(fleet: str) -> Path:
    return Path(scratch_folder(fleet), "fence-was-put-back")


def put_back(host: Host, fleet: str) -> bool:
    """False if a table is still not as it should be."""
    held = True
    for table, (is_whole, load, source) in _TABLES.items():
        if is_whole(host):
            continue
        host.run(*load.split(), check=False)
        held &= (is_back := is_whole(host))
        if abs(time.time() - os.stat(source).st_mtime) > _RUN_SECONDS:
            print(f"The table {table} was flushed or changed, and {'is' if is_back else 'could not be put'} back.")
            write_file(str(_mark(fleet)), "", sync=False)
    return held


def check(host: Host, fleet: str, *, is_gateway: bool) -> Faults:
    if not put_back(host, fleet) or (is_gateway and read_text(fence.RULES_PATH) is None):
        return {"lost": "the fence is not in force, or would not be after a restart. Run site.yml."}
    try:
        _mark(fleet).unlink()
    except FileNotFoundError:
        return {}
    return {"flushed": "something flushed or changed the fence, which was put back at once"}


def guard(host: Host, fleet: str) -> None:
    """The kernel announces each change to any table."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER) as events:
        events.bind((0, _NFTABLES_EVENTS))
        while True:
            if not put_back(host, fleet):
                # Loading it is itself a change.
                time.sleep(1)
            # The only error is that there were more events than the socket holds.
            with contextlib.suppress(OSError):
                events.recv(1)
                while True:
                    events.recv(1, socket.MSG_DONTWAIT)
