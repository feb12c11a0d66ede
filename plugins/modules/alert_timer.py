#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: alert_timer
short_description: Have a host watch itself, and tell of what breaks
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For C(fleet_alerts). It keeps a timer that checks the host, and a service that puts a flushed fence back.
  - A new destination gets a greeting at once. One that cannot be reached is a warning, and is tried again by the timer.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  name: {description: What the alerts call this host. The default is its own name., type: str}
  host_secrets:
    description: Any of C(fleet_alerts.webhook), C(fleet_alerts.telegram.token) and C(fleet_alerts.heartbeat_url).
    type: dict
    default: {}
  telegram_to: {description: The chat that the bot writes to., type: str}
  telegram_api_url: {description: Where Telegram's Bot API is., type: str, default: "https://api.telegram.org"}
  disk_percent: {description: How full a disk must be for an alert., type: int, default: 90}
  folders:
    description: Folders whose disks are watched, beside those of the system and Docker.
    type: list
    elements: str
    default: []
  user: {description: "The gateway's user, on a gateway.", type: str}
  logins:
    description: The model providers that take a login, each with the agents that use it.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Tell a webhook
  clawfleet.sandbox.alert_timer:
    host_secrets:
      fleet_alerts.webhook: "{{ vault_alert_url }}"
    user: openclaw
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.alert_timer import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
