"""The plan as files for people to read."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ...module_utils._sandbox import fence
from ...module_utils._sandbox.image_recipe import Recipe
from ...module_utils._system.files import json_text, read_text, without_secrets, write_file
from ...module_utils._system.host import Host, own_account
from .._inventory.model import Data
from .._plan.tailnet_policy import policy_files
from .._plan.types import HostPlan
from .overview import overview
from .page import report_page

# Lists what we wrote, so that a later plan removes its own leftovers and nothing else.
MANIFEST = ".clawfleet-plan.json"


def host_files(plan: HostPlan) -> dict[str, str]:
    if "gateway" not in plan:
        return {"plan.json": json_text(plan)}
    settings, gateway = plan["settings"], plan["gateway"]
    link = {"port": settings["fleet_link_port"], "callers": []} if gateway["link"]["peers"] else None
    table = fence.table(gateway["openings"], link, gateway["interfaces"])
    files = {
        "openclaw.json": json_text(gateway["config"]),
        "fence.nft": fence.rules_file(settings["fleet_name"], table),
    }
    blocks = {workspace["name"]: workspace["block"] for workspace in gateway["workspaces"]}
    for agent, entry in gateway["config"]["agents"].get("entries", {}).items():
        files[f"agents/{agent}/AGENTS.md"] = blocks.get(str(entry["workspace"]), "")
    for image in gateway["images"]:
        files[f"agents/{image['name']}/Dockerfile"] = Recipe.from_settings(settings, image).dockerfile()
    rest = {key: value for key, value in gateway.items() if key not in ("config", "workspaces")}
    return {**files, "plan.json": json_text({**plan, "gateway": rest})}


def _remove_with_empty_parents(controller: Host, path: Path, folder: Path) -> None:
    if controller.change(str(path), "present", "absent"):
        path.unlink()
        for parent in path.parents:
            if parent == folder or any(parent.iterdir()):
                break
            parent.rmdir()


def review_files(plans: dict[str, HostPlan], tailnet_policy: Data) -> dict[str, str]:
    files = {
        f"{host.replace('/', '_')}/{name}": text
        for host, plan in plans.items()
        for name, text in host_files(plan).items()
    }
    policies = policy_files(tailnet_policy, next(iter(plans.values()))["settings"])
    files |= {name: json_text(policy) for name, policy in policies.items()}
    return {**files, "report.html": report_page(overview(plans))}


def _written_before(folder: Path) -> set[str]:
    names = json.loads(read_text(str(folder / MANIFEST)) or "[]")
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"its {MANIFEST} is not a list of files")
    return set(names)


def write_review(controller: Host, folder: Path, files: dict[str, str]) -> None:
    for name in sorted(_written_before(folder) - files.keys()):
        path = folder / name
        # A link, a folder or a path that leads elsewhere is not what we wrote.
        if path == path.resolve() and path.is_relative_to(folder) and path.is_file():
            _remove_with_empty_parents(controller, path, folder)
    owner = own_account()
    for name, text in {**files, MANIFEST: json_text(sorted(files))}.items():
        target = f"{folder}/{name}"
        old = read_text(target) if os.path.lexists(target) else None
        if old != text or os.path.islink(target):
            before = "absent" if old is None else without_secrets(old, text)
            if controller.change(target, before, text):
                # Waiting for the disk took half of a run, and a plan can be made again.
                write_file(target, text, owner=owner, sync=False)
