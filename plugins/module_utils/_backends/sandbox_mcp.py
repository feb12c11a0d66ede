"""Offer MCP servers on sockets, each connection in a container of its own."""

from __future__ import annotations

import os

from .._core.errors import HostError
from .._core.names import AGENT_ID, IMAGE, LABEL, USER_NAME, VARIABLE, require
from .._sandbox import mcp_server as mcp
from .._system import systemd
from .._system.docker import Engine, connect, find_image
from .._system.files import ensure_folder, ensure_private_file
from .._system.host import Host
from .._system.module import EXCLUSIVE, FLEET, Params, one_or_many, split_items

ITEM: Params = {
    **{key: {"type": "str"} for key in ("name", "agent", "image", "command")},
    "args": {"type": "list", "elements": "str", "default": []},
    "env": {"type": "dict", "default": {}},
    "network": {"type": "str", "default": "none"},
    "memory": {"type": "int", "default": 2**30},
    "cpus": {"type": "float", "default": 1},
    "pids": {"type": "int", "default": 512},
    "sessions": {"type": "int", "default": 4},
}
ARGUMENT_SPEC: Params = {
    **one_or_many("servers", ITEM),
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "user": {"type": "str", "default": "openclaw"},
    **FLEET,
    **EXCLUSIVE,
}


def check(server: Params) -> None:
    name = require(mcp.NAME, server["name"], "name")
    for key, form in {"agent": AGENT_ID, "image": IMAGE, "network": LABEL}.items():
        require(form, server[key], f"{key} of {name}")
    if server["network"] in ("host", "bridge", "default"):
        raise HostError(f"network of {name} is {server['network']}, which nothing fences. Use its agent's, or none.")
    if not server["command"] or any("\0" in word for word in (server["command"], *server["args"])):
        raise HostError(f"{name} needs a command, with no NUL in it or in args.")
    if low := [key for key in ("memory", "cpus", "pids", "sessions") if server[key] <= 0]:
        raise HostError(f"{low[0]} of {name} must be above 0.")


def variables(server: Params, secrets: Params) -> dict[str, str]:
    found = {"HOME": "/tmp"}
    for name, given in server["env"].items():
        where = f"env.{require(VARIABLE, name, 'Each name in env')} of the MCP server {server['name']}"
        if isinstance(given, dict) and given.get("secret") not in secrets:
            raise HostError(f"{where} must be text, or {{secret: NAME}} with a name from secrets.")
        found[name] = str(secrets[given["secret"]] if isinstance(given, dict) else given)
        if not {"\n", "\r", "\0"}.isdisjoint(found[name]):
            raise HostError(f"{where} has several lines, which Docker cannot pass on. Put it on one, as base64 does.")
    return found


def runs_on_old_parts(engine: Engine, server: Params) -> bool:
    """An image can be built again under its tag, and a network that is replaced lets its containers go."""
    running = engine.containers(filters={"label": f"{mcp.SERVER_LABEL}={server['name']}"})
    image = (running and find_image(engine, server["image"])) or {}
    return any(
        (one["ImageID"], list(one["NetworkSettings"]["Networks"])) != (image.get("Id"), [server["network"]])
        for one in running
    )


def offer(host: Host, params: Params, engine: Engine | None, server: Params, environment: dict[str, str]) -> None:
    name, socket = server["name"], mcp.socket_name(server["name"])
    title = f"{server['agent']}'s MCP server {name}"
    private = {
        f"container of {title}": (mcp.script_path(name), mcp.script(server)),
        f"environment of {title}": (mcp.environment_path(name), mcp.environment_file(environment)),
    }
    units = {
        systemd.unit_path(socket): mcp.socket_unit(params["fleet"], server, params["user"]),
        systemd.unit_path(mcp.service_name(name)): mcp.service_unit(params["fleet"], server),
    }
    edited = [ensure_private_file(host, subject, *file) for subject, file in private.items()]
    rewritten = systemd.write_units(host, units)
    unit, reason = systemd.show_unit(host, socket), None
    if any(edited) or rewritten or unit.predates(*units, *(path for path, _text in private.values())):
        reason = "its description changed"
    elif engine and runs_on_old_parts(engine, server):
        reason = "its image or network was replaced"
    elif not os.path.exists(mcp.socket_path(name)):
        reason = "its socket is gone"
    systemd.warn_of_overrides(host, unit)
    # First, so that a run which is cut off here still finds the reason.
    if reason:
        mcp.end_connections(host, name)
    systemd.ensure_running(host, unit, reason)


def apply(host: Host, params: Params) -> Params:
    servers, absent = split_items(params, "servers")
    for server in servers:
        check(server)
    environments = [variables(server, params["secrets"]) for server in servers]
    existing, wanted = mcp.servers_with_traces(), {server["name"] for server in servers}
    if servers:
        host.account(require(USER_NAME, params["user"], "user"))
        if not os.path.exists(mcp.SOCAT):
            host.lacks("socat", "Install it.")
        engine = connect(host)
        ensure_folder(host, mcp.FOLDER, 0o700)
        for server, environment in zip(servers, environments, strict=True):
            offer(host, params, engine, server, environment)
    mcp.remove_servers(host, sorted(existing - wanted if params["exclusive"] else existing.intersection(absent)))
    return {}
