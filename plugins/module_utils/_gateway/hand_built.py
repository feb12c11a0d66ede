"""A gateway that someone built by hand: its units, its program, and the bridges beside it."""

from __future__ import annotations

import glob
import os
import pwd
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import HostError
from .._core.names import MARK
from .._sandbox.bridge import unit_name
from .._system.files import json_object, read_text
from .._system.host import ROOT, SYSTEM_PATH, Account, Host, find_account
from .._system.systemd import UNIT_DIR, unit_path
from .._system.unit_files import Service, parse_service
from .unit import config_path

# The customary bridges on docker0, and the comments on their ufw rules.
BRIDGES = {unit_name("docker0-gateway"): "socat-gateway", unit_name("docker0-vps-ssh"): "socat-vps-ssh"}
_USER_UNIT_DIR = ".config/systemd/user"
_GATEWAY_VERBS = {"call", "health", "install", "probe", "restart", "start", "status", "stop", "uninstall"}


@dataclass(frozen=True)
class GatewayUnit:
    path: str
    user: Account
    service: Service

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def launcher(self) -> list[str]:
        """The words that stand for the `openclaw` command."""
        return self.service.command[: self.service.command.index("gateway")]

    @property
    def search_path(self) -> str:
        beside = os.path.dirname(self.launcher[0])
        return os.pathsep.join(filter(None, [self.service.environment.get("PATH"), beside, SYSTEM_PATH]))

    def option(self, name: str) -> str | None:
        found = re.search(rf"(?:^| )--{name}[ =](\S+)", " ".join(self.service.command))
        return found[1] if found else None

    @property
    def state_folder(self) -> str:
        given = self.service.environment
        profile = self.option("profile") or given.get("OPENCLAW_PROFILE", "default")
        usual = f"{given.get('OPENCLAW_HOME', self.user.home)}/.openclaw{f'-{profile}' * (profile != 'default')}"
        return self._absolute(given.get("OPENCLAW_STATE_DIR", usual))

    @property
    def config(self) -> str:
        given = self.service.environment.get("OPENCLAW_CONFIG_PATH")
        return self._absolute(given or f"{self.state_folder}/openclaw.json")

    def _absolute(self, path: str) -> str:
        return os.path.normpath(re.sub("^~", lambda _: self.user.home, path))

    @property
    def version(self) -> str | None:
        named = [shutil.which(word, path=self.search_path) or word for word in self.launcher]
        # If the unit calls the command that we have just replaced, the copy of theirs knows.
        copies = [copy for name in named for copy in glob.glob(f"{glob.escape(name)}.before-clawfleet-*")]
        for program in filter(os.path.isfile, [*named, *sorted(copies, reverse=True)]):
            for folder in Path(program).resolve().parents:
                if (package := json_object(read_text(f"{folder}/package.json"))).get("name") == "openclaw":
                    return str(package.get("version"))
        return None

    def systemctl(self, host: Host, *words: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        if self.path.startswith(UNIT_DIR):
            return host.run("systemctl", *words, check=check, timeout=400)
        env = {"XDG_RUNTIME_DIR": f"/run/user/{self.user.uid}", "DBUS_SESSION_BUS_ADDRESS": ""}
        return host.run("systemctl", "--user", *words, check=check, user=self.user, env=env, timeout=400)

    def is_running(self, host: Host) -> bool:
        state = self.systemctl(host, "is-active", self.name, check=False).stdout.strip()
        return state in ("active", "activating", "reloading")

    @property
    def links(self) -> list[str]:
        """Those that start it at boot."""
        return sorted(glob.glob(f"{glob.escape(os.path.dirname(self.path))}/*.wants/{glob.escape(self.name)}"))


def _units_in(folder: str, owner: Account | None) -> list[GatewayUnit]:
    found = []
    for path in sorted(Path(folder).glob("*.service")):
        texts = [read_text(str(file)) or "" for file in (path, *sorted(Path(f"{path}.d").glob("*.conf")))]
        if MARK in texts[0] or "openclaw" not in "".join(texts):
            continue
        try:
            service = parse_service(texts, (owner or ROOT).home)
        except ValueError:
            raise HostError(f"{path} has a quote that is not closed. Correct it.") from None
        words, user = service.command, owner or find_account(service.user or "root")
        at = words.index("gateway") if "gateway" in words else 0
        if user and "openclaw" in " ".join(words[:at]) and _GATEWAY_VERBS.isdisjoint(words[at:]):
            found.append(GatewayUnit(str(path), user, service))
    return found


def units_of(user: Account) -> list[GatewayUnit]:
    system = [unit for unit in _units_in(UNIT_DIR, None) if unit.user == user]
    return [*_units_in(f"{user.home}/{_USER_UNIT_DIR}", user), *system]


def configs_on_host() -> dict[str, Account]:
    """Each gateway's config, and who runs it."""
    found: dict[str, Account] = {}
    for entry in pwd.getpwall():
        user = Account(entry.pw_name, entry.pw_uid, entry.pw_gid, entry.pw_dir)
        for path in [unit.config for unit in units_of(user)] or [config_path(user.home)]:
            if os.path.isfile(path):
                found.setdefault(path, user)
    return found


def bridges() -> dict[str, str]:
    """The text of each customary bridge that we did not write."""
    texts = {name: read_text(unit_path(name)) or "" for name in BRIDGES}
    return {name: text for name, text in texts.items() if "socat" in text and MARK not in text}
