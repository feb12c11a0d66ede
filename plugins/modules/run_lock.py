#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: run_lock
short_description: Claim a host, so that one run at a time changes it
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - It fails at once if another run of the same O(fleet) has the host.
  - O(state=absent) waits for a step of this run that is still at work, and leaves another run's claim alone.
  - >-
    A claim ends with O(state=absent), with a failure on the host, with a reboot, and 15 minutes after the run's last
    step there. That of a killed run is taken over by the next from the same controller, once its last step has ended.
  - A claim is no change to the host, and check mode makes none.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  force:
    description: Take the claim from whoever has it. That run then changes nothing more.
    type: bool
    default: false
  run: {description: This run's name. It is made up if omitted., type: str}
  ended: {description: A run whose claim no longer counts., type: str}
  surveyed_after: {description: The C(last_visit) that this run's preflight found., type: str}
"""

EXAMPLES = r"""
- name: Claim the host
  clawfleet.sandbox.run_lock:
    fleet: ours
"""

RETURN = r"""
overtaken:
  description: Whether another run has worked on the host since the survey.
  returned: success, but not in check mode
  type: bool
holder:
  description: The run that has the host.
  returned: failure
  type: str
"""

from ..module_utils._backends.run_lock import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply, changes_host=False)


if __name__ == "__main__":
    main()
