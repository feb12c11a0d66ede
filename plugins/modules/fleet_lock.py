#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_lock
short_description: Lock a gateway's release of OpenClaw and its plugins, in the inventory
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For C(lock.yml). It asks the registry only for what has no lock yet, and changes nothing on the gateway.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Asks the registry, and writes nothing.
    support: full
  diff_mode:
    description: Lists the files that are written.
    support: full
options:
  version: {description: "A release, or a tag such as V(latest). By default C(openclaw_version).", type: str}
  refresh: {description: Also make anew the locks that exist., type: bool, default: false}
  run_on:
    description: Where npm runs. V(either) uses the gateway if the controller has no fitting Node, or fails.
    type: str
    default: either
    choices: [either, controller, gateway]
"""

EXAMPLES = r"""
- name: Lock the newest release
  clawfleet.sandbox.fleet_lock:
    version: latest
"""

RETURN = r"""
version:
  description: The release that is locked.
  returned: success
  type: str
outcome:
  description: What is locked, in words.
  returned: success
  type: list
  elements: str
"""
