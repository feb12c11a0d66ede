#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_status_info
short_description: Report a host's versions and health
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For C(status.yml). What is not installed or not running is reported as null, and never started.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.fleet
options:
  user: {description: "The gateway's user, on a gateway.", type: str}
  releases: {description: Ask the registry for a newer OpenClaw., type: bool, default: false, version_added: 0.3.0}
  npm_registry: {description: An npm mirror., type: str, version_added: 0.3.0}
"""

EXAMPLES = r"""
- name: Look at a gateway
  clawfleet.sandbox.host_status_info:
    user: openclaw
"""

RETURN = r"""
versions:
  description: Those of C(openclaw), C(docker) and C(tailscale).
  returned: success
  type: dict
tailnet:
  description: Its C(state), and the C(key_expiry), which is null for a key that does not expire.
  returned: success
  type: dict
newer_openclaw:
  description: The newest release of the gateway's line, stable or extended-stable; null if it has that.
  returned: with O(releases)
  type: str
last_backup:
  description: When the last backup was made.
  returned: success
  type: str
timer_faults:
  description: A backup that failed or is overdue, and alerts that cannot be delivered.
  returned: success
  type: list
  elements: str
fault:
  description: What is wrong with the gateway; null if it is ready.
  returned: with O(user)
  type: str
bots:
  description: By Discord account, whether it is connected.
  returned: with O(user)
  type: dict
channels:
  description: By chat channel, why each of its failing accounts fails. Empty while the gateway is not ready.
  returned: with O(user)
  type: dict
usage:
  description:
    - Under C(agents), each one's C(tokens) and C(usd) for C(today) and for this C(week); or an C(error).
    - Null while the gateway is not ready.
  returned: with O(user)
  type: dict
stuck_sandboxes:
  description: By agent, why its sandbox cannot start a process.
  returned: with O(user)
  type: dict
sandboxes:
  description: The agents whose sandbox is running.
  returned: with O(user)
  type: list
  elements: str
bridges:
  description: The bridges whose unit is running.
  returned: with O(user)
  type: list
  elements: str
"""

from ..module_utils._backends.host_status_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply, changes_host=False)


if __name__ == "__main__":
    main()
