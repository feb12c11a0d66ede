"""The npm program, which never runs a package's install scripts here."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import HostError
from .host import SYSTEM_PATH, Account, Host, output_tail

_OPTIONS = ("--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=1", "--fetch-timeout=120000")


@dataclass(frozen=True)
class Npm:
    host: Host
    # The folder that holds node and npm.
    programs: str
    # npm keeps its cache in this account's home.
    user: Account
    registry: str | None

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": f"{self.programs}:{SYSTEM_PATH}", "npm_config_update_notifier": "false"}

    def run(self, folder: str, *words: str) -> None:
        command = (
            f"{self.programs}/npm",
            *words,
            *_OPTIONS,
            *([f"--registry={self.registry}"] if self.registry else []),
        )
        done = self.host.run(*command, cwd=folder, env=self.environment, user=self.user, check=False, timeout=1800)
        if done.returncode and "EINTEGRITY" in done.stderr:
            raise HostError(
                "The registry serves a package with another hash than the lock has, so nothing was installed from it. "
                f"Check openclaw_npm_registry.\n{output_tail(done)}"
            )
        if done.returncode:
            raise HostError(f"npm failed. To use a mirror, set openclaw_npm_registry.\n{output_tail(done)}")
