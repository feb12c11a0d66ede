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
from ansible.utils.display import Display


def gateway_files(variables: Mapping[str, Any], host: str) -> dict[str, Any]:
    # A task that uses any of our filters compiles them all, so each host's survey would compile the planner.
    from ..plugin_utils._inventory.members import read_lone_gateway  # noqa: PLC0415
    from ..plugin_utils._inventory.problems import Findings, report_lines  # noqa: PLC0415
    from ..plugin_utils._plan.config import environment, lone_gateway_config  # noqa: PLC0415
    from ..plugin_utils._plan.plugin_config import planned_plugins  # noqa: PLC0415
    from ..plugin_utils._run.plugin_files import plugin_files, plugin_packages  # noqa: PLC0415

    gateway = read_lone_gateway(host, variables, findings := Findings())
    config, named = lone_gateway_config(gateway), environment(gateway.settings, gateway.place)
    if findings.problems:
        raise AnsibleFilterError("\n".join(report_lines(findings.problems)))
    for warning in report_lines(findings.warnings):
        Display().warning(warning)
    return {
        "config": config,
        "environment": named,
        "lock_digest": gateway.release.digest,
        "plugin_files": plugin_files(config),
        "plugin_packages": plugin_packages(planned_plugins(gateway.plugins)),
    }


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"gateway_files": gateway_files}
