"""Putting our gateway in the place of one that was built by hand, and that one back if ours does not start.

Both are one release, so of the state only the accounts' names need restoring. Nothing of the old one is removed
until ours is ready.
"""

from __future__ import annotations

import glob
import json
import os
import subprocess
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._archive import state_backup
from .._core.account_names import Renames
from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.names import CONTAINER_PREFIX, MARK, PATH, SSH_MOUNT
from .._system import systemd, ufw
from .._system.files import back_up, read_record, read_text, remove, write_record
from .._system.host import Account, Host, wait_until
from .._system.network import listeners
from . import account_state, hand_built, service
from .channels import chat_channels
from .cli import COMMAND, OpenClaw
from .config import is_managed
from .git_guard import GIT_GUARD
from .launcher import LAUNCHER_PATH
from .unit import ENVIRONMENT_PATH, UNIT, config_path, secrets_path
from .versions import CONFIG_RECORD, VERSION_RECORD

# Present only while a takeover is under way, so that a run that was cut off can be finished or undone.
RECORD = "adoption"


def is_due(user: Account) -> bool:
    path = config_path(user.home)
    return bool(read_record(RECORD)) or (os.path.lexists(path) and not is_managed(path))


@dataclass(frozen=True, kw_only=True)
class _TheirOpenClaw(OpenClaw):
    unit: hand_built.GatewayUnit

    def run(self, *words: str, check: bool = True, **environment: str) -> subprocess.CompletedProcess[str]:
        return super().run(*self.unit.launcher[1:], *words, check=check, PATH=self.unit.search_path, **environment)


def _old_sandboxes(host: Host, folders: Iterable[str]) -> dict[str, str]:
    """Another user's gateway has sandboxes with the same label, so ours are known by what they mount."""
    if not host.has_program("docker") or not os.path.exists("/run/docker.pid"):
        return {}
    ids = host.run("docker", "ps", "--all", "--quiet", "--filter=label=openclaw.sandbox=1").stdout.split()
    own = [os.path.realpath(folder) for folder in folders]
    return {
        container["Name"].lstrip("/"): container["Id"]
        for container in (json.loads(host.run("docker", "inspect", *ids, check=False).stdout) if ids else [])
        if not container["Name"].startswith(f"/{CONTAINER_PREFIX}")
        and any(Path(mount["Source"]).is_relative_to(folder) for mount in container["Mounts"] for folder in own)
    }


