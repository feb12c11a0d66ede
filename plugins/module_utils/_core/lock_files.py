"""The files of a release's lock."""

from __future__ import annotations

from .names import digest

FORMAT = 1
MANIFEST, PACKAGES = "package.json", "package-lock.json"
FACTS = "release.json"
CONFIG_KEYS = "config-keys.json"


def pin_file(spec: str) -> str:
    """A plugin is pinned under the words with which it was asked for."""
    return f"plugins/{spec.replace('/', '+')}.json"


def packages_digest(text: str) -> str:
    return digest(" ".join(text.split()), 64)
