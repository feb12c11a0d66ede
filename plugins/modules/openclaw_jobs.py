#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_jobs
short_description: Keep agents' scheduled turns in a running gateway
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Asks the gateway through this collection's plugin, so run M(clawfleet.sandbox.openclaw_gateway) first.
  - >-
    Each job has the id C(clawfleet.AGENT.NAME). One with such an id that is not listed is removed, and one that differs
    is made anew. Jobs that were made in any other way are left alone.
  - With no jobs to make, a gateway that cannot be asked is no error.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  jobs:
    description: All the jobs of this gateway.
    type: list
    elements: dict
    required: true
    suboptions:
      agent: {description: The id of the agent whose turn it is., type: str, required: true}
      name: {description: Its name among that agent's jobs., type: str, required: true}
      cron: {description: When it runs., type: str, required: true}
      timezone: {description: The time zone of its schedule., type: str, default: UTC}
      prompt: {description: What the agent is told., type: str, required: true}
      delivery:
        description: OpenClaw's C(channel), C(accountId) and C(to) for the answer. Without them it is sent nowhere.
        type: dict
  reminding:
    description: The ids of the agents that have the tool C(remind). Any other agent's reminders are removed.
    type: list
    elements: str
    required: true
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Brief the owner each morning
  clawfleet.sandbox.openclaw_jobs:
    reminding: [assistant]
    jobs:
      - agent: assistant
        name: briefing
        cron: 0 7 * * *
        timezone: Europe/Berlin
        prompt: Brief me.
        delivery: {channel: telegram, accountId: assistant, to: "1000001"}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.openclaw_jobs import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
