"""The releases whose users we must not break, and what each of them made public.

To add one, list its commit and run `python -m harness.releases`, which writes its fixture for the unit tests.
"""

import importlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import yaml

from harness.fleet import PROJECT, playbook

RELEASES = ("efa9ae6",)
FIXTURES = PROJECT / "tests/unit/data/released"
# No released inventory has an agent that installs things, so gateway-b gains this one.
BUILDER = {"builder": {"sandbox": {"installs": True, "egress": ["allowed.test"], "shares": "notes:rw"}}}
# The lab's inventory reads these from a lab that is up.
_WITHOUT_A_LAB = {"tailscale_apt_key_fingerprint": "A" * 40, "openclaw_node_sha256": "a" * 64, "lab_bots": True}
_ANY_NAME = "name"
Names = dict[str, list[str]]


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "-C", PROJECT, "archive", commit], capture_output=True, check=False)
    if archive.returncode:
        raise RuntimeError(f"This clone lacks the release {commit}. Run `git fetch --unshallow`.")
    subprocess.run(["tar", "--extract", "--directory", folder], input=archive.stdout, check=True)
    return folder


def with_builder(inventory: Path) -> dict[str, dict[str, Any]]:
    agents = yaml.safe_load((inventory / "host_vars/gateway-b.yml").read_text())["openclaw_agents"]
    return {"gateway-b": {"openclaw_agents": agents | BUILDER}}


def planned_sandboxes(tree: Path, inventory: Path) -> dict[str, str]:
    """What plan.yml of `tree` gives each agent that must not change: its image, and the builder's digest."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("-e", json.dumps({**_WITHOUT_A_LAB, "plan_dir": folder}))
        playbook("playbooks/plan.yml", *options, cwd=tree, inventory=inventory, host_vars=with_builder(inventory))
        configs = [json.loads(path.read_text()) for path in Path(folder).glob("*/openclaw.json")]
    entries = {name: entry for config in configs for name, entry in config["agents"]["entries"].items()}
    images = {name: entry["sandbox"].get("docker", {}).get("image", "none") for name, entry in entries.items()}
    variable = _plugin("module_utils._core.names").FINGERPRINT_VARIABLE
    return images | {"builder's digest": entries["builder"]["sandbox"]["docker"]["env"][variable]}


def _plugin(name: str) -> Any:
    return importlib.import_module(f"ansible_collections.clawfleet.sandbox.plugins.{name}")


def _keys(reader: Any, path: tuple[str, ...]) -> Iterator[str]:
    """The keys at and below a path. A reader is a function, so it is given a mapping and watched."""
    readers, problems = (_plugin(f"plugin_utils._inventory.{name}") for name in ("readers", "problems"))
    yield ".".join(path)
    with mock.patch.object(readers, "read", wraps=readers.read) as read:
        reader({_ANY_NAME: 1}, problems.Place(problems.Findings(), "", path))
    for inner, _value, place, *_ in (call.args for call in read.call_args_list):
        if place.path[:-1] == path and isinstance(place.path[-1], str):
            yield from _keys(inner, place.path)


def _options(spec: dict[str, Any], below: str = "options") -> Iterator[str]:
    for name, option in spec.items():
        yield name
        yield from (f"{name}={choice}" for choice in option.get("choices", []))
        yield from (f"{name}.{inner}" for inner in _options(option.get(below, {}), below))


def _found(tree: Path, files: str, pattern: str) -> list[str]:
    return [name for path in tree.glob(files) for name in re.findall(pattern, path.read_text())]


def public_names(tree: Path) -> Names:
    """`tree` must be the collection that Python imports."""
    settings = _plugin("plugin_utils._inventory.settings").ALL
    names = {
        "inventory": [key for name, (reader, _) in settings.items() for key in _keys(reader, (name,))],
        "playbooks": [path.stem for path in tree.glob("playbooks/*.yml")],
        "playbook variables": _found(tree, "playbooks/**/*.yml", r"\b([a-z]\w+) \| default"),
        "tags": re.findall(r"\w+", " ".join(_found(tree, "playbooks/**/*.yml", r"\btags: \[(.*)\]"))),
        "role results": _found(tree, "roles/*/tasks/**/*.yml", r"register: ([a-z]\w+)"),
        **{f"{kind}s": [path.stem for path in tree.glob(f"plugins/{kind}/*.py")] for kind in ("filter", "lookup")},
    }
    redirected = yaml.safe_load((tree / "meta/runtime.yml").read_text()).get("plugin_routing", {})
    names["filters"] += redirected.get("filter", [])
    for name in (path.stem for path in tree.glob("plugins/modules/[a-z]*.py")):
        page = _plugin(f"modules.{name}")
        action = _plugin(f"action.{name}") if (tree / f"plugins/action/{name}.py").exists() else page
        spec = (action if hasattr(action, "ARGUMENT_SPEC") else page).ARGUMENT_SPEC
        names[f"module {name} takes"] = list(_options(spec))
        names[f"module {name} needs"] = [key for key, option in spec.items() if option.get("required")]
        names[f"module {name} returns"] = list(_options(yaml.safe_load(page.RETURN), "contains"))
    for path in tree.glob("roles/*/meta/argument_specs.yml"):
        for entry, spec in yaml.safe_load(path.read_text())["argument_specs"].items():
            names[f"role {path.parents[1].name}/{entry} takes"] = list(_options(spec.get("options", {})))
    return {subject: sorted(set(found)) for subject, found in names.items()}


def _files(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.yml")}


def write_fixture(commit: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tree = unpack(commit, Path(folder))
        sys.path.insert(0, str(tree / "collections"))
        inventories = {
            path.name: {"files": _files(path), "sandboxes": planned_sandboxes(tree, path)}
            for path in tree.glob("inventories/*")
        }
        names = {subject: " ".join(found) for subject, found in public_names(tree).items()}
    text = json.dumps({"names": names, "inventories": inventories}, indent=1, sort_keys=True, ensure_ascii=False)
    (FIXTURES / f"{commit}.json").write_text(f"{text}\n")


if __name__ == "__main__":
    write_fixture(RELEASES[-1])
