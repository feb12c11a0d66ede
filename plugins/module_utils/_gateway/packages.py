"""Pinned plugins from npm. OpenClaw's own installer puts them in place, because only then does it trust its own."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.names import LABEL, require
from .._core.npm_names import NPM_NAME, NPM_VERSION
from .._system import systemd
from .._system.files import RECORD_FORMAT, json_object, json_text, read_text, write_file
from .._system.host import Account, Host, output_tail
from .._system.npm import Npm
from .cli import COMMAND, OpenClaw, scratch_config
from .release import folders_in
from .unit import UNIT, config_path

Pin = Mapping[str, Any]


def _locked(project: Path) -> dict[str, Any]:
    return dig(json_object(read_text(f"{project}/package-lock.json")), "packages")


def _hashes(packages: Mapping[str, Any]) -> dict[str, str]:
    return {path: entry["integrity"] for path, entry in packages.items() if "integrity" in dig(entry)}


@dataclass(frozen=True)
class Packages:
    host: Host
    user: Account
    registry: str | None = None

    @property
    def _marks_path(self) -> str:
        """In the state folder, so that a backup or a rollback moves the list with the plugins."""
        return f"{self.user.home}/.openclaw/clawfleet-plugins.json"

    def _marks(self) -> dict[str, Pin]:
        return dig(json_object(read_text(self._marks_path)), "plugins")

    def _mark(self, name: str, pin: Pin | None) -> None:
        marks = {key: found for key, found in {**self._marks(), name: pin}.items() if found}
        write_file(self._marks_path, json_text({"format": RECORD_FORMAT, "plugins": marks}), 0o600, self.user)

    def _projects(self, name: str) -> list[Path]:
        """Each folder in which OpenClaw has installed the package. It keeps earlier ones for a while."""
        pattern = f"*/node_modules/{require(NPM_NAME, name, 'A plugin')}/openclaw.plugin.json"
        found = Path(self.user.home, ".openclaw/npm/projects").glob(pattern)
        return [manifest.parents[name.count("/") + 2] for manifest in found]

    def _holding(self, pin: Pin) -> list[Path]:
        own = f"node_modules/{pin['name']}"
        return [one for one in self._projects(pin["name"]) if _hashes(_locked(one)).get(own) == pin["integrity"]]

    def _id_of(self, name: str) -> str | None:
        manifests = (read_text(f"{one}/node_modules/{name}/openclaw.plugin.json") for one in self._projects(name))
        return next((found for text in manifests if LABEL.matches(found := str(json_object(text).get("id")))), None)

    def names_by_id(self, wanted: Sequence[Pin]) -> dict[str, str]:
        return {plugin: pin["name"] for pin in wanted if (plugin := self._id_of(pin["name"]))}

    def has(self, pin: Pin) -> bool:
        wanted = _hashes(pin.get("packages") or {})
        is_current = self._marks().get(pin["name"], pin).get("integrity") == pin["integrity"]
        return is_current and any(not wanted or _hashes(_locked(one)) == wanted for one in self._holding(pin))

    def standing(self, wanted: Sequence[Pin]) -> list[Pin]:
        """What to go back to. One that somebody else had installed stays, though at its pinned version."""
        found = {pin["name"]: pin for pin in wanted if self._projects(pin["name"])}
        return list((found | {name: pin for name, pin in self._marks().items() if pin.get("integrity")}).values())

    def _openclaw(self, *words: str) -> subprocess.CompletedProcess[str]:
        # A running gateway would be asked to do it, and its config is read-only.
        systemd.stop(self.host, systemd.show_unit(self.host, UNIT))
        environment = {"CLAWFLEET_ENVIRONMENT_GIVEN": "1"} | (
            {"npm_config_registry": self.registry} if self.registry else {}
        )
        with scratch_config(config_path(self.user.home), "{}", self.user) as scratch:
            return OpenClaw(self.host, self.user, environment=environment | scratch).run("plugins", *words, check=False)

    def _pin_dependencies(self, project: Path, pin: Pin) -> None:
        """The installer takes the newest ones. It has run none of their code."""
        link = project / "node_modules" / pin["name"] / "node_modules/openclaw"
        target = os.readlink(link) if link.is_symlink() else None
        root = pin["packages"][""]
        for name, data in {
            "package.json": root,
            "package-lock.json": {"name": root.get("name"), "lockfileVersion": 3, "packages": pin["packages"]},
        }.items():
            self.host.run("tee", f"{project}/{name}", stdin=json_text(data), user=self.user)
        programs = f"{folders_in(read_text(COMMAND) or '')[0]}/bin"
        Npm(self.host, programs, self.user, self.registry).run(str(project), "ci", "--legacy-peer-deps")
        if target:
            self.host.run("mkdir", "--parents", str(link.parent), user=self.user)
            self.host.run("ln", "--symbolic", "--no-target-directory", target, str(link), user=self.user)

    def _install(self, pin: Pin) -> None:
        name = pin["name"]
        spec = f"{name}@{require(NPM_VERSION, pin['version'], 'Its version')}"
        done = self._openclaw("install", f"npm:{spec}", "--pin", "--force", "--accept-capabilities")
        if done.returncode:
            raise HostError(
                f"{spec} was not installed. To use a mirror, set openclaw_npm_registry.\n{output_tail(done)}"
            )
        # It is ours to remove from here on, and complete only with its hash.
        self._mark(name, {**pin, "integrity": None})
        if not (projects := self._holding(pin)):
            self._remove(name)
            raise HostError(
                f"The registry's {spec} is not the pinned one, so it was removed. Check openclaw_npm_registry."
            )
        for project in projects if pin.get("packages") else ():
            self._pin_dependencies(project, pin)
        self._mark(name, pin)

    def _remove(self, name: str, taken_over: Container[str] = ()) -> None:
        """`taken_over` are the ids that belong to other packages now."""
        if (plugin := self._id_of(name)) and plugin not in taken_over:
            done = self._openclaw("uninstall", plugin, "--force")
            if done.returncode:
                raise HostError(f"The plugin {name} was not removed.\n{output_tail(done)}")
        for project in self._projects(name):
            self.host.run("rm", "--recursive", "--force", str(project), user=self.user)
        self._mark(name, None)

    def ensure(self, wanted: Sequence[Pin]) -> None:
        """Of the plugins that are not wanted, only those go that were wanted once."""
        marks, change = self._marks(), self.host.change
        for pin in wanted:
            subject = f"OpenClaw plugin {pin['name']}"
            if not self.has(pin):
                if change(subject, "absent, or another release", pin["version"]):
                    self._install(pin)
            elif marks.get(pin["name"]) != pin and change(subject, "not recorded as ours", pin["version"]):
                self._mark(pin["name"], pin)
        # Last, because a registry that fails now could not give them back either.
        for name in sorted(marks.keys() - {pin["name"] for pin in wanted}):
            if change(f"OpenClaw plugin {name}", str(marks[name].get("version")), "absent"):
                self._remove(name, taken_over=self.names_by_id(wanted))

    def files_read_at_start(self, wanted: Sequence[Pin]) -> list[str]:
        return [f"{project}/package-lock.json" for pin in wanted for project in self._projects(pin["name"])]

    def refuse_unloaded(self, wanted: Sequence[Pin]) -> None:
        """The gateway is ready although a plugin has failed to load. A service that fails may be someone's outage."""
        health = json_object(OpenClaw(self.host, self.user).run("health", "--json", check=False).stdout)
        names = self.names_by_id(wanted)
        for fault in (*dig(health, "plugins").get("errors", []), *dig(health, "plugins").get("unavailable", [])):
            if fault.get("id") in names and fault.get("failurePhase") != "service":
                cause = fault.get("error") or fault.get("diagnostic")
                raise HostError(f"The plugin {names[fault['id']]} does not load: {cause}")
