#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_status
short_description: Show the fleet's status, and fail if a host has drifted, is unwell or is down
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For C(status.yml). It runs on the controller, and reads the results that the playbook's earlier tasks registered.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Reports as usual.
    support: full
  diff_mode:
    description: A report is no change, so there is no diff.
    support: none
options:
  hosts: {description: The hosts that were asked., type: list, elements: str, required: true}
  json_file: {description: A file on the controller for the status as JSON., type: path}
"""

EXAMPLES = r"""
- name: Report
  clawfleet.sandbox.fleet_status:
    hosts: "{{ ansible_play_hosts_all }}"
    json_file: status.json
  run_once: true
"""

RETURN = r"""
in_order:
  description: Whether every host answered, is well and has no drift.
  returned: always
  type: bool
"""
