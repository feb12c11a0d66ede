"""How long site.yml takes in the lab, as ratios. Each time is the median of three runs."""

from __future__ import annotations

import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.fleet import PROJECT, Run, gateway_pid, openclaw_starts, playbook, sh, turn, wait_for
from harness.releases import unpack
from lab import hosts

HERE = Path(__file__).parent
# The release that the targets for a first install and a new agent are set against.
EARLIER = "efa9ae6"
GATEWAYS = ("gateway-a", "gateway-b")
REPEATS = 3
# The work, the figure, its target, and whether that is met.
Row = tuple[str, str, str, bool]
HostVars = dict[str, dict[str, Any]]


def fleet_of(count: int, **settings: Any) -> HostVars:
    """Every agent has a sandbox, a network, a bridge, a key and an account on the VPS."""
    agents = {f"agent{number}": {"vps": "vps"} for number in range(count)}
    return {host: {"openclaw_agents": agents, **settings} for host in GATEWAYS}


def timed(name: str | Path, host_vars: HostVars, code: Path = PROJECT) -> tuple[float, Run]:
    started = time.monotonic()
    run = playbook(name, host_vars=host_vars, cwd=code)
    return time.monotonic() - started, run


def converge(name: str | Path, host_vars: HostVars, code: Path = PROJECT) -> None:
    """It also verifies the agents and opens the SSH connections, so that no timed run has to."""
    playbook(name, host_vars=host_vars, cwd=code)


def quiet_seconds(*kinds: tuple[str | Path, HostVars]) -> list[float]:
    """The kinds of run take turns, so that other load on the machine falls on all of them."""
    for kind in kinds:
        converge(*kind)
    rounds = [[timed(*kind) for kind in kinds] for _ in range(REPEATS)]
    if busy := [run for runs in rounds for _, run in runs if not run.quiet]:
        raise RuntimeError(f"a run still changes something: {busy[0]!r}")
    return [statistics.median(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True)]


def at_most(work: str, ours: float, other: float, limit: float) -> Row:
    figure = f"{ours / other:.2f} times ({ours:.1f} s, {other:.1f} s)"
    return work, figure, f"at most {limit:.2g}", ours <= limit * other


def first_install(code: Path) -> float:
    hosts.reset(*hosts.ADDRESSES)
    return timed("site.yml", {}, code)[0]


def mending_a_bridge() -> float:
    sh(GATEWAYS[0], "systemctl stop socat-bridge-scout-vps")
    seconds, run = timed("site.yml", {})
    if not run.changed[GATEWAYS[0]]:
        raise RuntimeError(f"the bridge was not mended: {run!r}")
    return seconds


def of_the_labs_fleet() -> Iterator[Row]:
    ours, ping = quiet_seconds(("site.yml", {}), (HERE / "ping.yml", {}))
    yield at_most("Nothing to change, against a ping", ours, ping, 4)
    started = openclaw_starts(GATEWAYS, lambda: playbook("site.yml"))
    yield ("Gateways on which that run starts OpenClaw", str(len(started)), "0", not started)
    mending = statistics.median(mending_a_bridge() for _ in range(REPEATS))
    yield at_most("Mending a stopped bridge, against no change", mending, ours, 2)


def adding_agents(code: Path) -> tuple[float, bool]:
    """To ten, one at a time. The second value is whether the gateway and a turn in progress were left alone."""
    converge("site.yml", fleet_of(10), code)
    host, flags = GATEWAYS[0], "/home/openclaw/workspaces/agent0"
    times, undisturbed, pid = [], True, gateway_pid(host)
    for count in range(11, 11 + REPEATS):
        with ThreadPoolExecutor() as pool:
            script = "touch begun; until rm done; do sleep 1; done 2>/dev/null; expr 6 '*' 7"
            busy = pool.submit(turn, host, "agent0", script)
            wait_for(host, f"rm {flags}/begun")
            times.append(timed("site.yml", fleet_of(10) | {host: fleet_of(count)[host]}, code)[0])
            sh(host, f"runuser -u openclaw touch {flags}/done")
        undisturbed &= "42" in busy.result()
    return statistics.median(times), undisturbed and gateway_pid(host) == pid


def of_larger_fleets(earlier_adding: float) -> Iterator[Row]:
    [two] = quiet_seconds(("site.yml", fleet_of(2)))
    image = sh(GATEWAYS[0], "docker images --format '{{.Repository}}:{{.Tag}}' clawfleet-base | head -n1")
    ten, baseline = quiet_seconds(
        ("site.yml", fleet_of(10)), (HERE / "baseline/site.yml", fleet_of(10, baseline_image=image))
    )
    figure = f"{baseline / ten:.2f} times faster ({ten:.1f} s, {baseline:.1f} s)"
    yield ("10 agents a gateway, against the baseline", figure, "at least 5", baseline >= 5 * ten)
    adding, undisturbed = adding_agents(PROJECT)
    yield at_most(f"Adding an agent, against {EARLIER}", adding, earlier_adding, 0.6)
    yield ("No restart, and a turn in progress finishes", "yes" if undisturbed else "no", "yes", undisturbed)
    [fifty] = quiet_seconds(("site.yml", fleet_of(50)))
    yield at_most("50 agents a gateway, against 2", fifty, two, 1.3)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        earlier, theirs, ours = unpack(EARLIER, Path(folder)), [], []
        for turns_left in reversed(range(REPEATS)):
            theirs.append(first_install(earlier))
            if not turns_left:
                earlier_adding, _ = adding_agents(earlier)
            ours.append(first_install(PROJECT))
    yield at_most(f"A first install, against {EARLIER}", statistics.median(ours), statistics.median(theirs), 2 / 3)
    yield from of_the_labs_fleet()
    yield from of_larger_fleets(earlier_adding)
