"""A bridge against a plain socat command line. Each trial has a network namespace of its own, with loopback alone."""

import contextlib
import json
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from plugins.module_utils._sandbox.bridge import LAUNCHER
from plugins.module_utils._system.host import wait_until

PROJECT = Path(__file__).resolve().parent.parent
LOOPBACK, PORT, TARGET = "127.0.0.1", 2222, 2223
COMMANDS = {
    "ours": ["sh", "-c", LAUNCHER, "bridge", "lo", str(PORT), LOOPBACK, str(TARGET)],
    "plain": ["socat", f"TCP-LISTEN:{PORT},bind={LOOPBACK},reuseaddr,fork", f"TCP:{LOOPBACK}:{TARGET}"],
}
LEAST_GAIN, CROWD = 1.5, 200
ROUNDS, MEBIBYTES = 9, 1024
PATIENCE = 60


def _listening() -> bool:
    """Read from the kernel, since a trial connection would reach the target."""
    return f":{PORT:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


@contextlib.contextmanager
def _bridge(kind: str, answer: Callable[[socket.socket], None], connections: int = 1) -> Iterator[None]:
    def serve_one() -> None:
        with contextlib.suppress(OSError, threading.BrokenBarrierError), target.accept()[0] as connection:
            answer(connection)

    with (
        socket.create_server((LOOPBACK, TARGET), backlog=CROWD) as target,
        subprocess.Popen(COMMANDS[kind]) as socat,
    ):
        try:
            for _ in range(connections):
                threading.Thread(target=serve_one, daemon=True).start()
            if not wait_until(_listening, PATIENCE, 0.02):
                raise RuntimeError("socat does not listen")
            yield
        finally:
            socat.terminate()


def _ask(message: bytes, times: int = 1) -> bytes:
    """Send, half-close, and read the answer."""
    with socket.create_connection((LOOPBACK, PORT), PATIENCE) as client:
        for _ in range(times):
            client.sendall(message)
        client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read()


def speed(kind: str) -> float:
    """In MiB/s, up to the moment when the target has read the last byte."""
    ends: list[tuple[int, float]] = []

    def drain(connection: socket.socket) -> None:
        buffer, total = bytearray(2**20), 0
        while size := connection.recv_into(buffer):
            total += size
        ends.append((total, time.monotonic()))

    with _bridge(kind, drain):
        started = time.monotonic()
        _ask(bytes(2**20), MEBIBYTES)
        if not wait_until(lambda: ends, PATIENCE) or ends[0][0] != MEBIBYTES * 2**20:
            raise RuntimeError("bytes were lost")
    return MEBIBYTES / (ends[0][1] - started)


def crowd(kind: str) -> int:
    """How many get their own bytes back. The target answers none until all are connected."""
    everyone = threading.Barrier(CROWD, timeout=PATIENCE)

    def echo(connection: socket.socket) -> None:
        everyone.wait()
        connection.sendall(connection.makefile("rb").read())

    def served(number: int) -> bool:
        message = f"{number:08}".encode() * 4096
        try:
            return _ask(message) == message
        except OSError:
            return False

    with _bridge(kind, echo, CROWD), ThreadPoolExecutor(CROWD) as clients:
        return sum(clients.map(served, range(CROWD)))


def late_reply(kind: str) -> bool:
    def dawdle(connection: socket.socket) -> None:
        question = connection.makefile("rb").read()
        time.sleep(2)
        connection.sendall(question.upper())

    with _bridge(kind, dawdle):
        return _ask(b"late") == b"LATE"


TRIALS: dict[str, Callable[[str], object]] = {"speed": speed, "crowd": crowd, "late_reply": late_reply}


def trial(name: str, kind: str = "ours") -> Any:
    sealed = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    code = f"import json; from benchmarks.bridge import TRIALS; print(json.dumps(TRIALS[{name!r}]({kind!r})))"
    return json.loads(subprocess.check_output([*sealed, sys.executable, "-c", code], cwd=PROJECT))


def measure() -> list[tuple[str, str, str, bool]]:
    # In turns, so that other load on the machine falls on both.
    rounds = [(trial("speed"), trial("speed", "plain")) for _ in range(ROUNDS)]
    ours, plain = map(statistics.median, zip(*rounds, strict=True))
    served, arrived = trial("crowd"), trial("late_reply")
    figure = f"{ours / plain:.2f} times: {ours:.0f} and {plain:.0f} MiB/s"
    return [
        (
            "A bridge's throughput, against plain socat",
            figure,
            f"at least {LEAST_GAIN} times",
            ours >= LEAST_GAIN * plain,
        ),
        (f"A bridge with {CROWD} connections at once", f"{CROWD - served} lost", "none lost", served == CROWD),
        ("A reply 2 s after a half-close", "arrives" if arrived else "is lost", "arrives", arrived),
    ]


if __name__ == "__main__":
    for row in measure():
        print(*row, sep=" | ")
