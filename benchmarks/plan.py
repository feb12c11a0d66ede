"""How plan.yml grows with the fleet, against one `debug` task on every host. No host is contacted."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

PROJECT = Path(__file__).resolve().parent.parent
SMALL, LARGE, AGENTS = 100, 1000, 10
GATEWAYS_A_VPS = 25
MOST_AGENTS = 200
MOST_GROWTH, MOST_MEGABYTES = 12, 1000
Data = dict[str, Any]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU)"


def _agents(number: int, gateways: int, count: int) -> Data:
    """One on the host, two on a VPS, a third with egress, and paths within the gateway and to the next."""
    agents: Data = {"main": {"sandbox": False, "talks_to": ["agent-1", "agent-2"]}}
    for index in range(1, count):
        sandbox: Data = {"memory": f"{512 + 256 * (index % 3)}m", "packages": ["ffmpeg"] if index % 4 == 0 else []}
        if index % 3 == 0:
            sandbox["egress"] = ["pypi.org", "*.pythonhosted.org", f"api.team-{number}.example.com"]
        agents[f"agent-{index}"] = {"identity": {"name": f"Agent {index} of team {number}"}, "sandbox": sandbox}
    vps = f"vps-{number // GATEWAYS_A_VPS}"
    agents["agent-1"] |= {"vps": vps, "talks_to": ["main", f"agent-2@gateway-{(number + 1) % gateways}"]}
    agents["agent-2"] |= {"vps": vps}
    return agents


def write_inventory(folder: Path, gateways: int, agents: int = AGENTS) -> None:
    """The example's group variables, templates and all, with a file for each gateway."""
    groups = {
        "openclaw_gateways": [f"gateway-{number}" for number in range(gateways)],
        "shared_vps": [f"vps-{number}" for number in range((gateways - 1) // GATEWAYS_A_VPS + 1)],
    }
    hosts = {
        group: {"hosts": {name: {"ansible_host": f"{name}.invalid"} for name in names}}
        for group, names in groups.items()
    }
    (folder / "host_vars").mkdir(parents=True)
    (folder / "group_vars").symlink_to(PROJECT / "inventories/example/group_vars")
    (folder / "hosts.yml").write_text(yaml.safe_dump(hosts))
    for number, name in enumerate(groups["openclaw_gateways"]):
        variables = {"openclaw_agents": _agents(number, gateways, agents)}
        (folder / f"host_vars/{name}.yml").write_text(yaml.safe_dump(variables))


def cost(folder: Path, playbook: Path) -> Cost:
    """The memory is that of the largest process: the worker, which shares the rest with its parent."""
    command = [sys.executable, "-m", "ansible", "playbook", "-i", str(folder / "inventory"), str(playbook)]
    command += ["-e", f"plan_dir={folder / 'plan'}"]
    log, started = folder / "log", time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{playbook} failed:\n{log.read_text()[-2000:]}")
    return Cost(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def costs(gateways: int) -> tuple[Cost, Cost]:
    """Of a first plan.yml, which writes every file, and of the `debug` task."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inventory(folder / "inventory", gateways)
        play = {"hosts": "all", "gather_facts": False, "tasks": [{"ansible.builtin.debug": {}}]}
        (folder / "debug.yml").write_text(yaml.safe_dump([play]))
        return cost(folder, PROJECT / "playbooks/plan.yml"), cost(folder, folder / "debug.yml")


def _all_talk(count: int) -> tuple[Cost, int]:
    """One gateway whose agents may all message each other, and the bytes of its plan."""
    with tempfile.TemporaryDirectory() as name:
        folder, names = Path(name), [f"agent-{number}" for number in range(count)]
        write_inventory(folder / "inventory", 1)
        agents = {own: {"talks_to": [other for other in names if other != own]} for own in names}
        (folder / "inventory/host_vars/gateway-0.yml").write_text(yaml.safe_dump({"openclaw_agents": agents}))
        spent = cost(folder, PROJECT / "playbooks/plan.yml")
        return spent, sum(path.stat().st_size for path in (folder / "plan").rglob("*") if path.is_file())


def measure_paths() -> list[tuple[str, str, str, bool]]:
    (few, few_bytes), (many, many_bytes) = _all_talk(MOST_AGENTS // 2), _all_talk(MOST_AGENTS)
    growth, output = many.cpu_seconds / few.cpu_seconds, many_bytes / few_bytes
    return [
        (
            f"plan.yml, {MOST_AGENTS} agents who all talk, against {MOST_AGENTS // 2}",
            f"{growth:.1f} times: {many} and {few}",
            f"at most the output's {output:.1f} times",
            growth <= output,
        )
    ]


def measure() -> list[tuple[str, str, str, bool]]:
    (small, _), (large, debug) = costs(SMALL), costs(LARGE)
    work = f"plan.yml, {LARGE:,} gateways of {AGENTS} agents"
    growth, share = large.seconds / small.seconds, large.seconds / debug.seconds
    return [
        (
            f"{work}, against {SMALL}",
            f"{growth:.1f} times: {large} and {small}",
            f"at most {MOST_GROWTH} times",
            growth <= MOST_GROWTH,
        ),
        (f"{work}, memory", f"{large.megabytes:.0f} MB", "under 1 GB", large.megabytes < MOST_MEGABYTES),
        (f"{work}, against a debug task", f"{share:.2f} times: {large} and {debug}", "at most 1 time", share <= 1),
    ]


if __name__ == "__main__":
    for row in measure():
        print(*row, sep=" | ")
