"""What really runs on a gateway: its command line, its listeners, its installed files, and foreign containers."""

from __future__ import annotations

import ipaddress
import json
import os
import re
from collections.abc import Container, Iterator
from typing import Any

from .._system.files import read_text
from .._system.host import Host
from .._system.network import Listener, listeners
from .checks import REPAIR, Check, holds
from .mcp import sockets_of
from .rules import at

Data = dict[str, Any]
_UNIT = "clawfleet-gateway.service"
_COMMAND = "/usr/local/bin/openclaw"
# OpenClaw overwrites its arguments with a title, so the command leaves a copy in the environment.
_STARTED_WITH = "CLAWFLEET_COMMAND_LINE"
_OUR_STARTS = (["/usr/local/libexec/clawfleet/gateway run"], [f"{_COMMAND} gateway run"])
_SUMS, _LISTING = ".clawfleet-sha256sums", ".clawfleet-listing"
MOST_NAMED = 3


def _note(area: str, what: str, cause: str, fix: str) -> Check:
    return Check(area, what, "ok", "note", cause, fix)


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else "")


def _is_loopback(address: str) -> bool:
    return address not in ("", "*") and ipaddress.ip_address(address).is_loopback


def _options(command_line: str) -> str:
    """Without their values, of which one may be a token."""
    return " ".join(re.findall(r"(?<!\S)--[a-z][a-z-]{0,39}(?=[ =]|$)", command_line)) or "another command"


def command_check(shown: str, environment: str, command: str) -> Check:
    """`shown` is the unit's ExecStart, `environment` its process's, and `command` the text of the openclaw command."""
    what, starts = "the gateway runs with our command line", re.findall(r"argv\[\]=(.*?) ; ignore_errors", shown)
    started = dict(entry.partition("=")[::2] for entry in environment.split("\0")).get(_STARTED_WITH)
    if not environment:
        return holds("rules", what, False, "The gateway is not running.")
    if starts not in _OUR_STARTS:
        return holds("rules", what, False, f"A drop-in or an edit starts {_UNIT} with {_options(' '.join(starts))}.")
    if _STARTED_WITH not in command:
        return Check("rules", what, "ok", "unproven", "An earlier release of the collection started it.", REPAIR)
    return holds("rules", what, started == "gateway run", f"It was started with {_options(started or '')}.")


def listener_checks(own: list[Listener], config: Data) -> Iterator[Check]:
    """`own` are the listeners of the gateway's unit, where the commands of unsandboxed agents run too."""
    port, bind = at(config, "gateway.port"), at(config, "gateway.bind")
    served = [one for one in own if (one.protocol, one.port) == ("tcp", port)]
    what = "the gateway listens on loopback alone"
    exposed = [str(one) for one in served if not _is_loopback(one.address)]
    if not served:
        yield holds("host", what, False, f"It does not listen on port {port}.")
    elif exposed and bind != "loopback":
        yield _note("host", what, f"It listens at {_some(exposed)}.", "The inventory's gateway.bind asks for that.")
    else:
        yield holds("host", what, not exposed, f"It listens at {_some(exposed)}, which the tailnet can reach.")
    # A client's UDP socket looks like a listener.
    others = [one for one in own if one.protocol == "tcp" and one.port != port]
    if exposed := [str(one) for one in others if not _is_loopback(one.address)]:
        cause = f"A plugin or an unsandboxed agent listens at {_some(exposed)}, which the tailnet can reach."
        yield _note("host", "the gateway opens no other port", cause, "Bind it to 127.0.0.1, unless you want that.")


def install_check(host: Host, folder: str) -> Check:
    """Every file is hashed, whatever its times say."""
    what = f"{os.path.basename(folder)} is as it was installed"
    if not os.path.isdir(folder):
        return holds("rules", what, False, f"{folder} is gone.")
    if not (sums := read_text(f"{folder}/{_SUMS}")):
        return Check("rules", what, "ok", "unproven", "It has no checksums to compare with.", REPAIR)
    checked = host.run(
        "nice", "sha256sum", "--check", "--quiet", "--strict", _SUMS, cwd=folder, check=False, timeout=900
    )
    present = set(host.run("find", folder, "-type", "f", "-printf", r"%P\0").stdout.split("\0"))
    added = present - {"", _SUMS, _LISTING, *(line.partition("  ")[2] for line in sums.split("\n"))}
    differing = [*re.findall(r"^(.*): FAILED", checked.stdout, re.MULTILINE), *sorted(added)]
    cause = f"Changed, missing or added in {folder}: {_some(differing or [_SUMS])}."
    fix = f"{REPAIR} If it finds nothing, the disk is failing: delete {folder}/{_SUMS}, and run it again."
    return holds("rules", what, not (differing or checked.returncode), cause, fix)


