"""Locks in an inventory's folder, for releases and plugins that are made up."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.locks import SHIPPED

from .support import plan

LATER = "2026.11.5"


def lock(inventory: Path, version=LATER, *, without=(), **facts) -> Path:
    """The last shipped lock under another number. `without` are config keys that the release has dropped."""
    folder = shutil.copytree(SHIPPED / "2026.9.6", inventory / f"locks/{version}.cfg")
    edit(folder / "release.json", lambda found: found.update(facts))
    for key in without:
        *parents, last = key.split(".")
        edit(folder / "config-keys.json", lambda shapes, up=parents, last=last: keys_at(shapes, up).pop(last))
    return folder


def edit(path: Path, change) -> None:
    change(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data))


def keys_at(shapes, path):
    shape = shapes["config"]
    for key in path:
        shape = shapes[shape.get("keys", {}).get(key) or shape["other"]]
    return shape["keys"]


def pin(inventory: Path, spec: str, release="2026.9.6", **more) -> None:
    name, _at, version = spec.partition("@")
    found = {"id": name, "name": name, "version": version or "1.0.0", "integrity": "sha512-x", **more}
    (path := inventory / f"locks/{release}.cfg/plugins/{spec}.json").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(found))


def planned(inventory: Path, **variables):
    """The gateway's plan, and its problems and warnings as text."""
    plans, findings = plan({"inventory_dir": str(inventory), "openclaw_agents": {"scout": {}}, **variables})
    problems, warnings = (
        [f"{one.variable}: {one.what}. {one.fix}" for one in found] for found in (findings.problems, findings.warnings)
    )
    return plans.get("gw", {}).get("gateway"), problems, warnings
