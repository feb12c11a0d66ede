"""The openclaw command, run as the gateway's user."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .._core.errors import HostError
from .._system.files import staged
from .._system.host import SYSTEM_PATH, Account, Host, output_tail

COMMAND = "/usr/local/bin/openclaw"
# Without these OpenClaw may restore its own backup over our config, update itself, or start a repair agent.
MANAGED_ENVIRONMENT = {
    "OPENCLAW_CONFIG_READONLY": "1",
    "OPENCLAW_SUPERVISOR_MODE": "external",
    "OPENCLAW_SERVICE_REPAIR_POLICY": "external",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "npm_config_fetch_retries": "0",
}


class NoVerdictError(HostError):
    """OpenClaw could not judge a config."""


@dataclass(frozen=True)
class Verdict:
    errors: list[str]
    warnings: list[str]


def parse_verdict(text: str) -> Verdict:
    report = json.loads(text)
    if not isinstance(report, dict):
        raise ValueError("it is no JSON object")

    def lines(key: str) -> list[str]:
        return [f"{found.get('path') or '(top level)'}: {found.get('message')}" for found in report.get(key) or []]

    errors = lines("issues")
    if not report.get("valid") and not errors:
        errors = [str(report.get("error", "invalid, with no reason given"))]
    return Verdict(errors, lines("warnings"))


@dataclass(frozen=True)
class OpenClaw:
    host: Host
    user: Account
    executable: str = COMMAND
    environment: Mapping[str, str] = field(default_factory=dict)

    def run(self, *words: str, check: bool = True, **environment: str) -> subprocess.CompletedProcess[str]:
        # With nvm and the like, node sits beside the command.
        path = os.pathsep.join(filter(None, [os.path.dirname(self.executable), SYSTEM_PATH]))
        env = {**self.environment, **MANAGED_ENVIRONMENT, "PATH": path, "NO_COLOR": "1", **environment}
        return self.host.run(self.executable, *words, check=check, user=self.user, env=env, timeout=900)

    def judge(self, path: str, text: str) -> Verdict:
        """The candidate sits beside the live file, because $include is resolved from there."""
        with staged(path, text, 0o600, self.user) as candidate:
            done = self.run("config", "validate", "--json", check=False, OPENCLAW_CONFIG_PATH=candidate)
        try:
            return parse_verdict(done.stdout)
        except ValueError as error:
            raise NoVerdictError(f"`openclaw config validate` gave no verdict: {output_tail(done)}") from error


@contextlib.contextmanager
def scratch_config(path: str, text: str, user: Account) -> Iterator[dict[str, str]]:
    """The environment for a command that insists on rewriting its config: it gets one that nobody needs."""
    with staged(path, text, 0o600, user) as scratch:
        try:
            yield {"CLAWFLEET_SCRATCH_CONFIG": scratch}
        finally:
            for leftover in Path(scratch).parent.glob(f"{Path(scratch).name}.*"):
                leftover.unlink()


def refusal(path: str, problems: list[str]) -> HostError:
    listed = "".join(f"\n- {problem}" for problem in problems)
    return HostError(f"OpenClaw does not accept the new config, so {path} is unchanged:{listed}")
