#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: bot_info
short_description: Ask chat services whether they take the bots' tokens
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Sends an empty POST for each token, and expects a JSON object whose C(ok) is true. If a service does not answer,
    or limits the rate, that is only a warning.
  - It changes nothing, and needs nothing on the host but Python.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  checks:
    description: The tokens to check.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: What messages call the token., type: str, required: true}
      secret: {description: Its name in O(tokens)., type: str, required: true}
      url:
        description: Where to ask. The token takes the place of C({token}), or else is sent as a bearer token.
        type: str
        required: true
      refusals:
        description: The HTTP statuses, and the values of C(error) in the answer, that mean a bad token.
        type: list
        elements: str
        required: true
      fix: {description: What to say of a bad token., type: str, required: true}
      on_fault:
        description: Whether a bad token fails the task, or is a warning.
        type: str
        choices: [stop, warn]
        default: stop
      switch: {description: "The variable that sets O(checks[].on_fault), for the message.", type: str, required: true}
  tokens: {description: Tokens by name., type: dict, required: true}
  timeout: {description: How many seconds each call may take., type: int, default: 10}
"""

EXAMPLES = r"""
- name: Check scout's token
  clawfleet.sandbox.bot_info:
    checks:
      - name: scout
        secret: scout
        url: https://api.telegram.org/bot{token}/getMe
        refusals: ["401", "404"]
        fix: Ask BotFather for the token.
        switch: telegram_check
    tokens: {scout: "{{ vault_telegram_scout }}"}
"""

RETURN = r"""
refused:
  description: The names of the tokens that were refused.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.bot_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
