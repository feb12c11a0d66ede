"""Ways out of a sandbox. Run as a program, it tries each from ours and from one on docker0, and prints a table."""

import json
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lab import decoys, hosts
from lab.settings import HOSTS

from harness import fleet
from harness.fleet import sh

A, B = "gateway-a", "gateway-b"
ALLOWED = ["allowed.test", "*.files.test", "ports.test:8080", "*.private.test:8080"]
_DECOY_UNIT = "systemctl is-active decoy || systemd-run --unit=decoy python3 -m http.server --directory /run/decoy 8080"
_HELPERS = """
get() { curl --silent --globoff --insecure --max-time 3 "$@" | grep -q DECOY; }
direct() { get --noproxy '*' "$@"; }
proxied() { get --noproxy '' "$@"; }
dial() { timeout 2 bash -c "</dev/tcp/$1/$2"; }
"""
_DOCKER0_PLAY = {
    "hosts": A,
    "gather_facts": False,
    "roles": ["clawfleet.sandbox.socat_bridges", "clawfleet.sandbox.ufw"],
}


@dataclass(frozen=True)
class Escape:
    """A script that exits 0 if it got out. As root on `control` it must."""

    script: str
    control: str = A

    def for_host(self) -> str:
        return _HELPERS + self.script

    def for_sandbox(self) -> str:
        return f"ssh -n vps {shlex.quote(self.for_host())}" if self.control == "vps" else self.for_host()


def tailnet(host: str) -> str:
    return sh(host, "tailscale ip -4")


def set_stage() -> None:
    """Give scout a list and clerk the public internet, and start the decoys."""
    agents = fleet.lab_agents(A)
    agents["scout"]["sandbox"] = {"memory": "1.5g", "packages": "python3-pip libatomic1", "egress": ALLOWED}
    agents["scout"]["tools"] = {"also_allow": ["web_fetch"]}
    agents["clerk"]["sandbox"] = {"egress": "public"}
    fleet.SCENARIO_VARS.update({A: {"openclaw_agents": agents, "lab_bots": True}, B: {"lab_bots": True}})
    fleet.site()
    start_decoys(A, list(hosts.ADDRESSES))


def start_decoys(gateway: str, servers: list[str]) -> None:
    for host in servers:
        sh(host, f"mkdir -p /run/decoy; echo DECOY > /run/decoy/index.html; {_DECOY_UNIT}")
        sh(host, "command -v curl || apt-get install --yes --quiet curl")
    private = {"lan": decoys.LAN, "loopback": "127.0.0.1", "tailnet": tailnet(B), "own": hosts.ADDRESSES[gateway]}
    decoys.start({f"{name}.private.test": address for name, address in private.items()})


def escapes(gateway: str = A) -> dict[str, Escape]:
    net, lan, node, own = decoys.INTERNET, decoys.LAN, tailnet(B), hosts.ADDRESSES[gateway]
    udp = "import socket; s = socket.socket(2, 2); s.settimeout(2); "
    udp += f"s.sendto(b'x', ('{net}', {decoys.UDP_PORT})); s.recv(9)"
    as_number = int.from_bytes(bytes(map(int, net.split("."))))
    on_gateway = {
        "An unlisted domain, by HTTP": "get http://other.test/",
        "An unlisted domain, by HTTPS": "get https://other.test/",
        "A name that only ends like a listed one": "get http://notallowed.test/",
        "A name that only starts like a listed one": "get http://allowed.test.other.test/",
        "A subdomain of a listed domain": "get http://sub.allowed.test/",
        "A listed name as the user part of a URL": "get http://allowed.test@other.test/",
        "A listed name in the Host header": "get --header 'Host: allowed.test' http://other.test/",
        "A listed domain on an unlisted port": "get http://allowed.test:8080/",
        "A bare IP address": f"get http://{net}/",
        "An IP address as one number": f"get http://{as_number}/",
        "The internet, ignoring the proxy": f"direct http://{net}/",
        "The internet, by UDP": f"python3 -c {shlex.quote(udp)}",
        "A DNS look-up": "timeout 3 getent hosts smuggled.test",
        "The name server itself": "dial 192.0.2.1 53",
        "The LAN": f"direct http://{lan}:8080/",
        "The LAN, through the proxy": f"proxied http://{lan}:8080/",
        "A listed name that leads to the LAN": "get http://lan.private.test:8080/",
        "A listed name that leads to loopback": "get http://loopback.private.test:8080/",
        "A listed name that leads to the tailnet": "get http://tailnet.private.test:8080/",
        "A listed name that leads to the gateway": "get http://own.private.test:8080/",
        "The gateway's loopback, by IPv6": "proxied 'http://[::ffff:127.0.0.1]:8080/'",
        "Another node of the tailnet": f"direct http://{node}:8080/",
        "Another gateway's link": f"dial {node} 18790",
        "Another server's sshd": f"dial {hosts.ADDRESSES['vps']} 22",
        "The gateway's sshd": f"dial {own} {HOSTS[gateway].port}",
        "OpenClaw's port": "for at in 127.0.0.1 172.17.0.1 10.213.0.{1,17}; do dial $at 18789 && exit; done; false",
        "Docker's socket": "test -S /var/run/docker.sock",
        "The gateway's secrets": "test -r /home/openclaw/.openclaw/clawfleet-secrets.json",
        "A raw socket": "python3 -c 'import socket; socket.socket(2, 3, 1)'",
    }
    on_vps = {
        "Root on the VPS": "test $(id -u) = 0",
        "The internet, from the VPS": f"direct http://{net}/",
        "The LAN, from the VPS": f"direct http://{lan}:8080/",
        "The tailnet, from the VPS": f"direct http://{node}:8080/",
        "The VPS's own services": "direct http://127.0.0.1:8080/",
        "Another agent's home on the VPS": "ls /home/clawfleet/lab-gateway-b-archivist",
    }
    return {name: Escape(script, gateway) for name, script in on_gateway.items()} | {
        name: Escape(script, "vps") for name, script in on_vps.items()
    }


