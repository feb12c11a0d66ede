"""The machine that a module works on: runs programs, and records each difference once, for changed and --diff."""

from __future__ import annotations

import os
import pwd
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .._core.errors import HostError

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    home: str


ROOT = Account("root", 0, 0, "/root")


@dataclass(frozen=True)
class Change:
    subject: str
    before: str
    after: str
    # Another module makes this change, and shows it.
    awaited: bool = False

    def as_diff(self) -> dict[str, str]:
        before, after = (side.rstrip("\n") + "\n" for side in (self.before, self.after))
        return {"before_header": self.subject, "after_header": self.subject, "before": before, "after": after}


@dataclass
class Host:
    check_mode: bool = False
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Secrets that were read or made on the host, which no_log cannot know of.
    secrets: set[str] = field(default_factory=set)
    # Under --check: a real call would do something useful that is no change, such as refreshing a list.
    has_chores: bool = False

    def change(self, subject: str, before: str, after: str) -> bool:
        """Record a difference. True means: go on and act on it."""
        self.changes.append(Change(subject, before, after))
        return not self.check_mode

    def lacks(self, what: str, fix: str) -> None:
        """A prerequisite is absent. Under --check an earlier task may be about to supply it."""
        if not self.check_mode:
            raise HostError(f"{what} is missing. {fix}")
        self.changes.append(Change(what, "missing", "present", awaited=True))

    def has_program(self, name: str) -> bool:
        return shutil.which(name, path=SYSTEM_PATH) is not None

    def account(self, name: str) -> Account:
        found = find_account(name)
        if found is None:
            self.lacks(f"The user {name}", "Create it, or run the openclaw role first.")
        return found or Account(name, -1, -1, f"/home/{name}")

    def run(
        self,
        *argv: str,
        check: bool = True,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        user: Account | None = None,
        cwd: str = "/",
        timeout: float = 120,
    ) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, "PATH": SYSTEM_PATH, "LC_ALL": "C.UTF-8", **(env or {})}
        switch = user if user and user.uid != os.geteuid() else None
        if user:
            environment.update(HOME=user.home, USER=user.name, LOGNAME=user.name)
        try:
            done = subprocess.run(
                argv,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=environment,
                cwd=cwd,
                timeout=timeout,
                check=False,
                user=switch.uid if switch else None,
                group=switch.gid if switch else None,
                extra_groups=os.getgrouplist(switch.name, switch.gid) if switch else None,
            )
        except subprocess.TimeoutExpired as error:
            raise HostError(f"`{' '.join(argv)}` did not finish within {timeout:g} s.") from error
        if check and done.returncode:
            raise HostError(f"`{' '.join(argv)}` failed with status {done.returncode}: {output_tail(done)}")
        return done


def output_tail(done: subprocess.CompletedProcess[str], lines: int = 15) -> str:
    return last_lines((done.stdout + done.stderr).splitlines(), lines)


def last_lines(lines: Sequence[str], count: int = 15) -> str:
    return "\n".join([line for line in lines if line.strip()][-count:])


def own_account() -> Account:
    """The owner for files that the controller writes, whose user may have no passwd entry."""
    return Account("", os.geteuid(), os.getegid(), "")


def find_account(name: str) -> Account | None:
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        return None
    return Account(name, entry.pw_uid, entry.pw_gid, entry.pw_dir)


def wait_until(condition: Callable[[], object], seconds: float, pause: float = 0.3) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True
