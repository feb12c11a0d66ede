"""A skill's sandbox as the files that run it."""

from __future__ import annotations

import csv
import io
import shlex
from typing import Any

import yaml

from .._inventory.permissions import CPUS, MEMORY_MIB, PIDS, TMPFS
from . import images
from .containers import PROXY, Container, Mount, Network, Sandbox, sandbox
from .request import Request

SCRIPT, COMPOSE = "docker-run.sh", "docker-compose.yml"
_MEMORY = f"{MEMORY_MIB}m"
# What every container gets, as an option of `docker run` and as Compose says it.
_CONFINEMENT: dict[str, dict[str, Any]] = {
    "--cap-drop ALL": {"cap_drop": ["ALL"]},
    "--security-opt no-new-privileges": {"security_opt": ["no-new-privileges"]},
    "--read-only": {"read_only": True},
    f"--tmpfs {TMPFS}": {"tmpfs": [TMPFS]},
    f"--memory {_MEMORY}": {"mem_limit": _MEMORY},
    f"--memory-swap {_MEMORY}": {"memswap_limit": _MEMORY},
    f"--cpus {CPUS}": {"cpus": CPUS},
    f"--pids-limit {PIDS}": {"pids_limit": PIDS},
    # Docker's default log grows without limit.
    "--log-driver local": {"logging": {"driver": "local"}},
    "--init": {"init": True},
}
_READY_SECONDS = 30


def _mount_option(mount: Mount) -> str:
    """Docker reads this option as a line of CSV."""
    line = io.StringIO()
    fields = ["type=bind", f"source={mount.source}", f"target={mount.target}", *["readonly"] * mount.read_only]
    csv.writer(line, lineterminator="").writerow(fields)
    return f"--mount {shlex.quote(line.getvalue())}"


def _named(part: Container | Network) -> str:
    return f'"$run-{part.name}"'


def _docker_run(container: Container, manner: str, *arguments: str) -> str:
    network = [f"--network {_named(container.networks[0])}", f"--dns {container.dns}"] if container.networks else []
    lines = [
        f"docker run --rm --pull never --name {_named(container)} {manner}",
        *_CONFINEMENT,
        *(network or ["--network none"]),
        *(f"--env {name}={value}" for name, value in container.environment.items()),
        *map(_mount_option, container.mounts),
        " ".join([container.image, *arguments]),
    ]
    return " \\\n  ".join(lines)


def _create_network(network: Network) -> str:
    options = [*["--internal"] * network.internal, *(f"--opt {key}={value}" for key, value in network.options.items())]
    return " ".join(["docker network create", *options, _named(network), ">/dev/null"])


def _start_proxy(proxy: Container) -> list[str]:
    return [
        f"{_docker_run(proxy, '--detach')} >/dev/null",
        f"docker network connect --alias {PROXY} {_named(proxy.networks[1])} {_named(proxy)}",
        f"docker exec {_named(proxy)} timeout {_READY_SECONDS} sh -c "
        + shlex.quote(f'until {" ".join(images.PROXY_IS_READY[:2])} "{images.PROXY_IS_READY[2]}"; do sleep 0.2; done')
        + " 2>/dev/null ||\n  { echo 'The proxy did not start.' >&2; exit 1; }",
    ]


def _script(box: Sandbox) -> str:
    containers = [box.proxy, box.skill] if box.proxy else [box.skill]
    clean_up = [f"docker rm --force {' '.join(map(_named, containers))}"]
    if box.networks:
        clean_up.append(f"docker network rm {' '.join(map(_named, box.networks))}")
    lines = [
        "#!/bin/sh",
        f"# usage: {SCRIPT} [COMMAND...]",
        "set -eu",
        f"run={box.name}-$$",
        f"trap 'set +e; {{ {'; '.join(clean_up)}; }} >/dev/null 2>&1' EXIT",
        "trap 'exit 130' HUP INT TERM",
        *(f"docker build --quiet --tag {one.image} {shlex.quote(str(one.context))} >/dev/null" for one in containers),
        *map(_create_network, box.networks),
        *(_start_proxy(box.proxy) if box.proxy else []),
        _docker_run(box.skill, "--interactive", '"$@"'),
    ]
    return "\n".join(lines) + "\n"


def _literal(path: object) -> str:
    """Compose fills in variables."""
    return str(path).replace("$", "$$")


def _volume(mount: Mount) -> dict[str, Any]:
    paths = {"source": _literal(mount.source), "target": _literal(mount.target)}
    return {"type": "bind", **paths, "read_only": mount.read_only, "bind": {"create_host_path": False}}


def _service(container: Container) -> dict[str, Any]:
    # Without that policy, Compose would first ask a registry for an image of this name.
    service: dict[str, Any] = {"image": container.image, "build": _literal(container.context), "pull_policy": "build"}
    for keys in _CONFINEMENT.values():
        service |= keys
    if container.networks:
        service |= {"networks": [network.name for network in container.networks], "dns": [container.dns]}
    else:
        service["network_mode"] = "none"
    optional = {"environment": container.environment, "volumes": list(map(_volume, container.mounts))}
    return service | {key: value for key, value in optional.items() if value}


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _compose(box: Sandbox) -> str:
    services = {box.skill.name: _service(box.skill) | {"stdin_open": True}}
    if box.proxy:
        services[box.skill.name]["depends_on"] = {PROXY: {"condition": "service_healthy"}}
        ready = {"test": ["CMD", *images.PROXY_IS_READY], "interval": "2s", "retries": _READY_SECONDS // 2}
        services[PROXY] = _service(box.proxy) | {"healthcheck": ready}
    networks = {
        network.name: {"internal": True, "driver_opts": network.options} if network.internal else {}
        for network in box.networks
    }
    data = {"name": box.name, "services": services, **({"networks": networks} if networks else {})}
    return str(yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**16))


def files(request: Request) -> dict[str, str]:
    """By their paths in the request's folder."""
    box = sandbox(request)
    proxy = {f"{PROXY}/{name}": text for name, text in images.proxy_files(request).items()} if box.proxy else {}
    return {**images.skill_files(request), SCRIPT: _script(box), COMPOSE: _compose(box), **proxy}
