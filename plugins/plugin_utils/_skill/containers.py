"""A skill's containers and networks as data. The script and the Compose file are both made from it, so they agree."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._core.names import digest
from . import images
from .request import Request

SKILL, PROXY = "skill", "proxy"
WORKSPACE, SOURCE = "/workspace", "/skill"


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    read_only: bool = True


@dataclass(frozen=True)
class Network:
    name: str
    internal: bool = False

    @property
    def options(self) -> dict[str, str]:
        # An internal network still reaches the host's own services, unless the host has no address on it.
        return {"com.docker.network.bridge.inhibit_ipv4": "true"} if self.internal else {}


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    context: Path
    networks: tuple[Network, ...]
    dns: str
    mounts: tuple[Mount, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sandbox:
    name: str
    skill: Container
    proxy: Container | None

    @property
    def networks(self) -> tuple[Network, ...]:
        return (self.proxy or self.skill).networks


def _mounts(request: Request) -> tuple[Mount, ...]:
    mounts, workspace = [], request.workspace
    if workspace:
        mounts.append(Mount(workspace, WORKSPACE, read_only=not request.profile.writes))
    if workspace and request.profile.writes:
        # Or the skill could rewrite its next sandbox, or swap its source for a link to any folder. It is the topmost
        # folder that is held, because one above a mount can be renamed.
        inside = (path for path in (request.folder, request.source) if path and workspace in path.parents)
        tops = sorted({path.relative_to(workspace).parts[0] for path in inside})
        mounts += [Mount(workspace / top, f"{WORKSPACE}/{top}") for top in tops]
    if request.source:
        mounts.append(Mount(request.source, SOURCE))
    return tuple(mounts)


def _tag(request: Request, role: str, files: dict[str, str]) -> str:
    return f"clawfleet-{role}:{request.name}-{digest(''.join(files.values()), 12)}"


def sandbox(request: Request) -> Sandbox:
    outside, inside = Network("outside"), Network("inside", internal=True)
    networks, environment, proxy = (outside,) if request.profile.network else (), {}, None
    if request.domains:
        image = _tag(request, PROXY, images.proxy_files(request))
        proxy = Container(PROXY, image, request.folder / PROXY, (outside, inside), request.dns)
        names = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        environment = {**dict.fromkeys(names, f"http://{PROXY}:{images.PROXY_PORT}"), "NODE_USE_ENV_PROXY": "1"}
        networks = (inside,)
    image = _tag(request, SKILL, images.skill_files(request))
    skill = Container(SKILL, image, request.folder, networks, request.dns, _mounts(request), environment)
    # Two skills of one name must not share a proxy.
    return Sandbox(f"skill-{request.name}-{digest(str(request.folder), 6)}", skill, proxy)
