"""A fleet of one gateway and the VPS, runs of it that can be killed, and what must hold whenever one is."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab import hosts
from lab.settings import EVERY_HOST, ROUTER

from harness.fleet import CONFIG, PROJECT, Run, ansible_environment, sh

HOST, FLEET = "spare-2", "faults"
Agents = dict[str, dict[str, Any]]
VPS_PORT, GATEWAY_PORT = 22022, 18789
OUR_FILES = (
    "/etc/clawfleet /var/lib/clawfleet /usr/local/bin/openclaw /usr/local/libexec/clawfleet /opt/clawfleet/plugin "
    f"/etc/systemd/system/{{clawfleet,socat-bridge,docker.service.d}}* {CONFIG} /home/openclaw/.openclaw/clawfleet-*"
)


def start(
    folder: Path, agents: Agents, *options: str, name: str = "site.yml", **overrides: Any
) -> subprocess.Popen[str]:
    """`overrides` are the gateway's variables, but for `vps`, which holds the VPS's."""
    shutil.copytree(PROJECT / "inventories/lab/group_vars", folder / "group_vars", dirs_exist_ok=True)
    common = {"fleet_name": FLEET, "ansible_user": "root", "ansible_python_interpreter": "/usr/bin/python3"}
    vps = {**common, "ansible_host": EVERY_HOST["vps"].address, **overrides.pop("vps", {})}
    gateway = {**common, "ansible_host": EVERY_HOST[HOST].address, "openclaw_agents": agents, **overrides}
    groups = {"openclaw_gateways": {"hosts": {HOST: gateway}}, "shared_vps": {"hosts": {"vps": vps}}}
    (folder / "hosts.json").write_text(json.dumps(groups))
    return subprocess.Popen(
        ["ansible-playbook", "-i", folder / "hosts.json", name, *options],
        cwd=PROJECT,
        # Otherwise Ansible names a task only once it has a result.
        env={**ansible_environment(), "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "true"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process: subprocess.Popen[str]) -> Run:
    output, _ = process.communicate(timeout=1800)
    return Run(process.returncode, output)


def read_until(process: subprocess.Popen[str], task: str) -> None:
    seen = []
    for line in process.stdout or ():
        if line.startswith("TASK") and task in line:
            return
        seen.append(line)
    raise AssertionError(f"the run ended before {task!r}:\n{''.join(seen)[-4000:]}")


def _family(pid: int) -> Iterator[int]:
    """Ansible's workers each have a session of their own, so no process group holds them all."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
        yield pid
        for child in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False).stdout.split():
            yield from _family(int(child))


def kill(process: subprocess.Popen[str], *, on_hosts_too: bool) -> None:
    """When only the controller dies, the module that it started runs on."""
    for pid in list(_family(process.pid)):
        os.kill(pid, signal.SIGKILL)
    finish(process)
    ours = f"grep -lz '^CLAWFLEET_RUN={FLEET} ' /proc/[0-9]*/environ 2>/dev/null | cut -d/ -f3"
    for host in (HOST, "vps") if on_hosts_too else ():
        sh(host, f"{ours} | xargs -r kill -KILL 2>/dev/null || true")


def allowed(*plans: Agents) -> set[tuple[str, str]]:
    ports = {"vps": VPS_PORT, "gateway_bridge": GATEWAY_PORT}
    return {(name, f"{name}:{ports[key]}") for plan in plans for name in plan for key in plan[name].keys() & ports}


def reached() -> set[tuple[str, str]]:
    """What a container on each agent's network can connect to. With no network or no image, no sandbox can start."""
    listing = (
        "test -e /run/docker.pid && docker images -q clawfleet-sandbox | head -n1 | grep . && "
        "docker network ls -q --filter label=clawfleet.agent | xargs -r docker network inspect "
        "--format '{{index .Labels \"clawfleet.agent\"}} {{(index .IPAM.Config 0).Gateway}}'"
    )
    image, *rows = hosts.run(HOST, listing, check=False).stdout.splitlines() or [""]
    bridges = dict(map(str.split, rows))
    targets = {
        f"{name}:{port}": f"{at}/{port}" for name, at in bridges.items() for port in (22, VPS_PORT, GATEWAY_PORT)
    }
    targets |= {"host": f"{EVERY_HOST[HOST].address}/22", "lan": f"{ROUTER}/80"}
    targets["tailnet"] = f"{sh('vps', 'tailscale ip -4')}/{VPS_PORT}" if bridges else ""
    dials = "".join(f"(timeout 3 bash -c '</dev/tcp/{to}' && echo {what}) &\n" for what, to in targets.items())
    return {
        (name, what)
        for name in bridges
        for what in hosts.run(
            HOST, f"docker run --rm -i --network clawfleet-{name} {image} bash", stdin=f"{dials}wait"
        ).stdout.split()
    }


def our_files() -> dict[str, str]:
    """By path, without a draft that a killed module left beside its target, or the note of who is verified."""
    passing = "! -name '.clawfleet-*' ! -path '*/tmp*/key*' ! -name verified.json"
    listed = f"find {OUR_FILES} -type f {passing} -print0 2>/dev/null"
    program = "import json,sys; print(json.dumps({p: open(p).read() for p in sys.argv[1:]}))"
    return dict(json.loads(sh(HOST, f"{listed} | xargs -0 python3 -c '{program}'")))