def install_checks(host: Host) -> list[Check]:
    """Of the Node and the OpenClaw that the command uses. This takes seconds, so run it beside the probes."""
    folders = set(re.findall(r"/opt/clawfleet/\w+-\d[\w.-]+", read_text(_COMMAND) or ""))
    return [install_check(host, folder) for folder in sorted(folders)]


def _name(container: Data) -> str:
    return str(container["Name"]).lstrip("/")


def published_notes(containers: list[Data]) -> Iterator[Check]:
    for container in containers:
        bindings = [one for found in (container["NetworkSettings"]["Ports"] or {}).values() for one in found or []]
        if places := [f"{one['HostIp']}:{one['HostPort']}" for one in bindings if not _is_loopback(one["HostIp"])]:
            yield _note(
                "host",
                f"the container {_name(container)} publishes {_some(places)}",
                "Docker opens a published port past ufw, to whoever can reach this host.",
                "Publish it on 127.0.0.1, unless you want that.",
            )


def network_check(containers: list[Data], agent: str, servers: Container[str] = ()) -> Check:
    """`servers` are its MCP servers."""
    networks = {f"clawfleet-{agent}", f"clawfleet-{agent}.browser"}

    def is_its_own(container: Data) -> bool:
        labels = container["Config"]["Labels"] or {}
        if labels.get("clawfleet.mcp") in servers:
            return _name(container).startswith(f"clawfleet-mcp-{labels['clawfleet.mcp']}-")
        session = labels.get("openclaw.sessionKey", "")
        return _name(container).startswith("clawfleet-") and f"{session}:".startswith(f"agent:{agent}:")

    members = [one for one in containers if networks & set(one["NetworkSettings"]["Networks"] or {})]
    # With `--network container:NAME` one has another's network, and lists none itself.
    borrowed = {f"container:{key}" for one in members for key in (one["Id"], _name(one))}
    members += [one for one in containers if one["HostConfig"]["NetworkMode"] in borrowed]
    strangers = sorted(_name(one) for one in members if not is_its_own(one))
    cause = f"It shares its network and its bridges with {_some(strangers)}."
    fix = "Remove that container, or take it off the network with `docker network disconnect`."
    return holds("neighbours", "no other container is on its network", not strangers, cause, fix)


def running_checks(host: Host, config: Data, agents: list[str]) -> list[tuple[str | None, Check]]:
    """Each with its agent, or None for the gateway. Call it when no probe is running, since a probe is a stranger.

    `config` is the planned one. Of an agent that is not among `agents`, only a failure is returned.
    """
    shown = host.run("systemctl", "show", "--property=MainPID,ExecStart", _UNIT).stdout
    pid = "".join(re.findall(r"^MainPID=(\d+)$", shown, re.MULTILINE))
    ids = host.run("docker", "ps", "--quiet").stdout.split()
    containers = json.loads(host.run("docker", "inspect", *ids, check=False).stdout or "[]") if ids else []
    of_gateway = [
        command_check(shown, read_text(f"/proc/{pid}/environ") or "", read_text(_COMMAND) or ""),
        *listener_checks([one for one in listeners(host) if one.unit == _UNIT], config),
        *published_notes(containers),
    ]
    of_agents = [
        (name, network_check(containers, name, sockets_of(config, name)))
        for name, entry in (at(config, "agents.entries") or {}).items()
        if at(entry, "sandbox.docker.network") == f"clawfleet-{name}" or at(entry, "sandbox.browser.enabled")
    ]
    return [
        *((None, check) for check in of_gateway),
        *((name, check) for name, check in of_agents if name in agents or check.verdict == "fail"),
    ]
