"""What the demo and the scenarios do to the lab's fleet: run playbooks, and talk to agents."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from lab import hosts
from lab.discord import client as discord
from lab.discord.world import COMMONS, OWNER
from lab.network import ENTER

PROJECT = Path(__file__).resolve().parents[2]
LAB_INVENTORY = PROJECT / "inventories/lab"
GATEWAY_UNIT = "clawfleet-gateway.service"
CONFIG = "/home/openclaw/.openclaw/openclaw.json"
WORKSPACES = "/home/openclaw/workspaces"
# By host, what a scenario puts in place of the lab inventory's variables in all its runs.
SCENARIO_VARS: dict[str, dict[str, Any]] = {}
# The IDs of the bots in the lab's inventory.
MAIN_BOT, SCOUT_BOT, ARCHIVIST_BOT = (f"90000000000000000{number}" for number in (1, 2, 3))


@dataclass(frozen=True)
class Run:
    status: int
    output: str

    @property
    def changed(self) -> dict[str, int]:
        return {host: int(count) for host, count in re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", self.output, re.M)}

    @property
    def quiet(self) -> bool:
        return self.status == 0 and set(self.changed.values()) == {0}

    @property
    def idle(self) -> bool:
        """Quiet, and the survey gave no host any work."""
        return self.quiet and "TASK [Keep other runs out]" not in self.output

    @property
    def module_calls(self) -> dict[str, int]:
        """Needs -vvv. With pipelining, each call is one SSH command."""
        return {host: self.output.count(f"<{hosts.ADDRESSES[host]}> SSH: EXEC ") for host in self.changed}

    @property
    def outcome(self) -> dict[str, str]:
        """The lines with which site.yml ends, by the host or hosts that each is about."""
        said = self.output.partition("TASK [Say what the run did]")[2].partition("\nPLAY RECAP")[0]
        lines = yaml.safe_load(said.partition(" =>")[2])["msg"].splitlines()
        return dict(line.split(": ", 1) for line in lines if ": " in line and not line.startswith((" ", "Pending")))

    @property
    def text(self) -> str:
        """The output without the line breaks that YAML folds into long messages."""
        return " ".join(self.output.split())

    def __repr__(self) -> str:
        # Other hosts go on after a failure, so it may be far from the end.
        failures = re.findall(r"^(?:fatal|failed): .*\n(?: .*\n|\n)*", self.output[:-6000], re.M)
        return f"status {self.status}:\n{''.join(failures)[:6000]}{self.output[-6000:]}"


def ansible_environment() -> dict[str, str]:
    """Without molecule's settings, so that runs are those of a user, but with the output that shows every task."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "MOLECULE_"))}
    return {
        **kept,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{kept['PATH']}",
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_STDOUT_CALLBACK": "default",
    }


