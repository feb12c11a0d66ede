"""The bytes of agents' files, which travel only to a gateway that lacks them."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from .._inventory.files_schema import content_of
from .._plan.types import GatewayPlan


def file_contents(gateway: GatewayPlan, needed: Collection[str] | None) -> dict[str, str]:
    """`needed` is None without a survey. A file that has changed since the plan is left out, and the host says so."""
    sources = {
        file["sha256"]: (Path(str(workspace["folder"])), file["path"])
        for workspace in gateway["workspaces"]
        for file in workspace["files"]
    }
    found = {}
    for digest in sources.keys() & (sources if needed is None else needed):
        with suppress(OSError):
            if (content := content_of(*sources[digest])) is not None and hashlib.sha256(content).hexdigest() == digest:
                found[digest] = base64.b64encode(content).decode()
    return found
