"""Verify's reading of ufw's rules, and of a session's /run."""

from __future__ import annotations

import socket
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.ufw import listing_checks
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.vps import sockets_in

# From `ufw status verbose`, ufw 0.36.2 on Debian 12.
ONE_CARD = "2222/tcp on eth0           ALLOW IN    Anywhere                   # clawfleet:lab:ssh"
ANY_CARD = """\
10.213.0.1 22022/tcp on claw-3608e4bd0e ALLOW IN    Anywhere                   # clawfleet:lab:scout-vps
2222/tcp on claw-+         DENY IN     Anywhere                   # clawfleet:lab:ssh
2222/tcp on docker+        DENY IN     Anywhere                   # clawfleet:lab:ssh
2222/tcp on br-+           DENY IN     Anywhere                   # clawfleet:lab:ssh
2222/tcp                   ALLOW IN    Anywhere                   # clawfleet:lab:ssh
2222/tcp (v6) on claw-+    DENY IN     Anywhere (v6)              # clawfleet:lab:ssh
2222/tcp (v6) on docker+   DENY IN     Anywhere (v6)              # clawfleet:lab:ssh
2222/tcp (v6) on br-+      DENY IN     Anywhere (v6)              # clawfleet:lab:ssh
2222/tcp (v6)              ALLOW IN    Anywhere (v6)              # clawfleet:lab:ssh
""".splitlines()
OWNERS = "2222/tcp                   LIMIT IN    Anywhere                  "


@pytest.mark.parametrize(
    ("lines", "failing"),
    [
        (ANY_CARD, None),
        ([ONE_CARD, *ANY_CARD], None),
        ([OWNERS, ONE_CARD], None),
        ([ONE_CARD.replace("eth0      ", "tailscale0")], None),
        ([ONE_CARD], "renamed"),
        *(([*ANY_CARD[:at], *ANY_CARD[at + 1 :]], "containers") for at in (1, 2, 3, 5, 6, 7)),
        (ANY_CARD[::-1], "containers"),
    ],
)
def test_ufws_listing(lines: list[str], failing: str | None) -> None:
    failed = [check.attempt for check in listing_checks("\n".join(lines)) if check.verdict == "fail"]
    assert [failing in attempt for attempt in failed] == ([True] if failing else [])


def test_sockets_are_found_at_any_depth(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("a/b").mkdir(parents=True)
    Path("a/resolv.conf").touch()
    Path("link").symlink_to("a/b/socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("a/b/socket")
    assert sockets_in(str(tmp_path)) == ["a/b/socket"]


def test_a_folder_that_is_gone_does_not_pass_for_an_empty_one(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError):
        sockets_in(str(tmp_path / "gone"))
