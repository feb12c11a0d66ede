"""Roles' variables that an inventory sets to no effect, because site.yml derives them or never reads them."""

from __future__ import annotations

from collections.abc import Container

from .._inventory.problems import Place
from .step import Planned
from .steps import VARIABLES

# For each, what to use instead.
IGNORED = {
    **{name: found.instead for name, found in VARIABLES.items() if isinstance(found, Planned) and found.instead},
    **dict.fromkeys(
        ("openclaw_agents_entries", "openclaw_agents_config_path", "openclaw_agents_executable"), "openclaw_agents"
    ),
    **dict.fromkeys(("socat_bridges_vps_address", "socat_bridges_vps_ssh_port"), "an agent's vps"),
    "sandbox_egress_secrets": "an agent's sandbox.credentials",
    "socat_bridges_gateway_port": "openclaw_port",
}


def warn_of_ignored(variables: Container[str], place: Place) -> None:
    for name, instead in IGNORED.items():
        if name in variables:
            place.at(name).warn("is for its role used alone, so site.yml ignores it here", f"Use {instead}.")
