"""The bridge's real command line, in a network namespace of its own."""

from __future__ import annotations

import shutil
import subprocess

import pytest

from benchmarks.bridge import CROWD, trial

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("socat", "ip", "unshare")))
    or subprocess.run(["unshare", "--net", "--map-root-user", "true"], check=False).returncode != 0,
    reason="needs socat, ip and a network namespace",
)


def test_no_connection_of_a_crowd_is_lost() -> None:
    assert trial("crowd") == CROWD


def test_a_reply_after_a_half_close_arrives_where_plain_socat_loses_it() -> None:
    assert (trial("late_reply"), trial("late_reply", "plain")) == (True, False)
