"""The running gateway: who holds its port, whether it is ready, and whether it took a new config."""

from __future__ import annotations

import http.client
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.config_diff import KeyPath
from .._core.config_keys import PLUGIN_SETTINGS, dig
from .._core.errors import HostError
from .._core.names import PLUGIN_ID
from .._system.accounts import find_group
from .._system.files import read_text
from .._system.host import Account, Host, last_lines, wait_until
from .._system.network import listeners
from .._system.systemd import journal, show_unit
from .channels import chat_channels, named_in
from .launcher import REFUSED_TO_START
from .unit import UNIT

# OpenClaw applies these sections to a running gateway. For the rest it would restart itself, unwatched.
_HOT_SECTIONS = {"agents", "bindings", "channels", "cron", "hooks", "messages", "models", "session", "skills", "tools"}
_HOT_MCP = (("mcp", "servers"), ("mcp", "sessionIdleTtlMs"))
_APPLIED = re.compile(r"config (hot reload|change) applied")
# For a change to `skills` alone, this is all that OpenClaw logs.
_SKILLS_APPLIED = re.compile(r"skills snapshot invalidated by config change")
_NOT_APPLIED = re.compile(r"config (hot )?reload (skipped|failed)|requires gateway restart")
RELOAD_SECONDS = 60
# Reaches back to the attempt before the last, which systemd may have followed with another at once.
_LOG_SECONDS = 120
_LOG_LINES = 20
DEFAULT_PORT = 18789


def reloads_hot(paths: Iterable[KeyPath]) -> bool:
    return all(
        path and (path[0] in _HOT_SECTIONS or path[:4] == PLUGIN_SETTINGS or path[:2] in _HOT_MCP) for path in paths
    )


def has_a_browser(config: dict[str, Any]) -> bool:
    """A reload retires the plugin behind a browser in use, and each turn of its agent then fails until a restart."""
    agents = dig(config, "agents")
    levels = [agents.get("defaults"), *dig(agents, "entries").values()]
    return any(dig(level, "sandbox", "browser").get("enabled") for level in levels)


def refuse_foreign_listener(host: Host, port: int) -> None:
    for listener in listeners(host):
        on_loopback = listener.wildcard or listener.address in ("127.0.0.1", "::1")
        if (listener.protocol, listener.port) == ("tcp", port) and on_loopback and listener.unit != UNIT:
            raise HostError(
                f"Another process holds the gateway's port: {listener}. It was left alone. "
                "Stop it, or set openclaw_port to a free port."
            )


def _answer(port: int, path: str) -> dict[str, Any]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", path)
        # Unknown paths answer 200 with a web page, so only the JSON counts.
        answer = json.loads(connection.getresponse().read(65536))
    except (OSError, ValueError, http.client.HTTPException):
        return {}
    finally:
        connection.close()
    return answer if isinstance(answer, dict) else {}


def readiness(port: int) -> dict[str, Any]:
    return _answer(port, "/readyz")


def running_version(port: int) -> str | None:
    return _answer(port, "/startupz").get("version")


@dataclass(frozen=True)
class Probe:
    port: int
    needs_plugin: bool
    channels: frozenset[str] = frozenset()

    @classmethod
    def of(cls, config: dict[str, Any], previous: dict[str, Any] | None = None) -> Probe:
        """`previous` is a config that the gateway may still be running on."""
        entries = config.get("plugins", {}).get("entries", {})
        channels = chat_channels(config) | chat_channels(previous or {})
        return cls(int(config.get("gateway", {}).get("port", DEFAULT_PORT)), PLUGIN_ID in entries, channels)

    def failing_channels(self) -> set[str]:
        return named_in(readiness(self.port), "failing") & self.channels

    def fault(self) -> str | None:
        """A chat channel that fails is none."""
        failing = named_in(answer := readiness(self.port), "failing")
        if answer.get("ready") is not True and not (failing and failing <= self.channels):
            return "it is not ready"
        if self.needs_plugin and _answer(self.port, f"/{PLUGIN_ID}/ready").get("ready") is not True:
            return f"it has not loaded the {PLUGIN_ID} plugin"
        return None


def lasting_fault(host: Host, probe: Probe, seconds: float) -> str | None:
    if not probe.fault():
        return None
    restarts = allowed = show_unit(host, UNIT).restarts

    def gave_up() -> bool:
        nonlocal allowed
        unit = show_unit(host, UNIT)
        # It may only have missed a lease, so it gets a second try.
        if unit.exit_status == REFUSED_TO_START:
            allowed = restarts + 1
        return unit.given_up or unit.restarts > allowed

    wait_until(lambda: not probe.fault() or gave_up(), seconds, pause=1)
    return probe.fault()


def without_consequences(lines: Iterable[str], count: int) -> str:
    """The last lines. One refused migration is followed by dozens about those that depended on it."""
    return last_lines([line for line in lines if "was not run because prior step" not in line], count)


def log_tail(host: Host) -> str:
    return without_consequences(journal(host, UNIT, show_unit(host, UNIT).started_at - _LOG_SECONDS), _LOG_LINES)


def require_ready(host: Host, probe: Probe, seconds: int) -> None:
    fault = lasting_fault(host, probe, seconds)
    refuse_foreign_listener(host, probe.port)
    if fault:
        raise HostError(f"The gateway did not become ready: {fault}. Its log ends:\n{log_tail(host)}")


def has_other_groups(pid: int, user: Account, *, brokered: bool) -> bool:
    """A process keeps the groups that it started with, whether its user has since joined Docker's or left it."""
    if not (found := re.search(r"^Groups:(.*)$", read_text(f"/proc/{pid}/status") or "", re.MULTILINE)):
        return False
    held, docker = {user.gid, *map(int, found[1].split())}, find_group("docker")
    return bool(set(os.getgrouplist(user.name, user.gid)) - held or (brokered and docker and docker.gr_gid in held))


def took_new_config(host: Host, since: float, seconds: float = RELOAD_SECONDS, changed: Sequence[KeyPath] = ()) -> bool:
    """A reload that OpenClaw skips is only logged, and the gateway stays ready on the old config."""

    def log() -> str:
        return "\n".join(journal(host, UNIT, since))

    applied = _SKILLS_APPLIED if {path[:1] for path in changed} == {("skills",)} else _APPLIED
    wait_until(lambda: applied.search(text := log()) or _NOT_APPLIED.search(text), seconds)
    return applied.search(text := log()) is not None and _NOT_APPLIED.search(text) is None
