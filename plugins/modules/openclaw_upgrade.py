#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_upgrade
short_description: Begin, commit or roll back an upgrade of OpenClaw
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    The steps around M(clawfleet.sandbox.openclaw_install) and M(clawfleet.sandbox.openclaw_gateway) that make a change
    of version a transaction. The C(openclaw) role calls them in order.
  - A rollback discards what the new version has written to the state folder, unless an earlier run started it.
  - It refuses a release before 2026.9.5, and one that cannot read the gateway's databases.
extends_documentation_fragment:
  - clawfleet.sandbox._common
options:
  version: {description: The version that is wanted., type: str, required: true}
  step:
    description:
      - V(prepare) says whether an upgrade is needed. It rolls back one that was cut off and cannot go on.
      - V(begin) stops the gateway, and backs up its state, config, plugins, unit and command.
      - >-
        V(commit) fails unless the new version is healthy, passes a message, and gives no sandboxed agent a tool beyond
        its set. It removes all versions but that and the previous one.
      - V(roll_back) puts the backup in place, and starts the gateway if it was running.
    type: str
    required: true
    choices: [prepare, begin, commit, roll_back]
  user: {description: The service user., type: str, default: openclaw}
  timeout: {description: Seconds that the gateway may take to become ready., type: int, default: 420}
"""

EXAMPLES = r"""
- name: Give up an upgrade that was cut off
  clawfleet.sandbox.openclaw_upgrade:
    version: 2026.9.6
    step: roll_back
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
needed:
  description: Whether the gateway has yet to reach O(version).
  returned: when O(step=prepare)
  type: bool
outcome:
  description: Where the gateway now stands, in words.
  returned: after a commit or a rollback
  type: str
"""

from ..module_utils._backends.openclaw_upgrade import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
