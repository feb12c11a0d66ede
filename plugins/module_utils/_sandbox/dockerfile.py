"""Steps of a Dockerfile. Pure."""

from __future__ import annotations

import json
from collections.abc import Iterable


def run(script: str, *arguments: str) -> str:
    """In JSON, so that no line break or backslash in the text can start another instruction."""
    return f"RUN {json.dumps(['/bin/sh', '-ec', script, *(['sh', *arguments] if arguments else [])])}"


def write(path: str, text: str, mode: str = "644") -> str:
    return run(f'mkdir -p {path.rpartition("/")[0]}; printf %s "$1" >{path}; chmod {mode} {path}', text)


def apt_install(packages: Iterable[str]) -> str:
    return (
        "RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "
        f"{' '.join(packages)} && rm -rf /var/lib/apt/lists/*"
    )
