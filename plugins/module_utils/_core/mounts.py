"""Host folders that no agent may be given. Pure."""

from __future__ import annotations

from pathlib import PurePosixPath

from .names import STATE_DIR

SYSTEM_FOLDERS = (
    *("/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/root", "/run", "/sbin", "/sys", "/usr"),
    *("/opt/clawfleet", "/var/lib/containerd", "/var/lib/docker", "/var/lib/dpkg", "/var/lib/tailscale"),
    *("/var/run", "/var/spool", STATE_DIR),
)
CREDENTIAL_NAMES = {".aws", ".cargo", ".config", ".docker", ".gnupg", ".kube", ".netrc", ".npm", ".ssh", "docker.sock"}


def overlap(first: str, second: str) -> bool:
    first, second = first.rstrip("/") + "/", second.rstrip("/") + "/"
    return first.startswith(second) or second.startswith(first)


def system_folder_reason(path: str) -> str | None:
    """`path` is absolute and normalised."""
    parts = PurePosixPath(path).parts
    if folder := next((folder for folder in SYSTEM_FOLDERS if overlap(path, folder)), None):
        return f"it would expose {folder}"
    if name := next((part for part in parts if part in CREDENTIAL_NAMES), None):
        return f"it would expose {name}"
    if path in ("/tmp", "/var/tmp") or (parts[1] == "home" and len(parts) <= len(("/", "home", "user"))):
        return "it holds other programs' private files"
    return None
