"""How long site.yml takes in the lab, as ratios. Each time is the median of three runs."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.fleet import Run, gateway_pid, openclaw_starts, playbook, sh, turn, wait_for

HERE = Path(__file__).parent
GATEWAYS = ("gateway-a", "gateway-b")
REPEATS = 3
# The work, the figure, its target, and whether that is met.
Row = tuple[str, str, str, bool]
HostVars = dict[str, dict[str, Any]]


def fleet_of(count: int, **settings: Any) -> HostVars:
    """Every agent has a sandbox, a network, a bridge, a key and an account on the VPS."""
    agents = {f"agent{number}": {"vps": "vps"} for number in range(count)}
    return {host: {"openclaw_agents": agents, **settings} for host in GATEWAYS}


def timed(name: str | Path, host_vars: HostVars) -> tuple[float, Run]:
    started = time.monotonic()
    run = playbook(name, host_vars=host_vars)
    return time.monotonic() - started, run


def quiet_seconds(name: str | Path, host_vars: HostVars) -> float:
    """The first run converges, and opens the SSH connections."""
    playbook(name, "--extra-vars", "fleet_verify=false", host_vars=host_vars)
    times, runs = zip(*(timed(name, host_vars) for _ in range(REPEATS)), strict=True)
    if not all(run.quiet for run in runs):
        raise RuntimeError(f"{name} still changes something: {runs[-1]!r}")
    return float(statistics.median(times))


def at_most(work: str, ours: float, other: float, limit: float) -> Row:
    return (
        work,
        f"{ours / other:.2f} times ({ours:.1f} s, {other:.1f} s)",
        f"at most {limit:g}",
        ours <= limit * other,
    )


def against_ping() -> Iterator[Row]:
    ours = quiet_seconds("site.yml", {})
    yield at_most("Nothing to change, against a ping", ours, quiet_seconds(HERE / "ping.yml", {}), 6)
    started = openclaw_starts(GATEWAYS, lambda: playbook("site.yml"))
    yield ("Gateways on which that run starts OpenClaw", str(len(started)), "0", not started)


def adding_an_agent(no_change: float) -> Iterator[Row]:
    host, grown = GATEWAYS[0], fleet_of(10) | {GATEWAYS[0]: fleet_of(11)[GATEWAYS[0]]}
    flags, pid = "/home/openclaw/workspaces/agent0", gateway_pid(host)
    with ThreadPoolExecutor() as pool:
        busy = pool.submit(
            turn, host, "agent0", "touch begun; until rm done; do sleep 1; done 2>/dev/null; expr 6 '*' 7"
        )
        wait_for(host, f"rm {flags}/begun")
        seconds, _ = timed("site.yml", grown)
        sh(host, f"runuser -u openclaw touch {flags}/done")
    yield at_most("Adding an eleventh agent, against no change", seconds, no_change, 3)
    undisturbed = gateway_pid(host) == pid and "42" in busy.result()
    yield ("No restart, and a turn in progress finishes", "yes" if undisturbed else "no", "yes", undisturbed)


def measure() -> Iterator[Row]:
    yield from against_ping()
    two, ten = (quiet_seconds("site.yml", fleet_of(count)) for count in (2, 10))
    image = sh(GATEWAYS[0], "docker images --format '{{.Repository}}:{{.Tag}}' clawfleet-base | head -n1")
    baseline = quiet_seconds(HERE / "baseline/site.yml", fleet_of(10, baseline_image=image))
    figure = f"{baseline / ten:.2f} times faster ({ten:.1f} s, {baseline:.1f} s)"
    yield ("10 agents a gateway, against the baseline", figure, "at least 5", baseline >= 5 * ten)
    yield from adding_an_agent(ten)
    yield at_most("50 agents a gateway, against 2", quiet_seconds("site.yml", fleet_of(50)), two, 1.5)
