"""Runs the named benchmarks, and prints each figure beside its target."""

import argparse
import contextlib
import subprocess
import sys
from collections.abc import Iterator

from lab import prerequisites

from benchmarks import backup, bridge, broker, plan, runs

BENCHMARKS = {"plan": plan.measure, "paths": plan.measure_paths, "bridge": bridge.measure, "runs": runs.measure}
BENCHMARKS |= {"broker": broker.measure, "backup": backup.measure}


@contextlib.contextmanager
def _fresh_lab() -> Iterator[None]:
    def lab(command: str) -> None:
        subprocess.run([sys.executable, "-m", "lab", command], check=True)

    try:
        lab("reset")
        yield
    finally:
        lab("down")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("names", nargs="+", choices=BENCHMARKS)
    names = parser.parse_args().names
    if {"bridge", "backup"}.intersection(names):
        prerequisites.install()
    for name in names:
        with _fresh_lab() if name in ("runs", "broker") else contextlib.nullcontext():
            for work, figure, target, met in BENCHMARKS[name]():
                print(f"{'met   ' if met else 'MISSED'} {work}: {figure}; target: {target}", flush=True)


main()
