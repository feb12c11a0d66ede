"""What an agent installed, told from the names of the files that its container added. Pure."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping

APT_MARKS = "/var/lib/clawfleet-asked-for"
MOST_EACH = 100
# An agent chooses these paths, so each admits a plain name and no more.
_SIGNS = {
    "apt": rf"{APT_MARKS}/([a-z0-9][a-z0-9+.-]{{1,99}})",
    "pip": r"/usr/local/lib/python[\d.]+/(?:dist|site)-packages/([A-Za-z0-9][\w.]{0,99})-[^/-]+\.dist-info/REQUESTED",
    "npm": r"/usr(?:/local)?/lib/node_modules/((?:@[a-z0-9][\w.-]{0,99}/)?[a-z0-9][\w.-]{0,99})/package\.json",
}


def installed(added: Iterable[str]) -> dict[str, list[str]]:
    """By package manager, without what came as a dependency."""
    text = "\n".join(added)
    found = {kind: sorted(set(re.findall(f"^{sign}$", text, re.M | re.A))) for kind, sign in _SIGNS.items()}
    return {kind: names[:MOST_EACH] for kind, names in found.items() if names}


def packages_line(packages: Mapping[str, list[str]]) -> str:
    listed = (f"{kind}: {json.dumps(names)}" for kind in _SIGNS if (names := packages.get(kind)))
    return f"packages: {{{', '.join(listed)}}}"
