"""The built collection, as ansible-builder and ansible-runner see it."""

from __future__ import annotations

import ast
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from harness import runner

from .support import REPOSITORY, SECRET, snapshot

CONTROLLER = ("action", "filter", "lookup", "plugin_utils")
COME_WITH_ANSIBLE = {"ansible", "cryptography", "jinja2", "markupsafe", "yaml"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return runner.install(tmp_path_factory.mktemp("built"))


def libraries_imported() -> set[str]:
    paths = [path for part in CONTROLLER for path in (REPOSITORY / "plugins" / part).rglob("*.py")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level}
    packages = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - COME_WITH_ANSIBLE
    providers = importlib.metadata.packages_distributions()
    return {providers[name][0] for name in packages}


def test_ansible_builder_finds_all_that_the_controller_needs(installed: Path) -> None:
    command = [sys.executable, "-m", "ansible_builder", "introspect", str(installed)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = yaml.safe_load(output.rpartition("---")[2])
    python, system = ({re.split(r"[^\w-]", line)[0] for line in found[kind]} for kind in ("python", "system"))
    assert python >= libraries_imported() >= {"netaddr"}
    assert system == {"openssh-client", "openssh-clients", "age", "rclone"}


def test_a_plan_runs_as_a_job_and_its_events_hold_no_secret(installed: Path, tmp_path: Path) -> None:
    variables = {"plan_dir": str(tmp_path / "plan"), "vault_anthropic_key": SECRET, "ansible_ssh_executable": "false"}
    totals = runner.run(tmp_path, installed, "plan", REPOSITORY / "inventories/example", **variables)
    assert (totals["changed"], totals["failures"], totals["dark"]) == ({"gateway-a": 1}, {}, {})
    assert (tmp_path / "plan/gateway-b/openclaw.json").is_file()
    assert SECRET not in repr(snapshot(tmp_path / "artifacts"))
