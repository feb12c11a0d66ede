"""The lab's fleet with gateway-a and the VPS on kernels of their own. gateway-b stays a container."""

import json
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from lab import decoys, disks, hosts, lifecycle, machines, prerequisites
from lab.settings import HOSTS
from lab.util import in_parallel, say

from harness import built, fleet
from harness.fleet import sh

GATEWAY, VPS = MACHINES = ("gateway-a", "vps")
CALLER = "gateway-b"
ACCOUNT = "lab-gateway-a-scout"
AS_GATEWAY = "runuser --user openclaw -- env DOCKER_HOST=unix:///run/clawfleet-broker.sock"
GATEWAY_IS_OFF = [f"{fleet.GATEWAY_UNIT} at boot", fleet.GATEWAY_UNIT]
_SNAPSHOT = "machine"
# Under emulation OpenClaw takes minutes to start, and then gives up. This leaves its unit on the disk as it is.
_WITHOUT_OPENCLAW = f"systemd.mask={fleet.GATEWAY_UNIT}"
_CREATE = (
    "import docker, json, sys; "
    "docker.from_env(version='1.41').api.create_container_from_config(json.load(sys.stdin), sys.argv[1])"
)


def variables() -> built.HostVars:
    """Egress brings Squid to the gateway, and a caller brings HAProxy. Little memory is soon filled."""
    agents, callers = map(fleet.lab_agents, (GATEWAY, CALLER))
    agents["scout"]["sandbox"] = {"memory": "256m", "egress": ["allowed.test"]}
    callers["archivist"]["talks_to"] = [f"scout@{GATEWAY}"]
    return {GATEWAY: {"openclaw_agents": agents}, CALLER: {"openclaw_agents": callers}}


def boot(name: str, *kernel_options: str) -> None:
    machines.start(name, _WITHOUT_OPENCLAW, *kernel_options)
    fleet.wait_for(name, "tailscale status >/dev/null")


def replace(name: str) -> None:
    """Boot the disk as site.yml left it."""
    machines.create(name, disks.of(_SNAPSHOT, HOSTS[name]))
    boot(name)


def sandbox(agent: str) -> str:
    return f"clawfleet-{agent}"


def start_sandbox(agent: str) -> None:
    """Ask the broker, as OpenClaw does before a turn. The broker takes nothing but the agent's planned settings."""
    if not fleet.container_of(GATEWAY, agent):
        described = json.loads(sh(GATEWAY, "cat /etc/clawfleet/broker.json"))["sandboxes"]
        (body,) = (one["body"] for one in described if one["agent"] == agent)
        entry = json.loads(sh(GATEWAY, f"cat {fleet.CONFIG}"))["agents"]["entries"][agent]
        settings = entry["sandbox"]["docker"]
        body["Labels"] = {"openclaw.sessionKey": f"agent:{agent}:main"}
        body["Env"] = [f"{name}={value}" for name, value in settings["env"].items()]
        body["HostConfig"]["Binds"] = [f"{entry['workspace']}:/workspace", *settings.get("binds", [])]
        hosts.run(GATEWAY, f"{AS_GATEWAY} python3 -c {shlex.quote(_CREATE)} {sandbox(agent)}", stdin=json.dumps(body))
    sh(GATEWAY, f"{AS_GATEWAY} docker start {sandbox(agent)}")


def inside(agent: str, script: str) -> subprocess.CompletedProcess[str]:
    command = f"{AS_GATEWAY} docker exec --interactive {sandbox(agent)} bash -s"
    return hosts.run(GATEWAY, command, stdin=script, check=False)


def on_vps(script: str) -> subprocess.CompletedProcess[str]:
    return inside("scout", f"ssh -n vps {shlex.quote(script)}")


def module(name: str, **options: Any) -> dict[str, Any]:
    """The result of one module on the gateway, where site.yml would wait for OpenClaw."""
    with tempfile.TemporaryDirectory() as folder:
        keep = {"dest": f"{folder}/result.json", "content": "{{ result | to_json }}"}
        tasks = [
            {f"clawfleet.sandbox.{name}": options, "register": "result"},
            {"ansible.builtin.copy": keep, "delegate_to": "localhost"},
        ]
        Path(folder, "play.yml").write_text(json.dumps([{"hosts": GATEWAY, "gather_facts": False, "tasks": tasks}]))
        fleet.playbook(Path(folder, "play.yml"))
        return dict(json.loads(Path(folder, "result.json").read_text()))


def install_programs() -> list[str]:
    """Returns what changed. OpenClaw must be whole, since no lock is given to install it from."""
    node = {f"node_{name}": f"{{{{ openclaw_node_{name} }}}}" for name in ("url", "sha256")}
    manifests = {"package.json": "", "package-lock.json": ""}
    return list(module("openclaw_install", docker="broker", manifests=manifests, **node)["changes"])


def status(*options: str) -> dict[str, Any]:
    """By host. With OpenClaw down, the playbook fails."""
    with tempfile.TemporaryDirectory() as folder:
        fleet.playbook("playbooks/status.yml", "-e", f"status_json={folder}/status.json", *options, fails=True)
        return dict(json.loads(Path(folder, "status.json").read_text())["hosts"])


def assert_scout_has_its_ways_out() -> None:
    start_sandbox("scout")
    # The first packets after a boot wait for a WireGuard handshake.
    script = "for _ in 1 2 3 4; do ssh -n vps whoami && break; done; curl -s http://allowed.test/"
    if (done := inside("scout", script)).stdout.split() != [ACCOUNT, "DECOY"]:
        raise AssertionError(f"scout does not reach both the VPS and its listed domain: {done.stdout}{done.stderr}")


def _provide() -> None:
    with lifecycle.locked():
        prerequisites.install_emulator()
    built.fleet(_SNAPSHOT, variables())
    with lifecycle.locked():
        hosts.stop(*MACHINES)
        decoys.start({})
        in_parallel(replace, MACHINES)
    say(f"{' and '.join(MACHINES)} run on kernels of their own")


if __name__ == "__main__":
    lifecycle.run_command(_provide)
