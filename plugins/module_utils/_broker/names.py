"""Where the broker lives, and which mounts a sandbox that it made was asked to have.

This package is copied to the host and runs there alone, so it imports nothing else.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

FOLDER = "/usr/local/libexec/clawfleet/broker"
SOCKET = "/run/clawfleet-broker.sock"
DESCRIPTION = "/etc/clawfleet/broker.json"
PINS = "/run/clawfleet-pins"
# Marks a container as the broker's, and holds the mount sources that were asked for, by target.
LABEL = "clawfleet.sources"
# Ends the name of a sandbox's replacement, while it moves to or from the broker.
MOVING = ".moving"


def asked_mounts(container: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Docker knows only the broker's pins, and a label has the folders that they stand for."""
    asked = json.loads(container["Config"]["Labels"].get(LABEL, "{}"))
    return [{**one, "Source": asked.get(one["Destination"], one["Source"])} for one in container["Mounts"]]
