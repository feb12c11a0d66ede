"""Background processes in the lab's network namespace."""

import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab import network
from lab.settings import SOURCE, STATE
from lab.util import LabError, wait_for, write


@dataclass(frozen=True)
class Daemon:
    name: str
    command: Sequence[str | Path]
    answers: Callable[[], bool]

    def running(self) -> bool:
        return self._pid() is not None

    def start(self) -> None:
        if self.running():
            return
        log = STATE / f"{self.name}.log"
        # Through a shell that exits at once, so that the daemon is nobody's child to wait for.
        launch = ("sh", "-c", 'log=$1; shift; setsid "$@" </dev/null >>"$log" 2>&1 & echo $!', "sh", log)
        # A bare environment: a proxy setting, for one, would be wrong in here.
        env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(SOURCE.parent)}
        pid = int(subprocess.check_output([*launch, *network.ENTER, *self.command], cwd="/", env=env))
        write(self._record, f"{pid} {_birth(pid)}")
        wait_for(f"{self.name} (see {log})", lambda: not self.running() or self.answers())
        if not self.running():
            raise LabError(f"{self.name} exited:\n{log.read_text()[-2000:]}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if pid := self._pid():
            os.kill(pid, how)
            wait_for(f"{self.name} to exit", lambda: not self.running())

    @property
    def _record(self) -> Path:
        return STATE / f"{self.name}.process"

    def _pid(self) -> int | None:
        pid, _, birth = self._record.read_text().partition(" ") if self._record.exists() else ("", "", "")
        return int(pid) if pid and _birth(int(pid)) == birth else None


def _birth(pid: int) -> str | None:
    """What tells a live process from any other that has had its id."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, start_time = fields[0], fields[19]
    return None if state == "Z" else f"{start_time} {Path('/proc/sys/kernel/random/boot_id').read_text()}"
