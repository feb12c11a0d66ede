"""The gateway's `git`, which stays out of what a sandbox can write. Pure.

OpenClaw runs `git diff` in a workspace when a session starts, and a repository's own config can name commands to run.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import Any

from .._core.config_keys import dig
from .._core.names import header
from .._system.host import SYSTEM_PATH

# Node's folder has a link to it, because OpenClaw puts that folder and /usr/bin before all else in its PATH.
GIT_GUARD = "/usr/local/libexec/clawfleet/git"


def sandboxed_folders(config: dict[str, Any], home: str) -> list[str]:
    """Sandboxed agents' workspaces, OpenClaw's copies of them, and the mounts that they can write."""
    general, folders = dig(config, "agents", "defaults", "sandbox"), set()
    for entry in map(dig, dig(config, "agents", "entries").values()):
        own = dig(entry, "sandbox")
        if own.get("mode", general.get("mode", "off")) != "off":
            binds = [str(bind) for level in (general, own) for bind in dig(level, "docker").get("binds") or []]
            folders |= {bind.partition(":")[0] for bind in binds if not bind.endswith(":ro")}
            folders |= {str(entry.get("workspace")), f"{home}/.openclaw/sandboxes"}
    return sorted(folder.rstrip("/") for folder in folders if folder.startswith("/"))


def git_guard(folders: Iterable[str]) -> str:
    patterns = " | ".join(f"{shlex.quote(f'{folder}/')}*" for folder in sorted(set(folders)))
    return f"""#!/bin/sh
{header()}set -eu
stay_out() {{
    for folder in "$1" "$(realpath --canonicalize-missing -- "$1")"; do
        case $folder/ in {patterns})
            echo "fatal: a sandboxed agent can write $folder, so git does not run there outside its sandbox" >&2
            exit 128
        esac
    done
}}
for folder in "$PWD" "${{GIT_DIR:-.}}" "${{GIT_WORK_TREE:-.}}"; do stay_out "$folder"; done
previous=
for word in "$@"; do
    case $previous in -C | --git-dir | --work-tree) stay_out "${{word:-.}}" ;; esac
    case $word in --git-dir=?* | --work-tree=?*) stay_out "${{word#*=}}" ;; esac
    previous=$word
done
exec "$(PATH={SYSTEM_PATH}; command -v git || echo /usr/bin/git)" "$@"
"""
