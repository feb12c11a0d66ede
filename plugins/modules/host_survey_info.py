#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_survey_info
short_description: Run many of this collection's modules in check mode, in one call
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - It saves time, because a task costs more than the look at the host that it makes.
  - Each step runs the very code of its module against the live host. One that fails does not stop the others.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.fleet
options:
  steps:
    description: By a name of your choice, a mapping of C(module) and its C(options).
    type: dict
    default: {}
  secrets:
    description: What goes into each step's option C(secrets) or C(tokens), which O(steps) would show.
    type: dict
    default: {}
  host_secrets:
    description: What goes into each step's option of this name.
    type: dict
    default: {}
  preflight:
    description:
      - The options of M(clawfleet.sandbox.host_info), whose results are then returned too.
      - The controller packs each module once in a run, so one module for both looks is quicker than two.
    type: dict
"""

EXAMPLES = r"""
- name: See whether Docker and Tailscale run
  clawfleet.sandbox.host_survey_info:
    steps:
      docker: {module: docker_engine, options: {}}
      tailnet: {module: tailscale_node, options: {ssh: false}}
"""

RETURN = r"""
steps:
  description: By step, what its module returned, with its C(changes) and an C(error) that is null if it did not fail.
  returned: success
  type: dict
last_visit:
  description: For O(clawfleet.sandbox.run_lock#module:surveyed_after).
  returned: with O(preflight)
  type: str
"""

from ..module_utils._backends.host_survey_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply, changes_host=False)


if __name__ == "__main__":
    main()
