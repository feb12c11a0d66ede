#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_import
short_description: Turn an OpenClaw config into a gateway's inventory
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Reads an C(openclaw.json) and its C($include) files, on the controller or as O(found) on a host.
  - Adds the gateway to an inventory that M(clawfleet.sandbox.fleet_plan) accepts. Literal secrets go to a file of their
    own, with mode C(0600).
  - Never overwrites a file, and writes nothing when it fails.
requirements:
  - json5 and netaddr, on the controller
  - python-dotenv, for O(found)
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Reports as usual, and writes nothing.
    support: full
  diff_mode:
    description: Shows the new files, but for the one with the secrets.
    support: full
options:
  file:
    description: The config, on the controller. Give this or O(found).
    type: path
  found:
    description: The C(gateway) that M(clawfleet.sandbox.openclaw_config_info) returned.
    type: dict
  connection:
    description: Variables such as C(ansible_host), to write beside the host's name.
    type: dict
    default: {}
  host:
    description: The gateway's name in the inventory.
    type: str
    required: true
  dest:
    description: The inventory's folder. It may hold other hosts, and locks in C(locks/).
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Import a gateway that was built by hand
  clawfleet.sandbox.fleet_import:
    file: copy/openclaw.json
    host: gateway-a
    dest: ~/fleet
"""

RETURN = r"""
files:
  description: The gateway's files in O(dest).
  returned: success
  type: list
  elements: str
report:
  description: Lines under the headings C(To do), C(Open), C(Tightened), C(Not carried) and C(Translated).
  returned: success
  type: dict
"""
