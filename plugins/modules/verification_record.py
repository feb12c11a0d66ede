#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: verification_record
short_description: Note on a gateway which agents have passed verification
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - The layout of O(agents) is internal, and may change.
  - M(clawfleet.sandbox.host_info) reports the note for as long as C(openclaw.json) stays as it is now.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  agents:
    description: By agent, what was verified and whether it passed. If it is empty, the note is removed.
    type: dict
    required: true
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Have the next run verify every agent
  clawfleet.sandbox.verification_record:
    agents: {}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.verification_record import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
