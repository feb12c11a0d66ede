"""Our own OpenClaw plugin."""

from __future__ import annotations

import os
from collections.abc import Mapping

from .._core.names import LABEL, PLUGIN_DIR, require
from .._system.files import ensure_file, ensure_folder, remove
from .._system.host import Host


def ensure_own_plugin(host: Host, files: Mapping[str, str]) -> None:
    for name in files:
        require(LABEL, name, "Each name in plugin_files")
    ensure_folder(host, PLUGIN_DIR)
    for name, text in sorted(files.items()):
        ensure_file(host, f"{PLUGIN_DIR}/{name}", text.rstrip("\n") + "\n")
    for name in sorted(set(os.listdir(PLUGIN_DIR) if os.path.isdir(PLUGIN_DIR) else []) - files.keys()):
        remove(host, f"{PLUGIN_DIR}/{name}")
