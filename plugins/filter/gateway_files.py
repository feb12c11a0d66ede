# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: gateway_files
short_description: The config and environment of a gateway outside any fleet
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For the C(openclaw) role used alone. It derives the same safe defaults as a fleet's plan, with no agents of its own.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
positional: host
options:
  _input:
    description: The role's C(openclaw_*) variables, by name.
    type: dict
    required: true
  host:
    description: The host to name in messages.
    type: str
    required: true
"""

EXAMPLES = r"""
files: "{{ {'openclaw_port': 18789} | clawfleet.sandbox.gateway_files(inventory_hostname) }}"
"""

RETURN = r"""
_value:
  description: The C(config) and C(environment) options of M(clawfleet.sandbox.openclaw_gateway).
  type: dict
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils._inventory.members import read_settings
from ..plugin_utils._inventory.model import HostInput
from ..plugin_utils._inventory.problems import Findings, Place, report_lines
from ..plugin_utils._inventory.settings import OPENCLAW
from ..plugin_utils._plan.config import environment, lone_gateway_config
from ..plugin_utils._run.plugin_files import plugin_files, plugin_packages


def gateway_files(variables: Mapping[str, Any], host: str) -> dict[str, Any]:
    place = Place(Findings(), host)
    settings = read_settings(OPENCLAW, HostInput(variables, is_gateway=True, is_vps=False), place)
    config, named = lone_gateway_config(settings, place), environment(settings, place)
    if place.findings.problems:
        raise AnsibleFilterError("\n".join(report_lines(place.findings.problems)))
    pinned = plugin_packages(config, version) if (version := variables.get("openclaw_version")) else []
    return {"config": config, "environment": named, "plugin_files": plugin_files(config), "plugin_packages": pinned}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"gateway_files": gateway_files}
