"""What several test files share."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.problems import Findings, Problem
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet

Data = dict[str, Any]
RunModule = Callable[..., Data]
REPOSITORY = Path(__file__).parents[2]
PUBLIC_KEY = "ssh-ed25519 AAAA" + "C3Nz" * 16
SECRET = "planted-s3cret"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes files' owners")


def plan(gateway: str | Data, *, need_secrets: bool = False, **others: str | Data) -> tuple[Data, Findings]:
    """A fleet of `gw`, `vps` and any `others`, from YAML or data. Hosts named vps... are the shared ones."""
    hosts = []
    for name, given in {"gw": gateway, "vps": {}, **others}.items():
        variables = yaml.safe_load(given) if isinstance(given, str) else given
        is_vps = name.startswith("vps")
        variables = variables if is_vps else {"openclaw_docker": "full", **(variables or {})}
        hosts.append((name, HostInput(variables, is_gateway=not is_vps, is_vps=is_vps)))
    found = plan_fleet(hosts, need_secrets=need_secrets)
    return found.hosts, found.findings


def with_scout(entry: str = "", rest: str = "") -> str:
    return f"openclaw_agents:\n  scout: {{{entry}}}\n{rest}"


def sound(gateway: str | Data, **others: Any) -> Data:
    plans, findings = plan(gateway, **others)
    assert findings.problems == [], findings.problems
    return plans


def config_of(gateway: str | Data) -> Any:
    return sound(gateway)["gw"]["gateway"]["config"]


def problems(gateway: str | Data, **others: Any) -> list[Problem]:
    plans, findings = plan(gateway, **others)
    assert plans == {}
    return findings.problems


def refusals(gateway: str | Data, **others: Any) -> dict[str, str]:
    return {found.variable: f"{found.what}. {found.fix}" for found in problems(gateway, **others)}


def at(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data[key]
    return data


def nested(path: str, value: Any) -> Any:
    for key in reversed(path.split(".")):
        value = {key: value}
    return value


def snapshot(folder: Path) -> dict[str, object]:
    found = {str(path.relative_to(folder)): (path, path.lstat()) for path in folder.rglob("*")}
    return {
        name: (stat.st_uid, stat.st_mode, stat.st_ino, path.is_file() and path.read_bytes())
        for name, (path, stat) in found.items()
    }


def converge(run: RunModule, module: object, folder: Path, **options: object) -> Data:
    """Check, real, check, real. Returns the result of the run that made the change."""
    before = snapshot(folder)
    rehearsal = run(module, check=True, **options)
    assert snapshot(folder) == before
    result = run(module, **options)
    after = snapshot(folder)
    results = [rehearsal, result, run(module, check=True, **options), run(module, **options)]
    assert [found.get("msg") for found in results] == [None] * 4
    assert [found["changed"] for found in results] == [True, True, False, False]
    assert before != after == snapshot(folder)
    return result


def ansible(program: str, *words: object, home: Path) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    environment |= {
        "ANSIBLE_CONFIG": str(REPOSITORY / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections"),
        "ANSIBLE_HOME": str(home / ".ansible"),
        "ANSIBLE_NOCOLOR": "1",
        # ansible-core 2.19.0 can hang if it ends a worker that is still returning from its last send.
        "ANSIBLE_WORKER_SHUTDOWN_POLL_COUNT": "500",
        "ANSIBLE_WORKER_SHUTDOWN_POLL_DELAY": "0.02",
        "LC_ALL": "C.UTF-8",
    }
    command = [sys.executable, "-m", "ansible", program, *map(str, words)]
    return subprocess.run(
        command, input="", capture_output=True, text=True, cwd=home, env=environment, timeout=600, check=False
    )
