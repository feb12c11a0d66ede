#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_report
short_description: Show what verification found, and fail on any mismatch
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - It runs on the controller, after M(clawfleet.sandbox.fleet_plan).
  - >-
    It reads the result of M(clawfleet.sandbox.sandbox_verify_info) that each host registered as
    C(fleet_verify_result). A host without one counts as a failure.
requirements:
  - jmespath, on the controller, for O(report_dir)
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Reports as usual, and writes nothing to O(report_dir).
    support: full
  diff_mode:
    description: A report is no change, so there is no diff.
    support: none
options:
  hosts: {description: The hosts that were to be verified., type: list, elements: str, required: true}
  report_dir: {description: A folder on the controller for C(report.json) and C(report.html)., type: path}
  brief: {description: "Unless a check fails, show only the notes and what is unproven.", type: bool, default: false}
"""

EXAMPLES = r"""
- name: Report
  clawfleet.sandbox.fleet_report:
    hosts: "{{ groups['openclaw_gateways'] }}"
    report_dir: report
  run_once: true
"""

RETURN = r"""
failures:
  description: How many checks failed.
  returned: always
  type: int
"""