class Takeover:
    def __init__(self, host: Host, user: Account, config: Mapping[str, Any], accounts: Renames | None = None) -> None:
        """`config` is the new one, and `accounts` are the names that it gives the old one's accounts."""
        self.host, self.user, self.config, self.accounts = host, user, config, accounts or {}
        self.path = config_path(user.home)
        self.state = os.path.dirname(self.path)
        self.units = [unit for unit in hand_built.units_of(user) if unit.config == self.path]
        self.running = [unit for unit in self.units if unit.is_running(host)]
        named = [str(entry.get("workspace")) for entry in config.get("agents", {}).get("entries", {}).values()]
        self.workspaces = sorted(filter(PATH.matches, set(named)))
        self.record, self.renamed = read_record(RECORD), False

    def refuse_other_release(self, version: str | None) -> None:
        for unit in self.running:
            if version and unit.version != version:
                raise HostError(
                    f"{unit.path} runs OpenClaw {unit.version or 'of an unknown release'}, and openclaw_version is "
                    f"{version}. It was left running, because another release migrates its state for good. "
                    "Update it by hand or set openclaw_version, so that they agree."
                )

    def their_openclaw(self) -> OpenClaw | None:
        return next((_TheirOpenClaw(self.host, self.user, unit.launcher[0], unit=unit) for unit in self.running), None)

    def holds(self, port: int) -> bool:
        return port in self._ports()

    def _ports(self) -> list[int]:
        names = {unit.name for unit in self.running}
        return sorted({found.port for found in listeners(self.host) if found.protocol == "tcp" and found.unit in names})

    def begin(self) -> None:
        """Back up, and stop the old gateway for good. A second call does nothing."""
        host = self.host
        if not self.record:
            account_state.link_moves(self.state, self.accounts)
            files = [*(unit.path for unit in self.units), *map(systemd.unit_path, hand_built.bridges())]
            also = filter(PATH.matches, [*files, *(f"{path}.d" for path in files)])
            name = f"before-adoption-{time.strftime('%Y%m%dT%H%M%S')}"
            record = {
                "backup": state_backup.save(host, name, self.state, workspaces=self.workspaces, also=also),
                "config": back_up(host, self.path),
                "running": [unit.path for unit in self.running],
                "ports": self._ports() if host.has_program("ss") else [],
                "links": {link: unit.path for unit in self.units for link in unit.links},
                "accounts": self.accounts,
            }
            write_record(host, RECORD, record)
            self.record = record
        write_record(host, CONFIG_RECORD, {"config": self.path})
        for unit in self.units:
            for link in unit.links:
                remove(host, link, keep_parent=True)
        while self.running:
            if host.change((unit := self.running.pop()).path, "running", "stopped"):
                unit.systemctl(host, "stop", unit.name)
        if not self.renamed:
            account_state.rename_accounts(host, self.state, dig(self.record, "accounts"))
            self.renamed = True

    def _restore_command(self) -> None:
        if MARK in (read_text(COMMAND) or ""):
            os.unlink(COMMAND)
            if copies := sorted(glob.glob(f"{COMMAND}.before-clawfleet-*")):
                os.rename(copies[-1], COMMAND)
            write_record(self.host, VERSION_RECORD, {})

    def _start_again(self, seconds: int) -> str:
        stopped = [unit for unit in self.units if unit.path in self.record["running"]]
        for unit in stopped:
            unit.systemctl(self.host, "reset-failed", unit.name, check=False)
            unit.systemctl(self.host, "start", unit.name, check=False)
        probes = [service.Probe(port, False, chat_channels(dict(self.config))) for port in self.record["ports"]]
        if not stopped:
            return ""
        ready = wait_until(lambda: any(not probe.fault() for probe in probes), seconds if probes else 0, pause=1)
        return ", and is running" if ready else ", and was started, but is not ready yet"

    def undo(self, seconds: int) -> str:
        """Says how things stand."""
        host = self.host
        if host.check_mode or not self.record:
            if self.units and not host.check_mode:
                self._restore_command()
            return "\nThe gateway that was built by hand was left as it is." if self.units else ""
        systemd.remove_units(host, [UNIT])
        for path in (LAUNCHER_PATH, GIT_GUARD, ENVIRONMENT_PATH, secrets_path(self.user.home)):
            remove(host, path)
        host.run("cp", "--archive", "--remove-destination", "--no-target-directory", self.record["config"], self.path)
        write_record(host, CONFIG_RECORD, {})
        account_state.rename_accounts(host, self.state, account_state.reverse(dig(self.record, "accounts")))
        self._restore_command()
        for link, path in self.record["links"].items():
            if not os.path.lexists(link):
                os.symlink(path, link)
        started = self._start_again(seconds)
        write_record(host, RECORD, {})
        return f"\nThe gateway that was built by hand was put back{started}. Its backup is {self.record['backup']}."

    def _remove_bridges(self) -> None:
        host, bridges = self.host, hand_built.bridges()
        # The rules go first, because only the units show that they are still to do.
        for rule in ufw.read_firewall(host).rules if host.has_program("ufw") else ():
            if rule.interface == "docker0" and rule.comment in (hand_built.BRIDGES[name] for name in bridges):
                ufw.delete(host, rule)
        systemd.remove_units(host, bridges)
        if any("vps" in name for name in bridges) and SSH_MOUNT not in json.dumps(self.config):
            host.warnings.append("The old bridge to the VPS is gone. Set vps for each agent that needs a new one.")

    def finish(self, *, with_bridges: bool) -> str:
        """Returns the backup's path."""
        host = self.host
        for name, container in _old_sandboxes(host, [self.state, *self.workspaces]).items():
            if host.change(f"container {name}", "present", "absent"):
                host.run("docker", "rm", "--force", container)
        if with_bridges:
            self._remove_bridges()
        # Before the units, since it promises a way back to them.
        write_record(host, RECORD, {})
        for unit in self.units:
            for path in (f"{unit.path}.d", unit.path):
                remove(host, path, keep_parent=True)
            if not host.check_mode:
                unit.systemctl(host, "daemon-reload", check=False)
        return str(self.record["backup"])
