"""How long a command in a sandbox takes through the broker, beside the same command sent straight to Docker."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator

from harness import fleet, solo

from benchmarks.runs import Row

ROUNDS, LIMIT = 101, 1.2
# The two ways take turns, so that other load on the machine falls on both.
TIMER = """
import json, statistics, subprocess, sys, time

def seconds(socket):
    words = ["docker", f"--host=unix:///run/{socket}", "exec", "-i", "-w", "/workspace", sys.argv[1]]
    started = time.monotonic()
    subprocess.run([*words, "/bin/sh", "-lc", "true"], stdin=subprocess.DEVNULL, check=True)
    return time.monotonic() - started

rounds = [[seconds("clawfleet-broker.sock"), seconds("docker.sock")] for _ in range(int(sys.argv[2]))]
print(json.dumps([statistics.median(times) for times in zip(*rounds)]))
"""


def measure() -> Iterator[Row]:
    solo.site({"openclaw_agents": {"assistant": {}}, "openclaw_docker": "broker"})
    fleet.turn(solo.GATEWAY, "assistant", "true")
    words = ["python3", "-c", TIMER, str(fleet.container_of(solo.GATEWAY, "assistant")), str(ROUNDS)]
    brokered, direct = json.loads(fleet.sh(solo.GATEWAY, shlex.join(words)))
    figure = f"{brokered / direct:.2f} times ({brokered * 1000:.0f} ms, {direct * 1000:.0f} ms)"
    yield "An empty command through the broker, against Docker", figure, f"at most {LIMIT}", brokered <= LIMIT * direct
