"""Running programs, waiting and reporting progress."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_STARTED = time.monotonic()


class LabError(Exception):
    """A failure whose message is all that the user needs."""


def say(message: str) -> None:
    print(f"lab [{time.monotonic() - _STARTED:4.0f}s] {message}\n", end="", flush=True)


def call(*command: str | Path, stdin: str = "", cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Return a program's output, or raise with what it printed. `env` adds to the environment."""
    done = subprocess.run(
        command, input=stdin, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False
    )
    if done.returncode:
        shown = shlex.join(map(str, command))[:300]
        raise LabError(f"{shown} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


def wait_for(what: str, ready: Callable[[], bool], seconds: float = 60, pause: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise LabError(f"gave up after {seconds:.0f}s waiting for {what}")
        time.sleep(pause)


def in_parallel(work: Callable[[T], object], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, items))


def remove_tree(path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
