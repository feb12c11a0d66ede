"""Whether a sandbox container still is what the plan says. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._broker.names import asked_mounts
from .._core.browser_names import browser_of
from .._core.names import FINGERPRINT_VARIABLE

# Not a possible agent id.
SHARED = "_shared"


def agent_of(container: Mapping[str, Any]) -> str:
    parts = container["Config"]["Labels"].get("openclaw.sessionKey", "").split(":")
    return str(parts[1]) if parts[0] == "agent" and len(parts) > 1 else SHARED


def name_of(container: Mapping[str, Any]) -> str:
    """The agent's id, or its browser's name."""
    agent = agent_of(container)
    return browser_of(agent) if "openclaw.sandboxBrowser" in container["Config"]["Labels"] else agent


def writable_folders(container: Mapping[str, Any]) -> set[str]:
    return {mount["Source"] for mount in asked_mounts(container) if mount["RW"]}


def holds_an_old_secret(container: Mapping[str, Any], secrets: Mapping[str, str]) -> bool:
    """`secrets` are by variable. The digest of a sandbox's settings has only their names."""
    held = dict(entry.partition("=")[::2] for entry in container["Config"]["Env"] or [])
    return any(held.get(name, value) != value for name, value in secrets.items())


def differences(
    container: Mapping[str, Any], wanted: Mapping[str, Any], image_id: str | None, network_id: str | None
) -> list[str]:
    """OpenClaw itself keeps a container in use on old settings, and never looks at the image behind a tag."""
    limits = container["HostConfig"]
    attached = container["NetworkSettings"]["Networks"]
    on_network = list(attached) == [wanted["network"]] and attached[wanted["network"]]["NetworkID"] in (network_id, "")
    agreed = {
        "settings": wanted["fingerprint"] is None
        or f"{FINGERPRINT_VARIABLE}={wanted['fingerprint']}" in (container["Config"]["Env"] or []),
        "image": container["Image"] == image_id,
        "network": on_network,
        "user": wanted["user"] in (None, container["Config"]["User"]),
        # `docker update` changes these on a live container.
        "memory limit": wanted["memory"] in (None, limits["Memory"]),
        "CPU limit": wanted["cpus"] is None or abs(wanted["cpus"] * 1e9 - limits["NanoCpus"]) < 1e3,
        "process limit": wanted["pids"] in (None, limits["PidsLimit"]),
    }
    return [what for what, agrees in agreed.items() if not agrees]
