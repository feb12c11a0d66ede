"""Running the collection as AWX does: built, installed, and started by ansible-runner in an empty project."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from harness.fleet import PROJECT, ansible_environment


def install(folder: Path) -> Path:
    """Returns the folder that holds ansible_collections."""
    galaxy, installed = ("ansible-galaxy", "collection"), folder / "installed"
    environment = {**ansible_environment(), "ANSIBLE_COLLECTIONS_PATH": str(installed), "ANSIBLE_HOME": str(folder)}

    def call(*words: str | Path) -> None:
        subprocess.run([*galaxy, *words], cwd=folder, env=environment, input=b"", capture_output=True, check=True)

    call("build", "--output-path", folder, PROJECT)
    call("install", "--offline", next(folder.glob("*.tar.gz")))
    return installed


def run(folder: Path, installed: Path, playbook: str, inventory: Path, **variables: object) -> dict[str, Any]:
    """The job's totals, each by host: `ok`, `changed`, `failures`, `dark`. `folder` gets its artifacts."""
    shutil.copytree(inventory, folder / "inventory")
    files = {
        f"project/{playbook}.yml": [{"ansible.builtin.import_playbook": f"clawfleet.sandbox.{playbook}"}],
        "env/extravars": variables,
        "env/envvars": {"ANSIBLE_COLLECTIONS_PATH": str(installed), "ANSIBLE_PIPELINING": "true"},
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    command = ["ansible-runner", "run", str(folder), "--playbook", f"{playbook}.yml", "--ident", "job"]
    done = subprocess.run(command, env=ansible_environment(), input="", capture_output=True, text=True, check=False)
    if done.returncode:
        raise AssertionError(f"{playbook} ended with status {done.returncode}:\n{done.stdout[-6000:]}{done.stderr}")
    events = (json.loads(path.read_text()) for path in (folder / "artifacts/job/job_events").glob("*.json"))
    return dict(next(event["event_data"] for event in events if event["event"] == "playbook_on_stats"))
