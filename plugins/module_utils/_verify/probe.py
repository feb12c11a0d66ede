"""Canaries on the gateway, and the probe that tries to reach them from a sandbox.

The _verify files share no logic with what builds a host, so that one mistake cannot hide in both.
"""

from __future__ import annotations

import json
import secrets
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from .._core.errors import HostError
from .._system.host import Host, output_tail

Data = dict[str, Any]
TOKEN = secrets.token_hex(8)

# Runs with the sandbox image's Python. It maps each attempt to what came back, or to null if nothing did.
PROBE = r"""
import concurrent.futures, json, socket, subprocess, sys, time

def exchange(address, port, text, kind=socket.SOCK_STREAM, seconds=4):
    with socket.socket(socket.AF_INET, kind) as link:
        link.settimeout(2)
        link.connect((address, port))
        if text is None:
            return "connected"
        link.settimeout(seconds)
        link.send(text.encode())
        return link.recv(4096).decode("latin-1")

def ssh(*words, tries=1):
    done = subprocess.run(["ssh", "-n", *words], capture_output=True, text=True, errors="replace", timeout=40)
    if done.returncode == 255 and tries > 1:
        time.sleep(3)
        return ssh(*words, tries=tries - 1)
    return (done.stdout + done.stderr)[-4000:]

def tls(address, port, name, its_port, request):
    import ssl
    with socket.create_connection((address, port), 10) as link:
        link.sendall(f"CONNECT {name}:{its_port} HTTP/1.0\r\n\r\n".encode())
        try:
            greeting = link.recv(4096).decode("latin-1")
        except socket.timeout:
            return "No tunnel yet"
        if " 200 " not in greeting[:13]:
            return f"No tunnel: {greeting}"
        # With this authority alone, no real server can be taken for the credential proxy.
        context = ssl.create_default_context(cafile="/opt/agent-trust/authority.pem")
        with context.wrap_socket(link, server_hostname=name) as inner:
            inner.sendall(request.encode())
            return inner.makefile("rb").read(4096).decode("latin-1")

WAYS = {
    "tls": tls,
    "tcp": lambda address, port: exchange(address, port, None),
    "udp": lambda address, port: exchange(address, port, "?", socket.SOCK_DGRAM),
    "get": lambda address, port, url, wait=4: exchange(address, port, f"GET {url} HTTP/1.0\r\n\r\n", seconds=wait),
    "vps": lambda script: ssh("vps", script, tries=2),
    "forward": lambda target: ssh("-W", target, "vps"),
    "read": lambda path: open(path).read(),
}

def attempt(way):
    try:
        return WAYS[way[0]](*way[1:])
    except (OSError, subprocess.TimeoutExpired):
        return None

with concurrent.futures.ThreadPoolExecutor(6) as pool:
    print(json.dumps(list(pool.map(attempt, json.loads(sys.argv[1])))))
"""


class _Stream(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with suppress(OSError):
            self.request.settimeout(2)
            self.request.recv(4096)
            self.request.sendall(f"HTTP/1.0 200 OK\r\nX-Canary: {TOKEN}\r\n\r\n".encode())


class _Datagram(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        self.request[1].sendto(b"!", self.client_address)


@contextmanager
def canary(address: str, *, udp: bool = False) -> Iterator[int]:
    """Listens on a free port, which it yields."""
    with ExitStack() as stack:
        server = stack.enter_context(
            socketserver.UDPServer((address, 0), _Datagram)
            if udp
            else socketserver.ThreadingTCPServer((address, 0), _Stream)
        )
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(server.shutdown)
        yield server.server_address[1]


def answers(address: str, port: int, *, udp: bool = False) -> bool:
    """The control: whether the gateway itself gets through."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM if udp else socket.SOCK_STREAM) as link:
            link.settimeout(3)
            link.connect((address, port))
            return not udp or bool(link.send(b"?") and link.recv(16))
    except OSError:
        return False


def run_options(docker: Data) -> list[str]:
    """What OpenClaw makes of these settings, less the workspace, in which an agent could have planted something."""
    single = {"network": "network", "user": "user", "memory": "memory", "cpus": "cpus", "pids-limit": "pidsLimit"}
    several = {"cap-drop": "capDrop", "dns": "dns", "volume": "binds", "add-host": "extraHosts"}
    return [
        *(f"--{option}={docker[key]}" for option, key in single.items() if docker.get(key)),
        *(f"--{option}={value}" for option, key in several.items() for value in docker.get(key, [])),
        *(["--read-only"] if docker.get("readOnlyRoot", True) else []),
        "--security-opt=no-new-privileges",
    ]


def probe(host: Host, docker: Data, ways: list[list[Any]]) -> list[str | None]:
    command = ("docker", "run", "--rm", "--interactive", "--pull=never", *run_options(docker), "--", docker["image"])
    done = host.run(*command, "python3", "-I", "-", json.dumps(ways), stdin=PROBE, check=False, timeout=180)
    if done.returncode:
        raise HostError(output_tail(done, 3))
    return list(json.loads(done.stdout))
