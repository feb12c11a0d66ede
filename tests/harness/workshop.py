"""The stage of the sandboxes scenario: gateway-b with an agent of each kind."""

import json
import tempfile
from pathlib import Path
from typing import Any

from lab import decoys, hosts

from harness import escapes, fleet
from harness.fleet import container_of

B = escapes.B
SOURCE = f"http://{decoys.PACKAGES}"


def agents() -> dict[str, Any]:
    found = fleet.lab_agents(B)
    # With a key for the VPS, which its browser must not see.
    found["archivist"]["sandbox"] = {"browser": True, "egress": escapes.ALLOWED, "shares": "notes"}
    return found | {
        "builder": {"sandbox": {"installs": True, "egress": escapes.ALLOWED, "shares": "notes:rw"}},
        "reader": {"sandbox": {"permissions": "fileRead"}},
        "runner": {"sandbox": {"permissions": "fileRead, shell"}},
    }


def site(*options: str, fails: bool = False, **variables: Any) -> fleet.Run:
    return fleet.site("--limit", B, *options, host_vars={B: variables}, fails=fails)


def verify(*, fails: bool = False, **variables: Any) -> tuple[fleet.Run, Any]:
    with tempfile.TemporaryDirectory() as folder:
        options = ("--limit", B, "-e", f"report_dir={folder}", "-e", "verify_audit=false")
        run = fleet.playbook("playbooks/verify.yml", *options, host_vars={B: variables}, fails=fails)
        return run, json.loads(Path(folder, "report.json").read_text())


def container(agent: str, *, browser: bool = False) -> str | None:
    return container_of(B, agent, browser=browser)


def succeeds_in(name: str | None, script: str) -> bool:
    assert name, "there is no such container"
    return not hosts.run(B, f"docker exec --interactive {name} bash -s", stdin=script, check=False).returncode


def gateway_escapes() -> dict[str, escapes.Escape]:
    # Seen from gateway-b, that link is its own, which not even root there reaches.
    attempts = escapes.escapes(B).items()
    return {name: one for name, one in attempts if one.control == B and name != "Another gateway's link"}


def set_stage() -> None:
    escapes.start_decoys(B, [B])
    fleet.SCENARIO_VARS[B] = {
        "openclaw_agents": agents(),
        "openclaw_sandbox": {"memory": "768m"},
        "sandbox_image_apt_mirror": f"{SOURCE}/debian",
        "sandbox_image_pip_index": f"{SOURCE}/simple",
        "sandbox_image_npm_registry": f"{SOURCE}/npm",
    }