def playbook(
    name: str | Path,
    *options: str,
    host_vars: dict[str, dict[str, Any]] | None = None,
    fails: bool = False,
    cwd: Path = PROJECT,
    env: dict[str, str] | None = None,
    inventory: Path = LAB_INVENTORY,
    sealed: bool = False,
) -> Run:
    """`host_vars` replace the lab inventory's. The run must succeed, or with `fails` must not.

    With `sealed` the controller is on the lab's network too, for a playbook that has it ask a registry.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hosts.yml").write_text("all: {}\n")
        Path(folder, "host_vars").mkdir()
        for host in {*SCENARIO_VARS, *(host_vars or {})}:
            variables = {**SCENARIO_VARS.get(host, {}), **(host_vars or {}).get(host, {})}
            Path(folder, "host_vars", f"{host}.yml").write_text(json.dumps(variables))
        done = subprocess.run(
            [
                *(ENTER if sealed else ()),
                "ansible-playbook",
                "-i",
                inventory,
                "-i",
                f"{folder}/hosts.yml",
                name,
                *options,
            ],
            cwd=cwd,
            env={**ansible_environment(), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1800,
            check=False,
        )
    run = Run(done.returncode, done.stdout)
    if bool(run.status) != fails:
        raise AssertionError(f"{name} ended with {run!r}")
    return run


def lab_agents(host: str) -> dict[str, Any]:
    return dict(yaml.safe_load((PROJECT / f"inventories/lab/host_vars/{host}.yml").read_text())["openclaw_agents"])


def site(*options: str, host_vars: dict[str, dict[str, Any]] | None = None, fails: bool = False) -> Run:
    return playbook("site.yml", *options, host_vars=host_vars, fails=fails)


def assert_nothing_is_left(
    *options: str, host_vars: dict[str, dict[str, Any]] | None = None, inventory: Path = LAB_INVENTORY
) -> None:
    """After a run that mended drift. A step that it should have taken too, and did not, would change something now."""
    run = partial(playbook, "site.yml", *options, host_vars=host_vars, inventory=inventory)
    every_step = run("--diff", "--extra-vars", "fleet_survey=false")
    if not every_step.quiet:
        raise AssertionError(f"the run before left work: {every_step!r}")
    if not (surveyed := run()).idle:
        raise AssertionError(f"the survey finds work that no step does: {surveyed!r}")


def sh(host: str, script: str) -> str:
    return hosts.run(host, script).stdout.strip()


def succeeds(host: str, script: str) -> bool:
    return hosts.run(host, script, check=False).returncode == 0


def wait_for(host: str, script: str, seconds: int = 300) -> None:
    hosts.run(host, f"until {script}; do sleep 1; done", timeout=seconds)


def wait_for_gateway(host: str, port: int = 18789) -> None:
    probe = (
        f"import urllib.request as u; assert b'\"ready\":true' in u.urlopen('http://127.0.0.1:{port}/readyz').read()"
    )
    wait_for(host, f"python3 -c {shlex.quote(probe)} 2>/dev/null")


def say(host: str, agent: str, message: str, *options: str) -> str:
    """A real turn, through the gateway."""
    command = shlex.join(["openclaw", "agent", "--agent", agent, "--json", "--message", message, *options])
    return "\n".join(payload["text"] for payload in json.loads(sh(host, command))["result"]["payloads"])


def call(tool: str, **arguments: Any) -> str:
    """The words that make the scripted model call a tool, and answer with its result."""
    return f"CALL {tool} {json.dumps(arguments)}"


def ask(host: str, agent: str, other: str, message: str) -> str:
    return say(host, agent, call("ask_agent", agent=other, message=message))


def turn(host: str, agent: str, command: str, *options: str) -> str:
    """A turn in which the scripted model runs `command` and answers with its output."""
    return say(host, agent, call("exec", command=command, yieldMs=120000), *options)


def container_of(host: str, agent: str, *, browser: bool = False) -> str | None:
    labels = '{{.ID}} {{.Label "openclaw.sessionKey"}} browser={{.Label "openclaw.sandboxBrowser"}}'
    lines = sh(host, f"docker ps --all --no-trunc --format '{labels}'").splitlines()
    return next((one.split()[0] for one in lines if f" agent:{agent}:" in one and one.endswith("=1") == browser), None)


def in_sandbox(host: str, agent: str, script: str) -> subprocess.CompletedProcess[str]:
    """Run in the very container that the agent's turns use, without the cost of a turn."""
    if not container_of(host, agent) or not succeeds(host, f"docker exec {container_of(host, agent)} true"):
        turn(host, agent, "true")
    return hosts.run(host, f"docker exec --interactive {container_of(host, agent)} bash -s", stdin=script, check=False)


def gateway_pid(host: str) -> str:
    return sh(host, f"systemctl show --property=MainPID --value {GATEWAY_UNIT}")


def openclaw_starts(gateways: Sequence[str], work: Callable[[], object]) -> list[str]:
    """The gateways on which an OpenClaw process started meanwhile. Each one reads this file."""
    program = "/opt/clawfleet/openclaw-*/node_modules/openclaw/openclaw.mjs"
    for host in gateways:
        sh(host, f"touch -a --date=@0 {program}")
    work()
    return [host for host in gateways if set(sh(host, f"stat --format=%X {program}").split()) != {"0"}]


def work_together(note: str) -> tuple[str, str]:
    """scout on gateway-a writes a file on the VPS; archivist on gateway-b reads it and adds to it."""
    path = f"/workspace/{note}"
    first = turn("gateway-a", "scout", f"ssh vps 'echo written by $(whoami) > {path}; cat {path}'")
    second = turn("gateway-b", "archivist", f"ssh vps 'echo added to by $(whoami) >> {path}; cat {path}'")
    return first, second


def bots_confer() -> list[tuple[str, str]]:
    """A person mentions scout's bot, which asks archivist's. Returns the channel's authors and messages."""
    discord.wait_until_connected(SCOUT_BOT, ARCHIVIST_BOT)
    channel = discord.new_channel(COMMONS)
    discord.ask(channel, OWNER, f"<@{SCOUT_BOT}> ASK THE OTHER BOT", ARCHIVIST_BOT)
    return discord.transcript(channel)