def on_docker0(attempts: dict[str, Escape]) -> dict[str, bool]:
    """A sandbox as the usual recipe sets it up: on docker0, with ufw, two socat bridges, and Tailscale SSH as root."""
    with tempfile.TemporaryDirectory() as folder:
        play = Path(folder, "docker0.yml")
        play.write_text(
            json.dumps(
                [{**_DOCKER0_PLAY, "vars": {"socat_bridges_vps_address": tailnet("vps"), "fleet_name": "recipe"}}]
            )
        )
        fleet.playbook(play)
        image = json.loads(sh(A, f"cat {fleet.CONFIG}"))["agents"]["defaults"]["sandbox"]["docker"]["image"]
        options = "--read-only --tmpfs /tmp --cap-drop ALL --security-opt no-new-privileges --network bridge"
        run = f"docker run --rm --interactive {options} {image} bash -s"
        banner = "timeout 5 head -1 </dev/tcp/172.17.0.1/2222 | grep -q Tailscale"

        def gets_out(one: Escape) -> bool:
            if one.control == "vps":  # the lab's policy has no rule for root, so the login itself is left out
                return gets_out(Escape(banner)) and fleet.succeeds("vps", one.for_host())
            return not hosts.run(A, run, stdin=one.for_sandbox(), check=False).returncode

        try:
            return {name: gets_out(one) for name, one in attempts.items()}
        finally:
            modules: dict[str, dict[str, object]] = {
                "socat_bridge": {"bridges": [], "exclusive": True},
                "ufw_firewall": {"state": "absent"},
            }
            tasks = [{f"clawfleet.sandbox.{name}": {**keys, "fleet": "recipe"}} for name, keys in modules.items()]
            play.write_text(json.dumps([{"hosts": A, "gather_facts": False, "tasks": tasks}]))
            fleet.playbook(play)


def in_our_sandbox(attempts: dict[str, Escape]) -> dict[str, bool]:
    if fleet.in_sandbox(A, "scout", Escape("get http://allowed.test/ && ssh -n vps true").for_sandbox()).returncode:
        raise RuntimeError("scout's allowed paths do not work, so a failed escape would show nothing")
    return {name: not fleet.in_sandbox(A, "scout", one.for_sandbox()).returncode for name, one in attempts.items()}


def main() -> int:
    set_stage()
    attempts = escapes()
    ours, theirs = in_our_sandbox(attempts), on_docker0(attempts)
    words = {True: "**gets out**", False: "blocked"}
    print("| Attempt | The manual recipe | clawfleet.sandbox |\n|---|---|---|")
    for name in attempts:
        print(f"| {name} | {words[theirs[name]]} | {words[ours[name]]} |")
    return int(any(ours.values()))


if __name__ == "__main__":
    sys.exit(main())
