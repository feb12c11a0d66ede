"""What a run is called in its claim on a host, and whether a run of that name has ended."""

from __future__ import annotations

import multiprocessing
import os
import re
import socket

from ansible import constants

from ...module_utils._core.names import digest


def this_run() -> str:
    """Tasks run in forks of ansible-playbook. Its temporary folder tells it from a later one with the same pid."""
    pid = (multiprocessing.parent_process() or multiprocessing.current_process()).pid
    return f"process {pid} on {socket.gethostname()} ({digest(constants.DEFAULT_LOCAL_TMP, 8)})"


def has_ended(run: str) -> bool:
    """Only a run from this controller can be known to."""
    if not (found := re.fullmatch(rf"process (\d{{1,9}}) on {re.escape(socket.gethostname())} \(\w+\)", run)):
        return False
    try:
        os.getpgid(int(found[1]))
    except ProcessLookupError:
        return True
    return False
