#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: discord_bot_info
short_description: Ask Discord whether each bot can work
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Checks each token, the message-content intent, and the bot's membership and permissions in each guild. A fault is
    reported with the switch to flip or the invite URL. Overrides on single channels are not checked.
  - It waits out rate limits, and never repeats a refused token. If Discord does not answer, that is only a warning.
  - It changes nothing, and needs nothing on the host but Python.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  bots:
    description: The bots to check.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: What messages call the bot., type: str, required: true}
      secret: {description: The name of its token in O(tokens)., type: str, required: true}
      guilds: {description: "The guilds that it must be in: a name for each ID.", type: dict, default: {}}
  tokens: {description: Tokens by name., type: dict, required: true}
  api_url:
    description: Discord's API. Plain HTTP is allowed on loopback only.
    type: str
    default: https://discord.com/api/v10
  on_fault:
    description: Whether a fault fails the task, or is a warning.
    type: str
    choices: [stop, warn]
    default: stop
  timeout: {description: How many seconds all calls together may take., type: int, default: 60}
"""

EXAMPLES = r"""
- name: Check scout's bot
  clawfleet.sandbox.discord_bot_info:
    bots:
      - {name: scout, secret: scout, guilds: {"200000000000000002": commons}}
    tokens: {scout: "{{ vault_discord_scout }}"}
"""

RETURN = r"""
bots:
  description: For each bot that Discord answered for, by name, its C(id), C(invite_url) and C(faults).
  returned: success
  type: dict
"""

from ..module_utils._backends.discord_bot_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
