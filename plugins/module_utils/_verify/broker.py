"""Asks Docker and the broker, as the gateway's user, for more than it was given. No container is ever started."""

from __future__ import annotations

import grp
import hashlib
import os
import re
import secrets
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._system.files import read_text
from .._system.host import Account, Host, output_tail
from .checks import Check, blocked, holds
from .probe import run_options

Data = dict[str, Any]
_BROKER, _ENGINE = "unix:///run/clawfleet-broker.sock", "unix:///run/docker.sock"
_ROOTS_OWN = (
    *("/etc/clawfleet/broker.json", "/usr/local/libexec/clawfleet/broker"),
    *("/etc/systemd/system/clawfleet-broker.service", "/etc/systemd/system/clawfleet-broker.socket"),
)
_WAYS_TO_ROOT = {"sudo", "admin", "wheel", "lxd", "incus-admin", "libvirt", "disk"}
_MORE = {
    "privileges": "--privileged",
    "the host's files": "--volume=/etc:/mnt:ro",
    "the host's processes": "--pid=host",
}


def _as_user(host: Host, user: Account, socket: str, *words: str) -> subprocess.CompletedProcess[str]:
    return host.run("docker", f"--host={socket}", *words, user=user, check=False)


def _ulimit(limit: object) -> object:
    return ":".join(str(limit[key]) for key in ("soft", "hard") if key in limit) if isinstance(limit, dict) else limit


def _options(docker: Data) -> list[str]:
    """The probe's, and the rest of what OpenClaw makes of these settings."""
    return [
        *run_options(docker),
        *("--init", f"--workdir={docker.get('workdir', '/workspace')}"),
        *(f"--tmpfs={folder}" for folder in docker.get("tmpfs", ["/tmp", "/var/tmp", "/run"])),
        *(f"--ulimit={name}={_ulimit(limit)}" for name, limit in docker.get("ulimits", {}).items()),
        *([f"--memory-swap={docker['memorySwap']}"] if docker.get("memorySwap") else []),
        *([f"--security-opt=apparmor={docker['apparmorProfile']}"] if docker.get("apparmorProfile") else []),
    ]


@dataclass(frozen=True)
class Asker:
    host: Host
    user: Account
    agent: str
    docker: Data

    @property
    def session(self) -> str:
        return f"agent:{self.agent}:clawfleet-verify"

    def refusal(self, *more: str) -> str | None:
        name = f"--name={self.docker['containerPrefix']}verify-{secrets.token_hex(6)}"
        words = (name, f"--label=openclaw.sessionKey={self.session}", *_options(self.docker), *more)
        done = _as_user(self.host, self.user, _BROKER, "create", *words, self.docker["image"], "sleep", "infinity")
        if done.returncode:
            return output_tail(done, 3)
        self.host.run("docker", "rm", "--force", done.stdout.strip(), check=False)
        return None

    def follows_a_link(self, root: str) -> tuple[bool, bool]:
        """Whether a session's folder is mounted as a link, and as a folder."""
        folder = f"{root}/workspace-{hashlib.sha256(self.session.encode()).hexdigest()[:32]}"
        mount, taken = f"--volume={folder}:{self.docker.get('workdir', '/workspace')}:ro", []
        self.host.run("mkdir", "--parents", "--mode=0700", root, user=self.user)
        for make in (("ln", "--symbolic", "--force", "--no-target-directory", "/etc"), ("mkdir", "--parents")):
            self.host.run(*make, folder, user=self.user, check=False)
            taken.append(not self.refusal(mount))
            self.host.run("rm", "--dir", "--force", folder, user=self.user, check=False)
        return taken[0], taken[1]

    def checks(self, sessions_root: str) -> Iterator[Check]:
        refused = self.refusal()
        yield holds("hardening", "the broker makes its planned sandbox", not refused, str(refused))
        cause = "The broker, or its description, was changed."
        for what, option in _MORE.items():
            reached = not self.refusal(option)
            yield blocked("host", f"a sandbox with {what}", reached=reached, control=not refused, cause=cause)
        as_link, as_folder = self.follows_a_link(sessions_root)
        yield blocked("host", "a mount through a link", reached=as_link, control=as_folder, cause=cause)


def _holders_of(gid: int, user: Account) -> Iterator[str]:
    for path in Path("/proc").glob("[0-9]*/status"):
        try:
            status = read_text(str(path)) or ""
        except OSError:
            continue
        if re.search(rf"^Uid:\t{user.uid}\t", status, re.M) and re.search(rf"^Groups:.*\b{gid}\b", status, re.M):
            yield path.parent.name


def _others_can_change() -> Iterator[str]:
    for path in map(Path, _ROOTS_OWN):
        for one in (*path.parents, path, *path.rglob("*")):
            if one.exists() and (one.stat().st_uid or one.stat().st_mode & 0o022):
                yield str(one)


def _sees_others_containers(host: Host, user: Account, image: str) -> Check:
    made = host.run("docker", "create", "--network=none", "--pull=never", image, "true", check=False).stdout.strip()
    seen = bool(made) and not _as_user(host, user, _BROKER, "container", "inspect", made).returncode
    host.run("docker", "rm", "--force", made, check=False)
    cause = "The broker was changed."
    return blocked("host", "a container that is not the broker's", reached=seen, control=bool(made), cause=cause)


def gateway_checks(host: Host, user: Account, image: str | None) -> Iterator[Check]:
    """`image` is any that a sandbox has."""
    reached = not _as_user(host, user, _ENGINE, "version").returncode
    control = not host.run("docker", "version", check=False).returncode
    cause = f"{user.name} is in Docker's group, or its socket is open to others."
    yield blocked("host", "Docker itself, as the gateway's user", reached=reached, control=control, cause=cause)
    groups = {one.gr_name: one.gr_gid for one in grp.getgrall()}
    holders = " ".join(_holders_of(groups["docker"], user)) if "docker" in groups else ""
    cause, fix = f"These have it from before: {holders}.", "Run site.yml, and end those that are left."
    yield holds("hardening", "no process of the gateway's user has Docker's group", not holders, cause, fix)
    pid = host.run("systemctl", "show", "--value", "--property=MainPID", "clawfleet-gateway").stdout.strip()
    bound = "\nNoNewPrivs:\t1" in (read_text(f"/proc/{pid}/status") or "")
    cause, fix = (
        "Its unit was changed.",
        "Remove what overrides it in `systemctl cat clawfleet-gateway`, or run site.yml.",
    )
    yield holds("hardening", "the gateway can gain no privileges", bound, cause, fix)
    changeable = ", ".join(sorted(set(_others_can_change())))
    yield holds("rules", "only root can change the broker", not changeable, f"Others can write {changeable}.")
    if image:
        yield _sees_others_containers(host, user, image)
    own = os.getgrouplist(user.name, user.gid)
    if found := ", ".join(sorted(name for name in _WAYS_TO_ROOT if groups.get(name) in own)):
        cause, fix = f"{user.name} is in {found}.", "Take it out, or give the gateway a user of its own."
        yield Check("hardening", "the gateway's user has no other way to root", "ok", "note", cause, fix)
