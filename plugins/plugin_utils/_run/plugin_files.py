"""The plugins that a gateway's config turns on: the files of our own, and the pins of those from npm."""

from __future__ import annotations

import json
from pathlib import Path

from ...module_utils._core.names import PLUGIN_ID
from .discovered import Data

FOLDER = Path(__file__).parents[3] / "roles/openclaw/files"


def _enabled(config: Data) -> list[str]:
    return [name for name, entry in config["plugins"]["entries"].items() if entry.get("enabled")]


def plugin_files(config: Data) -> dict[str, str]:
    """Without what a file manager or an editor has left there. The trim keeps the files as hosts have them."""
    found = sorted((FOLDER / "plugin").glob("[!.]*")) if PLUGIN_ID in _enabled(config) else []
    return {path.name: path.read_text(encoding="utf-8").rstrip() for path in found if path.suffix in (".js", ".json")}


def plugin_packages(config: Data, version: str) -> list[Data]:
    pins = json.loads((FOLDER / version / "plugins.json").read_text(encoding="utf-8"))
    return [pins[name] for name in _enabled(config) if name in pins]
